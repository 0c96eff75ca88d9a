package route

import (
	"math"
	"math/rand/v2"
	"slices"

	"glacis/internal/nn"
)

const (
	half  = 16 // features of each sort
	width = 2 * half
)

// features gives each node the radial basis expansion of its importance (equation 3), then its node2vec embedding.
func (g *Graph) features(r *rand.Rand) *nn.Tensor {
	x, places := nn.NewTensor(len(g.Nodes), width, nil), g.node2vec(r)
	for v, importance := range g.Importance() {
		row := x.Row(v)
		for k := range half {
			off := importance*(half-1) - float64(k) // σ is the distance between two centres
			if math.Abs(off) < 8 {
				row[k] = float32(math.Exp(-off * off / 2))
			}
		}
		copy(row[half:], places[v][:])
	}
	return x
}

// node2vec is skip-gram with negative sampling over biased walks (Grover and Leskovec, 2016).
func (g *Graph) node2vec(r *rand.Rand) [][half]float32 {
	const walksPerNode, length, window, negatives, rate = 8, 5, 2, 2, 0.1
	near := g.neighbours()
	for _, list := range near {
		slices.Sort(list)
	}
	own, context := make([][half]float32, len(near)), make([][half]float32, len(near))
	for v := range own {
		for k := range half {
			own[v][k] = (r.Float32() - 0.5) / half
		}
	}
	var walk []int32
	for round := range walksPerNode {
		pace := rate * float32(walksPerNode-round) / walksPerNode
		for _, start := range r.Perm(len(near)) {
			for walk = append(walk[:0], int32(start)); len(walk) < length && len(near[start]) > 0; {
				walk = append(walk, onward(near, walk, r))
			}
			for i, v := range walk {
				for _, u := range walk[max(0, i-window):min(len(walk), i+window+1)] {
					if u == v {
						continue
					}
					pull(&own[v], &context[u], 1, pace)
					for range negatives {
						pull(&own[v], &context[r.IntN(len(near))], 0, pace)
					}
				}
			}
		}
	}
	return own
}

// onward picks a walk's next node. With p = 1 and q = ½, one that leads away is twice as likely as one that stays near.
func onward(near [][]int32, walk []int32, r *rand.Rand) int32 {
	choices := near[walk[len(walk)-1]]
	for {
		next := choices[r.IntN(len(choices))]
		if len(walk) == 1 {
			return next
		}
		before := walk[len(walk)-2]
		if _, stays := slices.BinarySearch(near[before], next); !stays && next != before || r.IntN(2) == 0 {
			return next
		}
	}
}

// pull moves two vectors so that the logistic function of their product comes nearer to the label.
func pull(a, b *[half]float32, label, pace float32) {
	var dot float32
	for k := range half {
		dot += a[k] * b[k]
	}
	step := pace * (label - float32(logistic(float64(dot))))
	for k := range half {
		a[k], b[k] = a[k]+step*b[k], b[k]+step*a[k]
	}
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
