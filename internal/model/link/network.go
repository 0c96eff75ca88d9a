package link

import (
	"math/rand/v2"
	"slices"

	"glacis/internal/knowledge"
	"glacis/internal/nn"
)

// graph is what the network learns from: documents, and triples that number them.
type graph struct {
	documents []*document
	triples   []knowledge.Triple
}

// parts says which of the network's parts are in use.
type parts struct{ structure, text, attention, hyperplanes bool }

var allParts = parts{structure: true, text: true, attention: true}

// inputs are the first two stages of the network, which its variants share.
type inputs struct {
	graph
	answers map[question][]int32
	byKind  [][]int32
	transE  Space
	encoder *encoder
	texts   *nn.Tensor
}

const transEEpochs = 100

func (r *run) fitInputs(g graph) (in *inputs, err error) {
	in = &inputs{graph: g, answers: answersOf(g.triples), byKind: make([][]int32, knowledge.Report+1)}
	for i, d := range g.documents {
		in.byKind[d.Kind] = append(in.byKind[d.Kind], int32(i))
	}
	in.byKind = slices.DeleteFunc(in.byKind, func(members []int32) bool { return len(members) == 0 })
	if in.transE, err = TransE(r.ctx, Triples{len(g.documents), g.triples}, transEEpochs, r.Seed); err != nil {
		return nil, err
	}
	return in, r.fitTexts(in)
}

// batch draws rivals for some triples, as many of each kind as of any other, since CVEs would crowd out the rest.
func (in *inputs) batch(random *rand.Rand, picked []int, count int) (questions []asked, rivals []int32, isRight func(int, int) bool) {
	triples := make([]knowledge.Triple, len(picked))
	for i, at := range picked {
		triples[i] = in.triples[at]
	}
	place := make([]int, len(in.documents)) // counted from 1
	for i := range count {
		members := in.byKind[i%len(in.byKind)]
		if e := members[random.IntN(len(members))]; place[e] == 0 {
			rivals = append(rivals, e)
			place[e] = len(rivals)
		}
	}
	questions = ask(triples)
	width := len(rivals) + 1
	right := make([]bool, len(questions)*width)
	for i, q := range questions {
		for _, e := range in.answers[q.question] {
			right[i*width+place[e]] = true
		}
	}
	return questions, rivals, func(i, j int) bool { return right[i*width+j+1] }
}

// fitTexts trains the CNN so that descriptions alone translate into each other, and encodes every document.
func (r *run) fitTexts(in *inputs) (err error) {
	params := nn.NewParams(r.Seed)
	if in.encoder, err = r.newEncoder(params, in.documents); err != nil {
		return err
	}
	relations, texts := params.Uniform("relations", relationCount, size, 0.01), make([][]int32, len(in.documents))
	for i, d := range in.documents {
		texts[i] = in.encoder.number(d)
	}
	_, err = nn.Train(r.ctx, params, nn.Training{
		Epochs: 4, Examples: len(in.triples), Batch: min(256, 1+len(in.triples)/24), Seed: r.Seed, Adam: nn.Adam{Rate: 0.01, WeightDecay: 1e-5}, Schedule: nn.Cosine(0.05),
		Loss: func(t *nn.Tape, picked []int) *nn.Tensor {
			questions, rivals, isRight := in.batch(t.Rand(), picked, 96)
			var needed [][]int32
			rows := map[int32]int32{}
			renumber := func(e *int32) {
				if _, ok := rows[*e]; !ok {
					rows[*e], needed = int32(len(needed)), append(needed, texts[*e])
				}
				*e = rows[*e]
			}
			for i := range questions {
				renumber(&questions[i].anchor)
				renumber(&questions[i].answer)
			}
			for i := range rivals {
				renumber(&rivals[i])
			}
			return Space{entities: in.encoder.apply(t, needed), relations: relations}.loss(t, questions, rivals, isRight)
		},
	})
	in.texts = nn.NewTensor(len(texts), size, nil)
	t, rest := new(nn.Tape), in.texts.Data
	for chunk := range slices.Chunk(texts, 512) {
		rest = rest[copy(rest, in.encoder.apply(t, chunk).Data):]
		t.Reset()
	}
	return err
}

// attention is the last stage: each entity's two vectors, joined, plus what several heads gather from its triples
// (Nathani et al., 2019).
type attention struct {
	parts
	*inputs
	own                              *nn.Linear
	head, tail, kind, score          *nn.Tensor
	relations, normals, freeEntities *nn.Tensor
}

const heads = 4

// embed places every entity, knowing only the visible triples. One that is in none of them has no structure either,
// which is how the network learns to place a new CVE by its text alone.
func (a *attention) embed(t *nn.Tape, visible []knowledge.Triple) Space {
	edges := ask(visible)
	anchors, relations, others := make([]int32, len(edges)), make([]int32, len(edges)), make([]int32, len(edges))
	linked := slices.Repeat([]int32{-1}, len(a.documents))
	for i, e := range edges {
		anchors[i], relations[i], others[i], linked[e.anchor] = e.anchor, e.relation, e.answer, e.anchor
	}
	x := t.Zeros(len(a.documents), 2*size)
	for e, row := range linked {
		if a.structure && row >= 0 {
			copy(x.Row(e), a.transE.entities.Row(e))
		}
		if a.text {
			copy(x.Row(e)[size:], a.texts.Row(e))
		}
	}
	out := a.own.Apply(t, x)
	if a.hyperplanes {
		out = t.Add(out, t.Gather(a.freeEntities, linked))
	}
	if a.attention && len(edges) > 0 {
		byAnchor := nn.GroupBy(anchors, len(a.documents))
		triples := t.GatherSum(nn.Identity, nn.Pick{From: t.MatMul(x, a.head), Rows: anchors},
			nn.Pick{From: a.kind, Rows: relations}, nn.Pick{From: t.MatMul(x, a.tail), Rows: others})
		weights := t.SoftmaxBy(byAnchor, t.Affine(triples, a.score, nil, nn.LeakyReLU(0.2)))
		out = t.Add(out, t.Activate(t.SumBy(byAnchor, t.ScaleRows(triples, weights)), nn.ELU))
	}
	return Space{t.Normalize(out), a.relations, a.normals}
}

func (r *run) fitAttention(in *inputs, use parts) (Space, *nn.Linear, error) {
	params := nn.NewParams(r.Seed)
	a := &attention{parts: use, inputs: in, own: nn.NewLinear(params, "own", 2*size, size, nn.Identity),
		head: params.Uniform("head", 2*size, size, 0.02), tail: params.Uniform("tail", 2*size, size, 0.02),
		kind: params.Uniform("kind", directions, size, 0.02), score: params.Glorot("score", size, heads),
		relations: params.Uniform("relations", relationCount, size, 0.01)}
	if use.hyperplanes {
		a.normals, a.freeEntities = params.Glorot("normals", relationCount, size), params.Uniform("entities", len(in.documents), size, 0.02)
	}
	_, err := nn.Train(r.ctx, params, nn.Training{
		Epochs: 12, Examples: len(in.triples), Batch: 1 + len(in.triples)/6, Seed: r.Seed, Adam: nn.Adam{Rate: 0.01, WeightDecay: 5e-6}, Schedule: nn.Cosine(0.05),
		Loss: func(t *nn.Tape, picked []int) *nn.Tensor {
			// A triple that is asked for is hidden from the attention, as a missing link will be.
			hidden, visible := make([]bool, len(in.triples)), make([]knowledge.Triple, 0, len(in.triples))
			for _, at := range picked {
				hidden[at] = true
			}
			for at, triple := range in.triples {
				if !hidden[at] {
					visible = append(visible, triple)
				}
			}
			questions, rivals, isRight := in.batch(t.Rand(), picked, 384)
			return a.embed(t, visible).loss(t, questions, rivals, isRight)
		},
	})
	s := a.embed(new(nn.Tape), in.triples)
	s.entities = nn.NewTensor(s.entities.Rows, size, slices.Clone(s.entities.Data))
	return s, a.own, err
}

// network is as much of a trained network as a CVE without links needs.
type network struct {
	Encoder                        *encoder
	Labels                         []string
	Weight, Bias, Relation, Places *nn.Tensor
}

// networkCVEs bounds the graph of a task's network to the newest CVEs, since every step of attention visits all of it.
const networkCVEs = 6000

func (r *run) fitNetwork(examples []example) (*network, error) {
	examples = examples[max(len(examples)-networkCVEs, 0):]
	m, g := &network{Labels: labelsOf(examples)}, graph{}
	for _, label := range m.Labels {
		g.documents = append(g.documents, r.describe(label))
	}
	index := indexOf(m.Labels)
	for _, e := range examples {
		for _, l := range lookUp(index, e.labels) {
			g.triples = append(g.triples, knowledge.Triple{From: knowledge.NodeID(len(g.documents)), To: knowledge.NodeID(l), Relation: knowledge.BelongsTo})
		}
		g.documents = append(g.documents, e.document)
	}
	in, err := r.fitInputs(g)
	if err != nil {
		return nil, err
	}
	s, own, err := r.fitAttention(in, allParts)
	m.Encoder, m.Bias, m.Weight = in.encoder, own.Bias, nn.NewTensor(size, size, own.Weight.Data[size*size:])
	m.Relation = nn.NewTensor(1, size, s.relations.Row(int(knowledge.BelongsTo)))
	m.Places = nn.NewTensor(len(m.Labels), size, s.entities.Data[:len(m.Labels)*size])
	return m, err
}

func (m *network) labels() []string { return m.Labels }

func (m *network) scores(d *document) []float32 {
	const sharpness = 15 // brings closeness, which spans about 1, near to the scale of log odds
	t := new(nn.Tape)
	place := t.Normalize(t.Affine(m.Encoder.apply(t, [][]int32{m.Encoder.number(d)}), m.Weight, m.Bias, nn.Identity))
	defer t.Reset()
	return slices.Clone(t.Scale(t.MatMulT(t.Add(place, m.Relation), m.Places), sharpness).Data)
}
