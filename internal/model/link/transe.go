package link

import (
	"context"
	"math/rand/v2"

	"glacis/internal/knowledge"
	"glacis/internal/nn"
	"glacis/internal/nn/kernel"
)

// size is the length of the vectors of structure, of words and of descriptions.
const size = 100

// Triples is a graph to embed.
type Triples struct {
	Entities int
	All      []knowledge.Triple
}

// relationCount leaves out the relations among ATT&CK's groups, assets and defences, which no CVE has.
const relationCount = int(knowledge.Mentions) + 1

// question asks for the other end of a triple. Relations from relationCount on ask for the head.
type question struct{ anchor, relation int32 }

const directions = 2 * relationCount

// asked is a question with one right answer.
type asked struct {
	question
	answer int32
}

// ask turns each triple into two questions: first for its tail, then for its head.
func ask(triples []knowledge.Triple) []asked {
	all := make([]asked, 0, 2*len(triples))
	for _, t := range triples {
		h, r, tail := int32(t.From), int32(t.Relation), int32(t.To)
		all = append(all, asked{question{h, r}, tail}, asked{question{tail, r + int32(relationCount)}, h})
	}
	return all
}

func answersOf(triples []knowledge.Triple) map[question][]int32 {
	answers := map[question][]int32{}
	for _, a := range ask(triples) {
		answers[a.question] = append(answers[a.question], a.answer)
	}
	return answers
}

// Space holds entities of unit length, and relations as translations between them.
type Space struct {
	entities, relations *nn.Tensor
	normals             *nn.Tensor // of TransH's hyperplanes, or nil
}

// TransE learns vectors with head + relation ≈ tail (Bordes et al., 2013), by stochastic descent on the margin loss
// of squared distances. Each triple meets one rival an epoch, with a random head or tail.
func TransE(ctx context.Context, g Triples, epochs int, seed uint64) (Space, error) {
	const margin, firstRate = 1, 0.1
	params, random := nn.NewParams(seed), rand.New(rand.NewPCG(seed, 2))
	s := Space{entities: params.Uniform("entities", g.Entities, size, 1), relations: params.Uniform("relations", relationCount, size, 0.01)}
	for e := range g.Entities {
		normalise(s.entities.Row(e))
	}
	questions, known := ask(g.All), map[asked]bool{}
	for _, a := range questions {
		known[a] = true
	}
	right, wrong := make([]float32, size), make([]float32, size)
	for epoch := range epochs {
		rate := firstRate * (1 - float32(epoch)/float32(epochs))
		for _, i := range random.Perm(len(g.All)) {
			side := random.IntN(2)
			a, sign, other := questions[2*i+side], float32(1-2*side), random.IntN(g.Entities)
			anchor, answer, rival := s.entities.Row(int(a.anchor)), s.entities.Row(int(a.answer)), s.entities.Row(other)
			relation := s.relations.Row(int(g.All[i].Relation))
			kernel.AddScaled.Apply(right, anchor, relation, sign)
			if 2*(kernel.Dot(right, answer)-kernel.Dot(right, rival)) >= margin || known[asked{a.question, int32(other)}] {
				continue
			}
			kernel.AddScaled.Apply(wrong, answer, rival, -1)
			addScaled(answer, right, rate)
			addScaled(rival, right, -rate)
			addScaled(anchor, wrong, rate)
			addScaled(relation, wrong, sign*rate/10) // a relation is met far more often than an entity
			normalise(anchor)
			normalise(answer)
			normalise(rival)
		}
		if err := ctx.Err(); err != nil {
			return s, err
		}
	}
	return s, nil
}

func addScaled(dst, x []float32, factor float32) { kernel.AddScaled.Apply(dst, dst, x, factor) }
func normalise(x []float32)                      { kernel.Scale.Apply(x, x, x, 1/sqrt(kernel.Dot(x, x)+1e-12)) }

// aim returns the point at which each question expects its answer, and the normal of its hyperplane if there are any.
func (s Space) aim(t *nn.Tape, questions []asked) (points, normals *nn.Tensor) {
	anchors, relations := make([]int32, len(questions)), make([]int32, len(questions))
	for i, q := range questions {
		anchors[i], relations[i] = q.anchor, q.relation
	}
	points = t.GatherSum(nn.Identity, nn.Pick{From: s.entities, Rows: anchors},
		nn.Pick{From: t.Stack(s.relations, t.Scale(s.relations, -1)), Rows: relations})
	if s.normals == nil {
		return points, nil
	}
	normals = t.Gather(t.Normalize(t.Stack(s.normals, s.normals)), relations)
	return t.Sub(points, t.ScaleRows(normals, t.RowDot(points, normals))), normals
}

// closeness is minus half the squared distance from points to entities, less what is the same for all entities. dot
// pairs them: each with each, or row by row.
func closeness(t *nn.Tape, dot func(a, b *nn.Tensor) *nn.Tensor, points, normals, entities *nn.Tensor) *nn.Tensor {
	if normals == nil {
		return dot(points, entities)
	}
	off := dot(normals, entities)
	return t.AddScaled(dot(points, entities), t.Mul(off, off), 0.5)
}

// scores has a row for each question and a column for each entity.
func (s Space) scores(t *nn.Tape, questions []asked) *nn.Tensor {
	points, normals := s.aim(t, questions)
	return closeness(t, t.MatMulT, points, normals, s.entities)
}

// loss is the margin loss of each question's answer against the rivals, which all questions share. It is averaged over
// the rivals within the margin, so that the few hard ones are not drowned. isRight says which rivals to leave alone.
func (s Space) loss(t *nn.Tape, questions []asked, rivals []int32, isRight func(question, rival int) bool) *nn.Tensor {
	const margin = 0.3
	answers := make([]int32, len(questions))
	for i, q := range questions {
		answers[i] = q.answer
	}
	points, normals := s.aim(t, questions)
	right := closeness(t, t.RowDot, points, normals, t.Gather(s.entities, answers))
	wrong := closeness(t, t.MatMulT, points, normals, t.Gather(s.entities, rivals))
	slopes := t.Zeros(wrong.Rows, wrong.Cols)
	active, margins := t.Zeros(wrong.Rows, 1), float32(0)
	for i := range questions {
		count, row := float32(0), slopes.Row(i)
		for j, score := range wrong.Row(i) {
			if margin+score > right.Data[i] && !isRight(i, j) {
				row[j] = 1
				count++
			}
		}
		if count > 0 {
			active.Data[i] = 1 / float32(len(questions))
			kernel.Scale.Apply(row, row, row, active.Data[i]/count)
			margins += margin * active.Data[i]
		}
	}
	return t.Add(t.Sum(t.Sub(t.RowDot(slopes, wrong), t.Mul(active, right))), nn.NewTensor(1, 1, []float32{margins}))
}
