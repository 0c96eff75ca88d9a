package workspace

import (
	"glacis/internal/knowledge"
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
func predictor(*store.Tx) (predict, error) { return nil, nil }
