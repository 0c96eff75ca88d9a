package link

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"glacis/internal/knowledge"
	"glacis/internal/nn"
	"glacis/internal/nn/metric"
	"glacis/internal/nn/split"
)

const sampledCVEs = 4000

// sample is a uniform sample of the CVEs that have a weakness, with the published links among them, CWE, CAPEC and
// techniques. A triple that has an inverse is followed by it, and the two share a key.
func (r *run) sample(examples []example) (g graph, keys []int) {
	chosen := map[string]bool{}
	for _, i := range rand.New(rand.NewPCG(r.Seed, 4)).Perm(len(examples))[:min(sampledCVEs, len(examples))] {
		chosen[examples[i].ID] = true
	}
	inside := func(id knowledge.NodeID) bool {
		n := &r.g.Nodes[id]
		return chosen[n.ID] || n.Kind == knowledge.Weakness || n.Kind == knowledge.Pattern || n.Kind == knowledge.Technique
	}
	numbers := map[knowledge.NodeID]knowledge.NodeID{}
	number := func(id knowledge.NodeID) knowledge.NodeID {
		if _, ok := numbers[id]; !ok {
			numbers[id], g.documents = knowledge.NodeID(len(g.documents)), append(g.documents, r.stems.read(&r.g.Nodes[id]))
		}
		return numbers[id]
	}
	for t, links := range r.g.Triples() {
		if t.Relation > knowledge.Semantic || links[0].Role == knowledge.ThroughPattern || !inside(t.From) || !inside(t.To) {
			continue
		}
		key := len(keys)
		t.From, t.To = number(t.From), number(t.To)
		g.triples, keys = append(g.triples, t), append(keys, key)
		if inverse, ok := t.Inverse(); ok {
			g.triples, keys = append(g.triples, inverse), append(keys, key)
		}
	}
	return g, keys
}

// Sample returns the triples of the random test, with inverses kept together, for comparing with other programs.
func Sample(g *knowledge.Graph, seed uint64) (train Triples, validation, test []knowledge.Triple) {
	r := &run{Options: Options{Seed: seed}, g: g, stems: stemmer{}}
	all, keys := r.sample(r.weaknesses().examples)
	sets := split.ByGroup(keys, 0.15, 0.15, seed)
	return Triples{len(all.documents), split.Pick(all.triples, sets.Train)}, split.Pick(all.triples, sets.Validation), split.Pick(all.triples, sets.Test)
}

// Ranks returns the filtered rank among all entities of each test triple's tail, and then of its head.
func (s Space) Ranks(test, known []knowledge.Triple) metric.Ranks {
	return s.rank(ask(test), answersOf(known), nil)
}

// each calls use with the closeness of every entity for each question.
func (s Space) each(questions []asked, use func(asked, []float32)) {
	t := new(nn.Tape)
	for chunk := range slices.Chunk(questions, 256) {
		scores := s.scores(t, chunk)
		for i, q := range chunk {
			use(q, scores.Row(i))
		}
		t.Reset()
	}
}

// rank ranks by closeness, or by what rescore makes of it.
func (s Space) rank(questions []asked, known map[question][]int32, rescore func(question, []float32) []float32) (ranks metric.Ranks) {
	skip := make([]bool, s.entities.Rows)
	s.each(questions, func(q asked, scores []float32) {
		if rescore != nil {
			scores = rescore(q.question, scores)
		}
		clear(skip)
		for _, e := range known[q.question] {
			skip[e] = e != q.answer
		}
		ranks = append(ranks, metric.Rank(scores, int(q.answer), func(e int) bool { return skip[e] }))
	})
	return ranks
}

func (r *run) compareOnTriples(report *Report, examples []example) error {
	g, keys := r.sample(examples)
	if len(g.triples) < leastExamples {
		return nil
	}
	for _, setting := range []struct {
		name, title string
		keys        []int
	}{
		{"triples", "split at random, so that inverses leak", split.Each(len(keys))},
		{"triples_no_leak", "each on the same side as its inverse", keys},
	} {
		table := metric.Table{Name: setting.name, Title: fmt.Sprintf("%d triples of %d entities, %s", len(g.triples), len(g.documents), setting.title),
			Measures: []metric.Measure{{Key: "mrr", Label: "MRR"}, {Key: "hits_5", Label: "Hits@5"}, {Key: "mean_rank", Label: "Mean rank", Count: true},
				{Key: "head_mrr", Label: "Head MRR"}, {Key: "head_hits_5", Label: "Head @5"}, {Key: "tail_mrr", Label: "Tail MRR"}, {Key: "tail_hits_5", Label: "Tail @5"}}}
		r.stage("Training on triples " + setting.title)
		if err := r.fillTripleTable(&table, g, split.ByGroup(setting.keys, 0.15, 0.15, r.Seed)); err != nil {
			return err
		}
		report.Tables = append(report.Tables, table)
	}
	return nil
}

func (r *run) fillTripleTable(table *metric.Table, g graph, sets split.Sets) error {
	in, err := r.fitInputs(graph{g.documents, split.Pick(g.triples, sets.Train)})
	if err != nil {
		return err
	}
	test, known := ask(split.Pick(g.triples, sets.Test)), answersOf(g.triples)
	add := func(method string, role metric.Role, s Space, rescore func(question, []float32) []float32) {
		var sides [2]metric.Ranks
		ranks := s.rank(test, known, rescore)
		for i, rank := range ranks {
			sides[i%2] = append(sides[i%2], rank)
		}
		table.Add(method, role, ranks.MRR(), ranks.Hits(5), ranks.Mean(), sides[1].MRR(), sides[1].Hits(5), sides[0].MRR(), sides[0].Hits(5))
	}
	b, err := r.newBlend(in)
	if err != nil {
		return err
	}
	add("frequency", metric.Baseline, in.transE, func(q question, _ []float32) []float32 { return b.counts[q.relation] })
	add("TransE", metric.Baseline, in.transE, nil)
	var s Space
	for _, v := range []struct {
		method string
		role   metric.Role
		parts
	}{
		{"TransH with text", metric.Baseline, parts{text: true, hyperplanes: true}},
		{"without the CNN", metric.Ablation, parts{structure: true, attention: true}},
		{"without TransE", metric.Ablation, parts{text: true, attention: true}},
		{"without attention", metric.Ablation, parts{structure: true, text: true}},
		{string(Network), metric.Model, allParts},
	} {
		if s, _, err = r.fitAttention(in, v.parts); err != nil {
			return err
		}
		add(v.method, v.role, s, nil)
	}
	if err := r.fitBlend(b, s, split.Pick(g.triples, sets.Validation)); err != nil {
		return err
	}
	add("blend", metric.Model, s, b.scores)
	return r.ctx.Err()
}
