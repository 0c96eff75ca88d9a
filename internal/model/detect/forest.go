package detect

import (
	"math"
	"math/rand/v2"
	"slices"

	"glacis/internal/nn"
)

// forest is an ensemble of extremely randomised trees (Geurts, Ernst and Wehenkel, 2006). It learns from a handful of
// examples of a class, and its random cuts fall between the classes rather than at the edge of one.
type forest struct {
	Classes int    `json:"classes"`
	Trees   []tree `json:"trees"`
}

// tree has its nodes in arrays. The lower child follows its parent.
type tree struct {
	Feature []int32   `json:"feature"` // or, complemented, the class of a leaf
	Cut     []float32 `json:"cut"`
	Upper   []int32   `json:"upper"`
}

// example is features with a class, where 0 is normal.
type example struct {
	x     []float32
	class int
}

const (
	treeCount = 96
	deepest   = 40
)

// growForest weighs each class by the inverse root of its size. It returns nil unless there are two classes.
func growForest(examples []example, classes int, seed uint64) *forest {
	if !slices.ContainsFunc(examples, func(e example) bool { return e.class != examples[0].class }) {
		return nil
	}
	weights := make([]float32, classes)
	for _, e := range examples {
		weights[e.class]++
	}
	for c, n := range weights {
		weights[c] = float32(1 / math.Sqrt(float64(max(n, 1))))
	}
	columns := make([][]float32, len(examples[0].x))
	for f := range columns {
		columns[f] = make([]float32, len(examples))
		for i, e := range examples {
			columns[f][i] = e.x[f]
		}
	}
	f := &forest{classes, make([]tree, treeCount)}
	nn.Parallel(treeCount, func(k int) {
		g := grower{tree: &f.Trees[k], examples: examples, columns: columns, weights: weights, random: rand.New(rand.NewPCG(seed, uint64(k)))}
		rows := make([]int32, len(examples))
		for i := range rows {
			rows[i] = int32(i)
		}
		g.grow(rows, 0)
	})
	return f
}

type grower struct {
	*tree
	examples []example
	columns  [][]float32
	weights  []float32
	random   *rand.Rand
}

func (g *grower) grow(rows []int32, depth int) {
	node, all := len(g.Feature), make([]float32, len(g.weights))
	for _, i := range rows {
		all[g.examples[i].class] += g.weights[g.examples[i].class]
	}
	class := slices.Index(all, slices.Max(all))
	g.Feature, g.Cut, g.Upper = append(g.Feature, ^int32(class)), append(g.Cut, 0), append(g.Upper, 0)
	if depth == deepest || !slices.ContainsFunc(rows, func(i int32) bool { return g.examples[i].class != class }) {
		return
	}
	feature, cut := g.bestCut(rows, all)
	if feature < 0 {
		return
	}
	lower := 0
	for k, i := range rows {
		if g.columns[feature][i] <= cut {
			rows[k], rows[lower], lower = rows[lower], i, lower+1
		}
	}
	g.Feature[node], g.Cut[node] = int32(feature), cut
	g.grow(rows[:lower], depth+1)
	g.Upper[node] = int32(len(g.Feature))
	g.grow(rows[lower:], depth+1)
}

// bestCut tries one random cut in each of some features, and keeps that with the least Gini impurity.
func (g *grower) bestCut(rows []int32, all []float32) (feature int, cut float32) {
	tries, best, lower := 1+int(2*math.Sqrt(float64(len(g.columns)))), float32(-1), make([]float32, len(all))
	feature = -1
	for _, f := range g.random.Perm(len(g.columns)) {
		column := g.columns[f]
		least, most := column[rows[0]], column[rows[0]]
		for _, i := range rows {
			if x := column[i]; x < least {
				least = x
			} else if x > most {
				most = x
			}
		}
		at := least + (most-least)*g.random.Float32()
		if at >= most {
			continue
		}
		clear(lower)
		for _, i := range rows {
			if class := g.examples[i].class; column[i] <= at {
				lower[class] += g.weights[class]
			}
		}
		var sums, squares [2]float32
		for c, weight := range lower {
			for side, w := range [2]float32{weight, all[c] - weight} {
				sums[side], squares[side] = sums[side]+w, squares[side]+w*w
			}
		}
		if purity := squares[0]/max(sums[0], 1e-9) + squares[1]/max(sums[1], 1e-9); purity > best {
			feature, cut, best = f, at, purity
		}
		if tries--; tries == 0 {
			break
		}
	}
	return feature, cut
}

// votes returns each class's share of the trees.
func (f *forest) votes(x []float32) []float32 {
	shares := make([]float32, f.Classes)
	for k := range f.Trees {
		t, node := &f.Trees[k], int32(0)
		for t.Feature[node] >= 0 {
			if x[t.Feature[node]] <= t.Cut[node] {
				node++
			} else {
				node = t.Upper[node]
			}
		}
		shares[^t.Feature[node]] += 1 / float32(len(f.Trees))
	}
	return shares
}
