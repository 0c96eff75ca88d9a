package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"glacis/internal/attack"
	"glacis/internal/model/path"
	"glacis/internal/nn"
	"glacis/internal/store"
	"glacis/internal/twin"
)

// Rank says what orders paths, origins and impacts.
type Rank string

// The ways to rank. The zero value is RankAuto.
const (
	RankAuto      Rank = "auto" // the model of real intruders where it has earned it, else the table
	RankTable     Rank = "table"
	RankModel     Rank = "model" // the model of real intruders or, if there is none, of simulated ones
	RankSimulated Rank = "simulated"
)

var errNoPathModel = errors.New(`the workspace has no such model; train one with "glacis train path --examples FILE"`)

// modelFiles are a workspace's stored models, by name.
type modelFiles map[string][]byte

// readModels finds none where there is no workspace.
func (o Options) readModels(ctx context.Context) (files modelFiles, err error) {
	if o.Dir == "" {
		return nil, nil
	}
	err = store.View(ctx, o.Dir, func(tx *store.Tx) (err error) {
		files, err = modelsIn(tx)
		return err
	})
	if errors.Is(err, ErrEmpty) {
		return nil, nil
	}
	return files, err
}

func modelsIn(tx *store.Tx) (modelFiles, error) {
	files := modelFiles{}
	for _, name := range []string{pathModel, simulatedPathModel} {
		if file, err := tx.Model(name); err != nil {
			return nil, err
		} else if file != nil {
			files[name] = file
		}
	}
	return files, nil
}

func (f modelFiles) decode(name string) (*path.Model, error) {
	if f[name] == nil {
		return nil, errNoPathModel
	}
	return path.Decode(f[name])
}

// asked returns the model that a user means who asks for one.
func (f modelFiles) asked() (name string, m *path.Model, err error) {
	if name = pathModel; f[name] == nil {
		name = simulatedPathModel
	}
	m, err = f.decode(name)
	return name, m, err
}

// ranker is the model that an estate's questions may use.
type ranker struct {
	note      *ModelNote
	forced    bool
	predictor func() *path.Predictor
}

// useModels picks the ranker. A model that cannot be read is an error only if it was asked for.
func (e *Estate) useModels(files modelFiles, unread error, rank Rank) error {
	name, forced := pathModel, rank == RankModel || rank == RankSimulated
	if e.models = files; rank == RankTable || !forced && unread == nil && files[name] == nil {
		return nil
	}
	if rank == RankSimulated || rank == RankModel && files[name] == nil {
		name = simulatedPathModel
	}
	m, err := files.decode(name)
	if err = cmp.Or(unread, err); err != nil && !forced {
		e.warnings = append(e.warnings, fmt.Sprintf("The workspace's path model is not used: %v.", err))
		return nil
	} else if err != nil {
		return err
	}
	e.ranker = &ranker{noteOn(name, m), forced, sync.OnceValue(func() *path.Predictor { return m.On(e.forModel()) })}
	return nil
}

// rankerOf returns the model that ranks a question, or nil.
func (e *Estate) rankerOf(question string) *ranker {
	if r := e.ranker; r != nil && (r.forced || slices.Contains(r.note.Earned, question)) {
		return r
	}
	return nil
}

func (e *Estate) modelNotes() []*ModelNote {
	notes := []*ModelNote{}
	for _, name := range []string{pathModel, simulatedPathModel} {
		if m, err := e.models.decode(name); err == nil {
			notes = append(notes, noteOn(name, m))
		}
	}
	return notes
}

// A model looks at the ends of this many of the table's likeliest paths, and at so many ways between two ends.
const (
	shortlisted  = 40
	mostPerPair  = 100
	fewestPaired = 2
)

// rankedPaths returns the table's likeliest paths or, with a model, its prediction. The model picks the ways between
// the ends on the shortlist, and each pair of ends weighs as much as its likeliest path does by the table.
func (e *Estate) rankedPaths(s *attack.Scenario, q Question) *Paths {
	r := e.rankerOf(askPaths)
	if r == nil {
		return &Paths{Paths: e.paths(s.Paths(q.Top)), Warnings: e.Warnings()}
	}
	listed := s.Paths(min(q.Top, 1) * max(q.Top, shortlisted))
	var pairs []attack.Path
	total := 0.0
	for _, p := range first(listed, shortlisted) {
		if !slices.ContainsFunc(pairs, func(old attack.Path) bool { return old.From == p.From && old.To == p.To }) {
			pairs, total = append(pairs, p), total+p.Likelihood
		}
	}
	k := min(cmp.Or(q.Top, mostPerPair), mostPerPair)
	if len(s.Entries) > 1 { // variety comes first, as it does without a model
		k = fewestPaired + k/max(1, len(pairs))
	}
	predictor, each := r.predictor(), make([][]path.Prediction, len(pairs))
	nn.Parallel(len(pairs), func(i int) {
		entry := slices.IndexFunc(s.Entries, func(e attack.Entry) bool { return s.Node(e.State) == pairs[i].From })
		target := slices.IndexFunc(s.Targets, func(t attack.Target) bool { return s.Node(t.State) == pairs[i].To })
		each[i] = predictor.Between(s.Entries[entry].State, s.Targets[target].State, k)
		for j := range each[i] {
			each[i][j].Share *= pairs[i].Likelihood / total
		}
	})
	predicted := slices.Concat(each...)
	slices.SortStableFunc(predicted, func(a, b path.Prediction) int { return cmp.Compare(b.Share, a.Share) })
	answer := &Paths{Paths: e.merged(predicted, listed, q.Top), Model: r.note, Warnings: e.Warnings()}
	if q.Explain && len(predicted) > 0 {
		answer.Attribution = predictor.Explain(predicted[0], q.Seed)
	}
	return answer
}

// merged lists the predicted paths, and then in any places that remain the table's other ones.
func (e *Estate) merged(predicted []path.Prediction, listed []attack.Path, top int) []Path {
	route := func(p attack.Path) string {
		nodes := []twin.NodeID{p.From, p.To}
		for _, h := range p.Hops {
			nodes = append(nodes, h.From, h.To)
		}
		return fmt.Sprint(nodes)
	}
	alike, shown, paths := map[string][]twin.NodeID{}, map[string]bool{}, []Path{}
	for _, p := range listed {
		alike[route(p)] = p.Alike
	}
	add := func(p attack.Path, share *float64) {
		if key := route(p); !shown[key] && (top == 0 || len(paths) < top) {
			if shown[key] = true; alike[key] != nil {
				p.Alike = alike[key]
			}
			paths = append(paths, e.path(p))
			paths[len(paths)-1].Predicted = share
		}
	}
	for _, p := range predicted {
		add(p.Path, new(round(p.Share)))
	}
	for _, p := range listed {
		add(p, nil)
	}
	return paths
}

// rankEnds fills a ranking from the table's likelihoods of the nodes or, if a model ranks it, from its predictions.
func (e *Estate) rankEnds(r *Ranking, question string, given attack.State, all []scored, top int) *Ranking {
	model := e.rankerOf(question)
	if r.Total, r.Warnings = len(all), e.Warnings(); model == nil {
		r.Nodes = e.rank(all, top)
		return r
	}
	asked := map[string]path.End{askOrigin: path.Start, askImpact: path.Goal}[question]
	chances, likelihoods := model.predictor().Ends(asked, given), make([]float64, len(e.twin.Nodes))
	for i, s := range all {
		likelihoods[s.node], all[i].score = s.score, chances[s.node]
	}
	r.Nodes, r.Model = e.rank(all, top), model.note
	for i := range r.Nodes { // ranking has sorted all
		r.Nodes[i].Predicted, r.Nodes[i].Likelihood = true, round(likelihoods[all[i].node])
	}
	return r
}

// Attribution is the Shapley value of a kind of step or, if its sort is NodeFeature, of a feature of nodes.
type Attribution = path.Attribution

// NodeFeature is a sort of Attribution.
const NodeFeature = path.NodeFeature
