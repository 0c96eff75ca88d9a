package link

import (
	"math/rand/v2"

	"glacis/internal/knowledge"
)

// blend answers any question about triples by weighing the network's closeness, the linear model, likeness of texts and
// the short paths between the two ends (Lao and Cohen, 2010). Each meaning of a question has its own weights.
type blend struct {
	*inputs
	edges      [][]asked
	counts     [directions][]float32 // how often each entity is the answer
	candidates [directions][]int32   // the entities of the kinds that ever are
	vectors    [][]entry
	texts      postings
	weakness   [][]float32 // for a CVE, the linear model's log chance of each label
	label      []int32     // for an entity, its number among those labels, or -1
	weights    [directions][blendFeatures]float32
	clues      []clue
}

// clue is the value of one feature for one candidate.
type clue struct {
	entity, feature int32
	value           float32
}

// The features.
const (
	byCloseness = iota
	byLikeness
	byRootLikeness
	byKin
	byVotes
	byAnyVote
	byCount
	byNoCount
	byWeakness
	bySelf
	byKind
	byEdge        = byKind + int32(knowledge.Report) + 1
	byPath        = byEdge + int32(directions)
	blendFeatures = byPath + int32(directions*directions)
)

func (r *run) newBlend(in *inputs) (*blend, error) {
	n := len(in.documents)
	b := &blend{inputs: in, edges: make([][]asked, n), texts: postings{}, weakness: make([][]float32, n), label: make([]int32, n)}
	var kinds [directions][knowledge.Report + 1]bool
	for d := range b.counts {
		b.counts[d] = make([]float32, n)
	}
	seen := map[asked]bool{}
	for _, a := range ask(in.triples) {
		if a.relation = meaning(a.relation); seen[a] {
			continue
		}
		seen[a] = true
		b.edges[a.anchor], kinds[a.relation][in.documents[a.answer].Kind] = append(b.edges[a.anchor], a), true
		b.counts[a.relation][a.answer]++
	}
	words := newVocabulary(in.documents, false)
	var examples []example
	for e, d := range in.documents {
		b.vectors = append(b.vectors, words.weigh(d.stems))
		b.texts.add(e, b.vectors[e])
		for relation := range kinds {
			if kinds[relation][d.Kind] {
				b.candidates[relation] = append(b.candidates[relation], int32(e))
			}
		}
		var labels []string
		for _, l := range in.answers[question{int32(e), int32(knowledge.BelongsTo)}] {
			labels = append(labels, in.documents[l].ID)
		}
		if b.label[e] = -1; labels != nil {
			examples = append(examples, example{d, labels})
		}
	}
	if len(examples) == 0 {
		return b, nil
	}
	tune := weaknessTuning
	tune.halfLife = 0 // the split is not by date
	m, err := r.fitLinear(examples, tune)
	if err != nil {
		return nil, err
	}
	index := indexOf(m.Labels)
	for e, d := range in.documents {
		if l, ok := index[d.ID]; ok {
			b.label[e] = l
		} else if d.Kind == knowledge.CVE {
			b.weakness[e] = softmax(m.scores(d))
			for l, share := range b.weakness[e] {
				b.weakness[e][l] = max(0, 1+log(share)/10)
			}
		}
	}
	return b, nil
}

// meaning gives one number to the directions that ask the same, as for the head of ChildOf and the tail of ParentOf.
func meaning(direction int32) int32 {
	const count = int32(relationCount)
	if inverse, ok := knowledge.Relation(direction % count).Inverse(); ok && direction >= count {
		return int32(inverse)
	}
	return direction
}

func (b *blend) note(entity, feature int32, value float32) {
	if value != 0 {
		b.clues = append(b.clues, clue{entity, feature, value})
	}
}

// gather lists the clues to a question.
func (b *blend) gather(q question, closeness []float32) {
	b.clues = b.clues[:0]
	likeness := b.texts.dots(b.vectors[q.anchor], len(b.documents))
	votes := make([]float32, len(b.documents)) // the answers of anchors with a text like this one
	for other, like := range likeness {
		if like > 0.1 && int32(other) != q.anchor {
			for _, edge := range b.edges[other] {
				if edge.relation == q.relation {
					votes[edge.answer] += like * like
				}
			}
		}
	}
	var known []entry // the texts of a few answers that the anchor has already
	count := 0
	for _, edge := range b.edges[q.anchor] {
		if edge.relation == q.relation && count < 5 {
			known, count = append(known, b.vectors[edge.answer]...), count+1
		}
	}
	kin := b.texts.dots(known, len(b.documents))
	for _, e := range b.candidates[q.relation] {
		b.note(e, byKin, 2*sqrt(kin[e]/float32(max(count, 1))))
		b.note(e, byCloseness, closeness[e])
		b.note(e, byLikeness, 2*likeness[e])
		b.note(e, byRootLikeness, 2*sqrt(likeness[e]))
		b.note(e, byKind+int32(b.documents[e].Kind), 1)
		if votes[e] > 0 {
			b.note(e, byVotes, sqrt(sqrt(votes[e])))
			b.note(e, byAnyVote, 0.3)
		}
		if count := b.counts[q.relation][e]; count == 0 {
			b.note(e, byNoCount, 1)
		} else if count > 1 {
			b.note(e, byCount, log(count)/3)
		}
		if cve, label := b.weakness[q.anchor], b.label[e]; cve != nil && label >= 0 {
			b.note(e, byWeakness, 3*cve[label])
		} else if cve, label := b.weakness[e], b.label[q.anchor]; cve != nil && label >= 0 {
			b.note(e, byWeakness, 3*cve[label])
		}
	}
	b.note(q.anchor, bySelf, 10)
	for _, first := range b.edges[q.anchor] {
		b.note(first.answer, byEdge+first.relation, 5)
		onward := b.edges[first.answer]
		for _, second := range onward {
			if second.answer != q.anchor {
				b.note(second.answer, byPath+first.relation*int32(directions)+second.relation, 2/sqrt(sqrt(float32(len(onward)*len(b.edges[q.anchor])))))
			}
		}
	}
}

// ruledOut is a score below any that the clues can give.
const ruledOut = -1e6

func (b *blend) scores(q question, closeness []float32) []float32 {
	q.relation = meaning(q.relation)
	b.gather(q, closeness)
	scores := make([]float32, len(b.documents))
	for e := range scores {
		scores[e] = ruledOut
	}
	for _, e := range b.candidates[q.relation] {
		scores[e] = 0
	}
	for _, c := range b.clues {
		scores[c.entity] += b.weights[q.relation][c.feature] * c.value
	}
	return scores
}

// fitBlend sets the weights on validation triples, which none of the parts has seen, by AdaGrad on the softmax loss.
func (r *run) fitBlend(b *blend, s Space, validation []knowledge.Triple) error {
	questions, held, random := ask(validation), answersOf(validation), rand.New(rand.NewPCG(r.Seed, 5))
	squares := new([directions][blendFeatures]float32)
	for _, rate := range []float32{0.6, 0.25} {
		random.Shuffle(len(questions), func(i, j int) { questions[i], questions[j] = questions[j], questions[i] })
		s.each(questions, func(q asked, closeness []float32) {
			scores := b.scores(q.question, closeness)
			for _, others := range [][]int32{b.answers[q.question], held[q.question]} {
				for _, e := range others {
					if e != q.answer {
						scores[e] = ruledOut
					}
				}
			}
			errs := softmax(scores)
			errs[q.answer]--
			q.relation = meaning(q.relation)
			var slopes [blendFeatures]float32
			for _, c := range b.clues {
				slopes[c.feature] += errs[c.entity] * c.value
			}
			for f, g := range slopes {
				squares[q.relation][f] += g * g
				b.weights[q.relation][f] -= rate * g / sqrt(squares[q.relation][f]+0.1)
			}
		})
		if err := r.ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}
