package path

import (
	"math"
	"slices"

	"glacis/internal/attack"
	"glacis/internal/nn"
	"glacis/internal/twin"
)

const (
	name = "path"
	// version is that of the traits and layers. Raise it when they change.
	version = 1
)

// Model is a trained model. It is safe for concurrent use.
type Model struct {
	nn.Card
	Settings
	scorer *scorer
	ends   *classifiers
}

// Settings are what a model's file holds beside its weights.
type Settings struct {
	Method Method
	// RanksPaths and RanksEnd say where it beat the table's probabilities on its validation data.
	RanksPaths bool
	RanksEnd   [2]bool
	Vocabulary *vocabulary
}

// Encode returns the model's file.
func (m *Model) Encode() ([]byte, error) { return nn.Encode(m.Card, m.Settings, m.scorer.params) }

// Decode reads a model's file, and refuses one that is damaged or of another version.
func Decode(file []byte) (*Model, error) {
	m := &Model{}
	stored, err := nn.Decode(file, name, version, &m.Settings)
	if err != nil {
		return nil, err
	}
	if v := m.Vocabulary; v == nil || !slices.Contains(Methods, m.Method) || len(v.Kinds) == 0 || len(v.Kinds) > mostKinds ||
		len(v.Traits) < 2*len(v.Kinds) || len(v.Traits) > 2*mostKinds+mostOwnTraits || len(v.Means) != len(v.Traits) {
		return nil, nn.ErrDamaged
	}
	m.Card, m.scorer = stored.Card, newScorer(m.Method, m.Vocabulary, 0)
	m.ends = newClassifiers(m.scorer.params, m.Vocabulary)
	return m, stored.Fill(m.scorer.params)
}

// Predictor is a model applied to one estate. It is safe for concurrent use.
type Predictor struct {
	*Model
	view *view
}

// On prepares the model for questions about an estate.
func (m *Model) On(e *Estate) *Predictor { return &Predictor{m, m.Vocabulary.view(e)} }

// Prediction is a real path, with the model's probability that an intruder between its ends takes it.
type Prediction struct {
	attack.Path
	Share float64

	sample *sample
	line   []int32
}

// Between returns up to k paths from a start to a goal, cheapest at the model's prices first.
func (p *Predictor) Between(start, goal attack.State, k int) []Prediction {
	in := p.view.Graph.Intruder(start)
	s := newSample(&Example{estate: p.view.Estate, start: start, goal: goal}, in, false)
	if s == nil {
		return nil
	}
	s.view = p.view
	prices := pricesOf(p.scorer.scores(new(nn.Tape), newPack(p.Vocabulary, []*sample{s})).Data)
	all, _ := s.walks(prices, nil)
	var found []Prediction
	var routes [][]twin.NodeID
	tries := 0
	for line := range s.Lines(prices) {
		steps := s.stepsOf(line)
		part, _ := s.walks(prices, s.alongside(line))
		share, route := math.Exp(part-all), p.view.Graph.Passes(steps)
		if i := slices.IndexFunc(routes, func(r []twin.NodeID) bool { return slices.Equal(r, route) }); i >= 0 {
			found[i].Share = min(1, found[i].Share+share) // the same nodes, by other inner states
		} else if len(found) < k {
			found, routes = append(found, Prediction{in.Path(steps), min(1, share), s, line}), append(routes, route)
		} else {
			break
		}
		if tries++; tries > 10*k {
			break
		}
	}
	return found
}

// Ends returns, for each node of the estate, the probability that it is the asked end of a path with the given other.
func (p *Predictor) Ends(asked End, given attack.State) []float64 {
	q, chances := p.view.question(asked, given), make([]float64, len(p.view.Twin.Nodes))
	for i, chance := range p.ends.chances(q) {
		chances[q.candidates[i].node] = chance
	}
	return chances
}
