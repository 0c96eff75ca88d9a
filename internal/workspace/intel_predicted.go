package workspace

import (
	"glacis/internal/knowledge"
	"glacis/internal/model/link"
	"glacis/internal/store"
)

// Guess is a link that a model predicts.
type Guess struct {
	ID       string
	Score    float64 // calibrated: of the links with this score, this share is right
	Evidence string
}

// Predicted is what a model makes of one CVE, the likeliest first.
type Predicted struct{ Weaknesses, Techniques []Guess }

// predict returns one Predicted for each CVE. It is used after the transaction that made it has ended.
type predict = func(cves []*knowledge.Node) []Predicted

// predictor returns the model of missing links, or nil if there is none. It is called only once a CVE is at hand that
// has a description and lacks a published weakness or technique. The transaction is nil without a workspace.
func predictor(tx *store.Tx) (predict, error) {
	if tx == nil {
		return nil, nil
	}
	m, err := linkModel(tx)
	if m == nil {
		return nil, err
	}
	return func(cves []*knowledge.Node) []Predicted {
		all := make([]Predicted, len(cves))
		for i, cve := range cves {
			p := m.Predict(cve)
			all[i] = Predicted{worthShowing(p.Weaknesses), worthShowing(p.Techniques)}
		}
		return all
	}, nil
}

// worthShowing keeps the few guesses that are likely enough to stand beside published links.
func worthShowing(guesses []link.Guess) (few []Guess) {
	const most, leastScore = 3, 0.2
	for _, g := range guesses[:min(most, len(guesses))] {
		if g.Score >= leastScore {
			few = append(few, Guess(g))
		}
	}
	return few
}
