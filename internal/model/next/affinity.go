package next

import (
	"math"
	"slices"
	"strings"

	"glacis/internal/knowledge"
)

// affinity is a cosine for each pair of techniques, stored as the lower triangle of its square roots in a byte each.
type affinity []byte

func triangle(a, b int) int { return max(a, b)*(max(a, b)+1)/2 + min(a, b) }

func (m affinity) of(a, b int) float32 {
	root := float32(m[triangle(a, b)]) / 255
	return root * root
}

// weighted is an element of a sparse vector.
type weighted struct {
	technique int
	weight    float32
}

// newAffinity takes the cosines of n techniques that are given by dimension. shrink is added to each squared length, so
// that two techniques which met once are not taken to be inseparable.
func newAffinity(n int, dimensions [][]weighted, shrink float32) affinity {
	dots := make([]float32, triangle(n, 0))
	for _, d := range dimensions {
		for i, a := range d {
			for _, b := range d[:i+1] {
				dots[triangle(a.technique, b.technique)] += a.weight * b.weight
			}
		}
	}
	m := make(affinity, len(dots))
	for a := range n {
		for b := range a {
			if dot := dots[triangle(a, b)]; dot > 0 {
				cosine := float64(dot) / math.Sqrt(float64((dots[triangle(a, a)]+shrink)*(dots[triangle(b, b)]+shrink)))
				m[triangle(a, b)] = byte(math.Round(255 * math.Sqrt(min(cosine, 1))))
			}
		}
	}
	return m
}

// together measures how often techniques share a set. A long set says less of each of its pairs.
func together(n int, sets [][]int, as func(technique int) int) affinity {
	dimensions := make([][]weighted, len(sets))
	for i, set := range sets {
		members := make([]int, len(set))
		for j, t := range set {
			members[j] = as(t)
		}
		slices.Sort(members)
		members = slices.Compact(members)
		for _, t := range members {
			dimensions[i] = append(dimensions[i], weighted{t, float32(1 / math.Sqrt(float64(len(members))))})
		}
	}
	return newAffinity(n, dimensions, 1)
}

// describedAlike measures how alike ATT&CK's descriptions are, by TF-IDF, and lists the techniques that each one names.
func (c *Corpus) describedAlike() (affinity, [][]int) {
	const shortestName = 9 // shorter ones, such as "Server", are mostly just words
	n := len(c.Techniques)
	postings, named := map[string][]weighted{}, make([][]int, n)
	for i, t := range c.Techniques {
		text := c.graph.Nodes[c.node(i)].Text
		lower := strings.ToLower(t.Name + " " + t.Name + " " + text)
		for _, w := range wordsOf(lower) {
			postings[w] = append(postings[w], weighted{i, float32(1 + math.Log(float64(strings.Count(lower, w))))})
		}
		for j, other := range c.Techniques {
			if j != i && other.ICS == t.ICS && len(other.Name) >= shortestName && strings.Contains(text, other.Name) {
				named[i] = append(named[i], j)
			}
		}
	}
	var dimensions [][]weighted
	for _, w := range sortedKeys(postings) {
		rarity := float32(math.Log(float64(n) / float64(len(postings[w]))))
		for i := range postings[w] {
			postings[w][i].weight *= rarity
		}
		dimensions = append(dimensions, postings[w])
	}
	return newAffinity(n, dimensions, 0), named
}

func (c *Corpus) node(technique int) knowledge.NodeID {
	n, _ := c.graph.Find(c.Techniques[technique].ID)
	return n
}
