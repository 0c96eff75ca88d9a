package workspace

import (
	"slices"

	"glacis/internal/attack"
	"glacis/internal/knowledge"
	"glacis/internal/model/next"
	"glacis/internal/twin"
)

// reach is how far an intruder can get from one node, or from the entries.
type reach struct {
	e           *Estate
	at          twin.NodeID
	likelihoods []float64 // by state
}

func (e *Estate) reachFrom(at twin.NodeID) *reach {
	if at == twin.None {
		likelihoods, _ := remember(e, "reach", nil, func() ([]float64, error) { return e.scenario.Reach(), nil })
		return &reach{e, at, likelihoods}
	}
	return &reach{e, at, e.scenario.Likelihoods(e.scenario.Start(at), nil)}
}

// plantShare is our estimate of the chance that the next technique at the intruder's place is of ICS; 0 outside a plant.
func (r *reach) plantShare() float64 {
	if r == nil {
		return 0
	}
	switch i, isAsset := r.e.plant.assetOf()[r.at]; {
	case isAsset && r.e.twin.Assets[i].IsController():
		return 0.95
	case isAsset && r.e.plant.members()[i]:
		return 0.5
	}
	return 0
}

// The tactics of Enterprise whose techniques act outside the estate, and on hosts other than the intruder's own.
var (
	outsideTactics = []string{"TA0043", "TA0042"}
	farTactics     = []string{"TA0001", "TA0008", "TA0009", "TA0040"}
)

const assetsShown = 5

// aim finds the assets that a technique could hit.
func (r *reach) aim(p *Prediction, t next.Technique) {
	e := r.e
	serves := func(tactics []string) bool {
		return slices.ContainsFunc(p.Tactics, func(tactic Named) bool { return slices.Contains(tactics, tactic.ID) })
	}
	hosts := func(wanted func(i int, a *twin.Asset) bool) (hit []scored) {
		for i := range e.twin.Assets {
			if a := &e.twin.Assets[i]; r.likelihoods[a.Node] > 0 && wanted(i, a) {
				hit = append(hit, scored{a.Node, r.likelihoods[a.Node]})
			}
		}
		return hit
	}
	hit := r.bySteps(t.ID)
	switch {
	case t.ICS && len(t.AimsAt) == 0: // ATT&CK gives its Impact techniques no asset: they hit the process itself
		p.Basis, p.Elements = "controllers within reach", first(e.elementsAt(r.likelihoods), examples)
		hit = hosts(func(_ int, a *twin.Asset) bool { return a.IsController() || len(a.Runs) > 0 })
	case len(hit) > 0:
		p.Basis = "steps of this technique within reach"
	case t.ICS:
		p.Basis = "plant assets within reach of the types that it targets"
		hit = hosts(func(i int, a *twin.Asset) bool {
			return e.plant.members()[i] && slices.Contains(t.AimsAt, string(a.AssetType()))
		})
	case serves(outsideTactics):
		p.Basis = "it happens outside the estate"
	case r.at != twin.None && !serves(farTactics) && r.isHost(r.at):
		p.Basis, hit = "where the intruder is", []scored{{r.at, 1}}
	default:
		p.Basis = "hosts within reach"
		for n := range twin.NodeID(len(e.twin.Nodes)) {
			if r.likelihoods[n] > 0 && r.isHost(n) {
				hit = append(hit, scored{n, r.likelihoods[n]})
			}
		}
	}
	p.AssetCount, p.Assets = len(hit), e.rank(hit, assetsShown)
}

func (r *reach) isHost(n twin.NodeID) bool {
	kind := r.e.twin.Nodes[n].Kind
	return kind == twin.Computer || kind == twin.HostKind
}

// bySteps returns what the steps of a technique, of its parent or of its sub-techniques lead to, each with the
// likelihood of getting there by such a step.
func (r *reach) bySteps(technique string) (hit []scored) {
	g, at := r.e.scenario.Graph, map[twin.NodeID]int{}
	for k, kind := range g.Table.Kinds {
		// A step without a fix is how the system is meant to work, and no act of an intruder.
		related := kind.Technique == technique || knowledge.ParentTechnique(kind.Technique) == technique || kind.Technique == knowledge.ParentTechnique(technique)
		if !related || kind.Probability == 1 && kind.Remedy == "" {
			continue
		}
		for _, id := range g.OfKind(attack.KindID(k)) {
			step := g.Step(id)
			score, n := step.Probability*r.likelihoods[step.From], g.Node(step.To)
			for _, need := range step.Also {
				score *= r.likelihoods[need]
			}
			if i, known := at[n]; known {
				hit[i].score = max(hit[i].score, score)
			} else if score > 0 && n != twin.None && n != r.at {
				at[n], hit = len(hit), append(hit, scored{n, score})
			}
		}
	}
	return hit
}
