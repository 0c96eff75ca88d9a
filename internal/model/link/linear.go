package link

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"glacis/internal/nn/metric"
)

// tuning holds the settings of a linear model. They were chosen on validation data.
type tuning struct {
	epochs   int
	rate     float32
	damping  float32 // added to AdaGrad's sum of squares: the higher, the less a rare term can learn
	halfLife float64 // of an example's weight, in years; 0 for equal weights
	plain    bool    // the baseline: words alone
}

var (
	weaknessTuning  = tuning{epochs: 3, rate: 0.7, damping: 0.01, halfLife: 4}
	techniqueTuning = tuning{epochs: 8, rate: 0.7, damping: 0.06, halfLife: 16}
)

// linear is softmax regression with a weight for just those pairs of term and label that occur together in training,
// which few pairs do. One more weight, shared by all labels, rewards a text for resembling the
// label's name, and so serves the labels that have few examples.
type linear struct {
	Vocabulary *vocabulary
	Labels     []string
	Names      [][]string // the stems of each label's name
	First      []int32    // term t has the pairs First[t] to First[t+1]-1; the term after the last is the bias
	Label      []int32
	Weight     []float32
	Likeness   float32

	names postings
}

func (m *linear) labels() []string { return m.Labels }

// prepare builds what is not stored.
func (m *linear) prepare() {
	if m.Vocabulary.index == nil {
		m.Vocabulary.index = indexOf(m.Vocabulary.Terms)
	}
	m.names = postings{}
	for l, stems := range m.Names {
		m.names.add(l, m.Vocabulary.weigh(phrases(stems)))
	}
}

func (m *linear) features(d *document) []entry {
	return append(m.Vocabulary.vector(d), entry{int32(len(m.Vocabulary.Terms)), 0.3})
}

func (m *linear) scores(d *document) []float32 {
	scores, _ := m.forward(m.features(d))
	return scores
}

func (m *linear) forward(x []entry) (scores, likeness []float32) {
	scores, likeness = make([]float32, len(m.Labels)), m.names.dots(x, len(m.Labels))
	for l, like := range likeness {
		scores[l] = m.Likeness * like
	}
	for _, e := range x {
		weights := m.Weight[m.First[e.at]:m.First[e.at+1]]
		if len(weights) == len(scores) {
			addScaled(scores, weights, e.value)
			continue
		}
		for i, l := range m.Label[m.First[e.at]:m.First[e.at+1]] {
			scores[l] += e.value * weights[i]
		}
	}
	return scores, likeness
}

// row is an example as numbers.
type row struct {
	x      []entry
	labels []int32
	weight float32
}

func (r *run) fitLinear(examples []example, tune tuning) (*linear, error) {
	m := &linear{Labels: labelsOf(examples)}
	newest := examples[len(examples)*9/10].year() // not the very last, lest one odd id set the scale
	if !tune.plain {
		examples = slices.Clone(examples)
		for _, label := range m.Labels { // the catalogue's own words are one more example of each label
			d := r.describe(label)
			name := *d.Node
			name.Text = ""
			examples, m.Names = append(examples, example{d, []string{label}}), append(m.Names, r.stems.read(&name).stems)
		}
	}
	m.Vocabulary = newVocabulary(documentsOf(examples), tune.plain)
	m.prepare()
	rows, index := make([]row, len(examples)), indexOf(m.Labels)
	for i, e := range examples {
		rows[i] = row{m.features(e.document), lookUp(index, e.labels), 1}
		if age := newest - e.year(); age > 0 && tune.halfLife > 0 {
			rows[i].weight = float32(math.Exp2(-float64(age) / tune.halfLife))
		}
	}
	m.pair(rows)
	squares, likenessSquares := make([]float32, len(m.Weight)), float32(0)
	random := rand.New(rand.NewPCG(r.Seed, 1))
	for epoch := range tune.epochs {
		rate := tune.rate * (1 - float32(epoch)/float32(tune.epochs))
		for _, i := range random.Perm(len(rows)) {
			if err := r.ctx.Err(); err != nil {
				return nil, err
			}
			scores, likeness := m.forward(rows[i].x)
			errs, shared := softmax(scores), float32(0)
			for _, l := range rows[i].labels {
				errs[l] -= 1 / float32(len(rows[i].labels))
			}
			for l := range errs {
				errs[l] *= rows[i].weight
				shared += errs[l] * likeness[l]
			}
			likenessSquares += shared * shared
			m.Likeness -= rate * shared / sqrt(likenessSquares+tune.damping)
			m.descend(rows[i].x, errs, squares, rate, tune.damping)
		}
	}
	m.prune()
	return m, nil
}

// prune drops the weights too small to change a ranking, which are most of them, so that the model loads quickly.
func (m *linear) prune() {
	const least = 0.03
	first, kept := make([]int32, 1, len(m.First)), 0
	for t := range len(m.First) - 1 {
		for pair := m.First[t]; pair < m.First[t+1]; pair++ {
			if w := m.Weight[pair]; w*w >= least*least {
				m.Label[kept], m.Weight[kept] = m.Label[pair], w
				kept++
			}
		}
		first = append(first, int32(kept))
	}
	m.First, m.Label, m.Weight = first, slices.Clone(m.Label[:kept]), slices.Clone(m.Weight[:kept])
}

// descend is one step of AdaGrad (Duchi et al., 2011).
func (m *linear) descend(x []entry, errs, squares []float32, rate, damping float32) {
	const negligible = 1e-3
	wrong := make([]int, 0, 64)
	for l, err := range errs {
		if err*err > negligible*negligible {
			wrong = append(wrong, l)
		} else {
			errs[l] = 0
		}
	}
	step := func(pair int, g float32) {
		squares[pair] += g * g
		m.Weight[pair] -= rate * g / sqrt(squares[pair]+damping)
	}
	for _, e := range x {
		first := int(m.First[e.at])
		labels := m.Label[first:m.First[e.at+1]]
		if len(labels) == len(errs) {
			for _, l := range wrong {
				step(first+l, errs[l]*e.value)
			}
			continue
		}
		for i, l := range labels {
			if errs[l] != 0 {
				step(first+i, errs[l]*e.value)
			}
		}
	}
}

// pair makes room for the pairs of term and label that occur. A term with many gets them all, since a whole row is
// added faster than a tenth of one is picked out.
func (m *linear) pair(rows []row) {
	byLabel := make([][]int, len(m.Labels))
	for i, r := range rows {
		for _, l := range r.labels {
			byLabel[l] = append(byLabel[l], i)
		}
	}
	byTerm := make([][]int32, len(m.Vocabulary.Terms)+1)
	for l, members := range byLabel {
		for _, i := range members {
			for _, e := range rows[i].x {
				if have := byTerm[e.at]; len(have) == 0 || have[len(have)-1] != int32(l) {
					byTerm[e.at] = append(have, int32(l))
				}
			}
		}
	}
	m.First = make([]int32, 1, len(byTerm)+1)
	every := make([]int32, len(m.Labels))
	for l := range every {
		every[l] = int32(l)
	}
	for _, labels := range byTerm {
		if len(labels) > len(every)/10 {
			labels = every
		}
		m.Label = append(m.Label, labels...)
		m.First = append(m.First, int32(len(m.Label)))
	}
	m.Weight = make([]float32, len(m.Label))
}

// evidence names what adds most to a label's score, with words as the document spells them.
func (m *linear) evidence(d *document, x []entry, label int) string {
	const most = 3
	x = x[:len(x)-1] // the bias says nothing of this CVE
	gains := make([]float32, len(x))
	for i, e := range x {
		if at, ok := slices.BinarySearch(m.Label[m.First[e.at]:m.First[e.at+1]], int32(label)); ok {
			gains[i] = e.value * m.Weight[int(m.First[e.at])+at]
		}
	}
	var reasons []string
	for _, i := range metric.Order(gains) {
		if gains[i] <= 0 || len(reasons) == most {
			break
		}
		reason := d.spell(m.Vocabulary.Terms[x[i].at])
		if reason != "" && !slices.ContainsFunc(reasons, func(r string) bool { return isPart(reason, r) }) {
			reasons = append(slices.DeleteFunc(reasons, func(r string) bool { return isPart(r, reason) }), reason)
		}
	}
	if len(reasons) == 0 {
		return "common among CVEs; nothing in this one points to it"
	}
	return strings.Join(reasons, ", ")
}

func isPart(word, phrase string) bool {
	return slices.Contains(strings.Fields(strings.Trim(phrase, `"`)), strings.Trim(word, `"`))
}

// spell words a term for a reader, or returns nothing if it would tell them nothing.
func (d *document) spell(term string) string {
	if strings.HasPrefix(term, "since:") {
		return ""
	} else if strings.Contains(term, ":") {
		return strings.Replace(term, "publisher:", "published by ", 1)
	}
	stems := strings.Split(term, " ")
	for i := range len(d.stems) - len(stems) + 1 {
		if words := d.words[i : i+len(stems)]; slices.Equal(d.stems[i:i+len(stems)], stems) && slices.ContainsFunc(words, telling) {
			return `"` + strings.Join(words, " ") + `"`
		}
	}
	return ""
}
