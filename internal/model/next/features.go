package next

import (
	"math"
	"slices"

	"glacis/internal/nn"
)

// The features of a candidate, given a history. They stand in groups by where they come from, which are what an
// ablation removes and what a reason names.
const (
	inLongSets = iota // popularity
	parentInSets
	hasParts
	isPart
	sameDetail // as the history has had: sub-techniques or their parents

	inFlows
	parentInFlows
	follows
	precedes
	followsSoon

	stageLift // tactics
	stageUsual
	stageRecent
	stageSeen
	forwards
	backwards
	late
	breaksRules

	withLast // reports and groups
	withRecent
	parentWithRecent
	completes
	completesLong
	completesRecent

	likeLast // descriptions
	likeRecent
	namedByRecent
	namesLast

	seen // the history itself
	seenRecently
	seenInLong
	sibling

	featureCount
)

type group struct {
	name     string
	from, to int
}

var groups = []group{{"popularity", inLongSets, inFlows}, {"the flows' transitions", inFlows, stageLift}, {"tactics and the kill-chain rules", stageLift, withLast},
	{"reports and groups", withLast, likeLast}, {"descriptions", likeLast, seen}, {"repeats", seen, featureCount}}

const (
	decay   = 0.7 // of a technique's weight with each later one
	recent  = 3
	longSet = 15
)

// background is all that features come from but the flows.
type background struct {
	InSets       []float32 `json:"in_sets"` // how many have each technique
	InLongSets   []float32 `json:"in_long_sets"`
	Sets         int       `json:"sets"`
	With         affinity  `json:"with"`
	ParentsWith  affinity  `json:"parents_with"`
	Like         affinity  `json:"like"`
	Named        [][]int   `json:"named"`
	vocabulary   *Vocabulary
	company      *company
	parentInSets []float32
}

func (c *Corpus) background(net *company) *background {
	n, sets := len(c.Techniques), c.independent()
	b := &background{InSets: make([]float32, n), InLongSets: make([]float32, n), Sets: len(sets),
		With: together(n, sets, func(t int) int { return t }), ParentsWith: together(n, sets, func(t int) int { return c.parent[t] })}
	b.Like, b.Named = c.describedAlike()
	for _, set := range sets {
		for _, t := range set {
			if b.InSets[t]++; len(set) >= longSet {
				b.InLongSets[t]++
			}
		}
	}
	b.prepare(c.Vocabulary, net)
	return b
}

func (b *background) prepare(v *Vocabulary, net *company) {
	b.vocabulary, b.company, b.parentInSets = v, net, v.byParent(b.InSets)
}

func (v *Vocabulary) byParent(counts []float32) []float32 {
	sums := make([]float32, len(counts))
	for t, n := range counts {
		sums[v.parent[t]] += n
	}
	return sums
}

// recency returns the weight of each technique of a history. They add up to 1.
func recency(history []int) []float32 {
	weights := make([]float32, len(history))
	for i := range weights {
		weights[i] = float32(math.Pow(decay, float64(i)))
	}
	return normalised(weights)
}

func distinct(history []int) []int { return slices.Compact(slices.Sorted(slices.Values(history))) }

func log1p(x float32) float32 { return float32(math.Log1p(float64(x))) }
func sqrt(x float32) float32  { return float32(math.Sqrt(float64(x))) }
func log(x float32) float32   { return float32(math.Log(float64(x))) }

func indicator(b bool) float32 {
	if b {
		return 1
	}
	return 0
}

// features returns a row for each technique, without those that come from flows. The factors bring them to like sizes,
// since one penalty holds all their weights.
func (b *background) features(history []int) *nn.Tensor {
	v, last, weights := b.vocabulary, history[0], recency(history)
	x := nn.NewTensor(len(v.Techniques), featureCount, nil)
	all := distinct(history)
	whole := b.company.chances([][]int{all, distinct(history[:min(len(history), recent)])}, 0)
	chances := [...][]float32{whole.Row(0), b.company.chances([][]int{all}, longSet).Row(0), whole.Row(1)}
	length, detail := log(float32(len(history))), float32(0)
	stageWeight := make([]float32, len(v.stages))
	for i, t := range history {
		detail += (indicator(v.hasParts[t]) - indicator(v.parent[t] != t)) / float32(len(history)+2)
		for _, s := range v.stagesOf[t] {
			stageWeight[s] += weights[i] / float32(len(v.stagesOf[t]))
		}
		for _, named := range b.Named[t] {
			x.Row(named)[namedByRecent] += 3 * weights[i]
		}
		row := x.Row(t)
		row[seen], row[seenInLong], row[seenRecently] = 1, length/2, row[seenRecently]+3*weights[i]
	}
	for c := range v.Techniques {
		row := x.Row(c)
		row[inLongSets], row[parentInSets] = log1p(b.InLongSets[c]), log1p(b.parentInSets[v.parent[c]])
		row[hasParts], row[isPart] = indicator(v.hasParts[c]), indicator(v.parent[c] != c)
		row[sameDetail], row[sibling] = (row[hasParts]-row[isPart])*detail, indicator(v.parent[c] == v.parent[last])
		for _, s := range v.stagesOf[c] {
			row[stageRecent] += stageWeight[s] / float32(len(v.stagesOf[c]))
			row[stageSeen] += indicator(stageWeight[s] > 0) / float32(len(v.stagesOf[c]))
		}
		step := v.position[c] - v.position[last]
		row[forwards], row[backwards], row[late], row[breaksRules] = max(step, 0), max(-step, 0), v.position[c]*length, indicator(v.BreaksRules(last, c))
		var with, parents, like float32
		for i, t := range history {
			with, like = with+weights[i]*b.With.of(t, c), like+weights[i]*b.Like.of(t, c)
			if v.parent[t] == v.parent[c] {
				parents += weights[i]
			} else {
				parents += weights[i] * b.ParentsWith.of(v.parent[t], v.parent[c])
			}
		}
		row[withLast], row[withRecent], row[parentWithRecent] = 3*b.With.of(last, c), 3*sqrt(with), 3*parents
		row[likeLast], row[likeRecent], row[namesLast] = 5*b.Like.of(last, c), 5*sqrt(like), indicator(slices.Contains(b.Named[c], last))
		for i, p := range chances {
			if p[c] > 0 { // else it is in the set
				row[completes+i] = (max(log(p[c]), -11) + 7) / 2
			}
		}
	}
	return x
}

// fill sets the features that come from flows.
func (h *habits) fill(v *Vocabulary, history []int, x *nn.Tensor) {
	last, weights, parents := history[0], recency(history), v.byParent(h.Present)
	soon := make([]float32, x.Rows)
	for i, t := range history {
		for to, n := range h.Near[t] {
			soon[to] += weights[i] * float32(n)
		}
	}
	chances, usual := h.nextStages(v, last)
	for c := range x.Rows {
		row := x.Row(c)
		row[inFlows], row[parentInFlows], row[followsSoon] = log1p(h.Present[c]), log1p(parents[v.parent[c]]), log1p(soon[c])
		row[follows], row[precedes] = log1p(float32(h.Follows[last][c])), log1p(float32(h.Follows[c][last]))
		var lift, base float32
		for _, s := range v.stagesOf[c] {
			lift, base = lift+chances[s]/usual[s], base+usual[s]
		}
		row[stageLift], row[stageUsual] = log(lift/float32(len(v.stagesOf[c]))), log(base/float32(len(v.stagesOf[c])))
	}
}
