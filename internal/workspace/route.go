package workspace

import (
	"context"
	"fmt"
	"math"
	"os"

	"glacis/internal/decoy"
	"glacis/internal/model/route"
	"glacis/internal/nn/metric"
	"glacis/internal/store"
)

func (p *placing) routeData() string {
	g := p.Graph()
	return fmt.Sprintf("the attack graph between the entries and the targets, with %d nodes and %d edges", len(g.Nodes), len(g.Edges))
}

// useNetwork lets the route model weight the routes. It trains and keeps one if the workspace's does not fit.
func (p *placing) useNetwork(ctx context.Context, progress Progress) error {
	var stored []byte
	if err := store.View(ctx, p.dir, func(tx *store.Tx) (err error) {
		stored, err = tx.Model(route.Name)
		return err
	}); err != nil {
		return err
	}
	with, trained, err := p.WithNetwork(ctx, stored, progress)
	if err != nil {
		return err
	}
	if p.Planner = with; trained != nil {
		if err := p.keepRoute(ctx, trained); err != nil {
			p.notes = append(p.notes, fmt.Sprintf("The route model could not be kept, and will be trained again next time: %v.", err))
		}
	}
	return nil
}

func (p *placing) keepRoute(ctx context.Context, m *route.Model) error {
	file, err := m.Encode(p.routeData())
	if err != nil {
		return err
	}
	return store.Update(ctx, p.dir, func(tx *store.Tx) error { return tx.SetModel(route.Name, file) })
}

// RouteTraining shapes the training or the evaluation of the route model.
type RouteTraining struct {
	Seed      uint64
	Citations string // a file of Cora's citations, to try a network that was trained on them
	Keep      bool   // train and keep the model; otherwise score it on hidden edges too, and keep nothing
}

// Route trains the route model on the estate, and compares its plans with those of plain likelihood.
func (e *Estate) Route(ctx context.Context, t RouteTraining, progress Progress) (*Evaluation, error) {
	q := NewSimulationQuestion()
	q.Seed, q.Limits = t.Seed, simulationLimits
	p, err := e.placing(ctx, q.DecoyQuestion, progress)
	if err != nil {
		return nil, err
	}
	result := &Evaluation{Model: route.Name, Data: p.routeData(), Warnings: p.notes}
	if !t.Keep {
		citations, err := readCitations(t.Citations)
		if err != nil {
			return nil, err
		}
		edges, err := route.EvaluateEdges(ctx, p.Graph(), citations, t.Seed, progress)
		if err != nil {
			return nil, err
		}
		result.Tables = append(result.Tables, edges)
		result.Conclusions = append(result.Conclusions, "The paper reports an AUC of 0.989 for the GAT on its own graph, without saying that edges were hidden.")
	}
	with, trained, err := p.WithNetwork(ctx, nil, progress)
	if err != nil {
		return nil, err
	}
	episodes := p.Episodes(decoy.ByChance, q.Episodes/2)
	if episodes.Len() == 0 {
		return nil, errNoIntruder
	}
	table := metric.Table{Name: "capture", Title: fmt.Sprintf("Capture of %d simulated intruders by %d decoys", episodes.Len(), q.Options.Budget),
		Measures: []metric.Measure{{Key: "static", Label: "Never moved"}, {Key: "dynamic", Label: "Moved on alerts"}}}
	row := func(name string, role metric.Role, m decoy.Method) float64 {
		rates := captures(episodes, q.MostAlerts, contender{Method: m.Static()}, contender{Method: m})
		table.Add(name, role, rates[0].Rate, rates[1].Rate)
		return rates[1].Rate
	}
	plain, learned := row("Routes weighted by likelihood", metric.Baseline, p.Dynamic(q.Options)), row("Routes weighted by the network", metric.Model, with.Dynamic(q.Options))
	row("The network, amplifying on fixed routes only", metric.Ablation, with.AmplifyingOnly().Dynamic(q.Options))
	table.Add("Best in hindsight", metric.Oracle, captures(episodes, 0, contender{Method: episodes.Hindsight(q.Options)})[0].Rate, math.NaN())
	verdict := `Plain likelihood, the default, captures at least as many here. "glacis decoys --weights network" uses the network all the same.`
	if learned > plain {
		verdict = `The network captures more here than plain likelihood, the default. "glacis decoys --weights network" uses it.`
	}
	result.Tables, result.Conclusions = append(result.Tables, table), append(result.Conclusions, verdict)
	if err := ctx.Err(); err != nil || !t.Keep {
		return result, err
	}
	result.Conclusions = append(result.Conclusions, "The model is kept in the workspace until the attack graph changes.")
	return result, p.keepRoute(ctx, trained)
}

func readCitations(path string) (*route.Graph, error) {
	if path == "" {
		return nil, nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return route.ReadCitations(f, path)
}
