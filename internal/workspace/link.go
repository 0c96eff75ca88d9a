package workspace

import (
	"context"

	"glacis/internal/model/link"
	"glacis/internal/store"
)

// LinkTraining says how to train or evaluate the model of missing links.
type LinkTraining struct {
	Method string // "linear", "network", or empty for whichever wins on validation data
	Seed   uint64
}

func (t LinkTraining) options(progress Progress) link.Options {
	return link.Options{Method: link.Method(t.Method), Seed: t.Seed, Progress: progress}
}

// TrainLink learns the missing links from the workspace's knowledge, and keeps the model there.
func TrainLink(ctx context.Context, o Options, t LinkTraining, progress Progress) (*Evaluation, error) {
	g, err := o.Knowledge(ctx)
	if err != nil {
		return nil, err
	}
	m, report, err := link.Train(ctx, g, t.options(progress))
	if err != nil {
		return nil, err
	}
	file, err := m.Encode(report.Data)
	if err != nil {
		return nil, err
	}
	return linkEvaluation(report), store.Update(ctx, o.Dir, func(tx *store.Tx) error { return tx.SetModel(link.Name, file) })
}

// EvalLink scores the methods of predicting links on the workspace's knowledge, and keeps nothing.
func EvalLink(ctx context.Context, o Options, t LinkTraining, progress Progress) (*Evaluation, error) {
	g, err := o.Knowledge(ctx)
	if err != nil {
		return nil, err
	}
	report, err := link.Evaluate(ctx, g, t.options(progress))
	if err != nil {
		return nil, err
	}
	return linkEvaluation(report), nil
}

func linkEvaluation(r *link.Report) *Evaluation {
	return &Evaluation{Model: link.Name, Data: r.Data, Tables: r.Tables, Conclusions: r.Conclusions, Warnings: r.Warnings}
}

// linkModel returns the workspace's model of missing links, or nil.
func linkModel(tx *store.Tx) (*link.Model, error) {
	file, err := tx.Model(link.Name)
	if err != nil || file == nil {
		return nil, err
	}
	return link.Decode(file)
}
