package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"glacis/internal/knowledge"
	"glacis/internal/model/next"
	"glacis/internal/store"
	"glacis/internal/twin"
)

// NextQuestion asks what an intruder does next.
type NextQuestion struct {
	Techniques []string // ids or names, oldest first
	Asset      string   // where the intruder is
	Top        int
	Depth      int    // of the chains; 0 or 1 for none
	Method     string // "blend", "rgcn", or empty for whichever did best
	// Record keeps the techniques as observed at Asset, at the time At or else now, and the answer as predicted.
	Record bool
	At     time.Time
}

// The limits of a NextQuestion.
const (
	MostDepth    = 10
	mostObserved = 1000
)

// Named is something of ATT&CK, CAR or D3FEND.
type Named struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Technique is one of ATT&CK's.
type Technique struct {
	Named
	Domain  string  `json:"domain"`
	Tactics []Named `json:"tactics"`
	// Given is the revoked id by which it was named.
	Given string `json:"given,omitempty"`
}

// Prediction is a technique that the model expects.
type Prediction struct {
	Technique
	Score     float64 `json:"score"`
	Predicted bool    `json:"predicted"`
	Reason    string  `json:"reason"`
	// Watch are the data components in which it shows, and Analytics the imported ways to detect it.
	Watch       []string `json:"watch,omitempty"`
	Analytics   []Named  `json:"analytics,omitempty"`
	Mitigations []Named  `json:"mitigations,omitempty"`
	// Assets are the likeliest of the AssetCount that it could hit, and Basis says how they were found.
	Assets     []Scored  `json:"assets"`
	AssetCount int       `json:"asset_count"`
	Basis      string    `json:"assets_basis,omitempty"`
	Elements   []Element `json:"elements,omitempty"`
}

// Sequel is a way that the intrusion may go on. Each technique supposes those before it.
type Sequel struct {
	Score      float64      `json:"score"`
	Techniques []Prediction `json:"techniques"`
}

// Forecast is what follows the techniques that were seen.
type Forecast struct {
	Time       time.Time    `json:"time"`
	Observed   []Technique  `json:"observed"`
	Asset      *Node        `json:"asset,omitempty"`
	Techniques []Prediction `json:"techniques"`
	Chains     []Sequel     `json:"chains,omitempty"`
	// Unseen are what intruders who did the same have done too, and this one may have done unnoticed.
	Unseen   []Prediction `json:"unseen"`
	Model    ModelNote    `json:"model"`
	Warnings []string     `json:"warnings"`
}

// Sighting is a technique that was recorded at a host.
type Sighting struct {
	Technique string    `json:"technique"`
	Time      time.Time `json:"time"`
	Predicted bool      `json:"predicted"`
	Score     float64   `json:"score,omitempty"`
	// Incident is set if it comes from an open incident whose intruder holds the host.
	Incident int64 `json:"incident,omitempty"`
}

// sightings returns the recorded techniques by node, the latest first.
func (o Options) sightings(ctx context.Context) (map[string][]Sighting, error) {
	byNode := map[string][]Sighting{}
	if err := o.observed(ctx, func(node string, s Sighting) { byNode[node] = slices.Insert(byNode[node], 0, s) }); err != nil {
		return nil, err
	}
	return byNode, viewIfAny(ctx, o.Dir, func(tx *store.Tx) error {
		if tx == nil {
			return nil
		}
		all, err := tx.Sightings()
		for _, s := range slices.Backward(all) {
			byNode[s.Node] = append(byNode[s.Node], Sighting{Technique: s.Technique, Time: s.Time, Predicted: s.Predicted, Score: s.Score})
		}
		return err
	})
}

// forecaster is the model with what the workspace knows beside it.
type forecaster struct {
	*next.Model
	builtin bool
	known   *knowledge.Graph // analytics and countermeasures
}

func (o Options) forecaster(ctx context.Context) (*forecaster, error) {
	f := &forecaster{}
	var err error
	if f.Model, f.builtin, err = o.nextModel(ctx); err != nil {
		return nil, err
	}
	var releases []*knowledge.Release
	err = viewIfAny(ctx, o.Dir, func(tx *store.Tx) (err error) {
		if tx != nil {
			releases, err = tx.Knowledge(store.Selection{Prefixes: []string{"T0", "T1", "CAR-", "DET", "D3-", "d3fend:"}, NoScores: true})
		}
		return err
	})
	f.known = knowledge.Build(releases...)
	return f, err
}

// Next answers with the workspace's estate if it has one, and otherwise from the model alone.
func Next(ctx context.Context, o Options, q NextQuestion) (*Forecast, error) {
	e, err := Open(ctx, o)
	if err == nil {
		return e.Next(ctx, q)
	}
	if !errors.Is(err, ErrEmpty) || q.Asset != "" {
		return nil, err
	}
	f, err := o.forecaster(ctx)
	if err != nil {
		return nil, err
	}
	return f.forecast(q, nil)
}

func (e *Estate) forecaster(ctx context.Context) (*forecaster, error) {
	return remember(e, "forecaster", nil, func() (*forecaster, error) { return Options{Dir: e.dir}.forecaster(context.WithoutCancel(ctx)) })
}

// Next ranks the techniques that may follow, with the assets that each could hit. With an asset, the history begins with
// what was recorded as observed there; what was recorded as predicted never enters it.
func (e *Estate) Next(ctx context.Context, q NextQuestion) (*Forecast, error) {
	f, err := e.forecaster(ctx)
	if err != nil {
		return nil, err
	}
	if q.Asset == "" {
		return f.forecast(q, e.reachFrom(twin.None))
	}
	at, err := e.twin.Find(q.Asset)
	if err != nil {
		return nil, err
	}
	id, fresh := e.twin.Nodes[at].ID, len(q.Techniques)
	recorded, err := Options{Dir: e.dir}.sightings(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range recorded[id] {
		if _, known := f.Index(s.Technique); !s.Predicted && known && len(q.Techniques) < mostObserved {
			q.Techniques = slices.Insert(slices.Clip(q.Techniques), 0, s.Technique)
		}
	}
	answer, err := f.forecast(q, e.reachFrom(at))
	if err != nil || !q.Record {
		return answer, err
	}
	var sightings []store.Sighting
	for _, t := range answer.Observed[len(answer.Observed)-fresh:] {
		sightings = append(sightings, store.Sighting{Technique: t.ID, Time: cmp.Or(q.At, answer.Time)})
	}
	for _, p := range slices.Backward(first(answer.Techniques, DefaultTop)) {
		sightings = append(sightings, store.Sighting{Technique: p.ID, Time: answer.Time, Predicted: true, Score: p.Score})
	}
	return answer, store.Update(ctx, e.dir, func(tx *store.Tx) error { return tx.Sight(id, sightings) })
}

// ForgetSightings removes the techniques that were recorded at a node.
func (e *Estate) ForgetSightings(ctx context.Context, name string) (Node, error) {
	n, err := e.twin.Find(name)
	if err != nil {
		return Node{}, err
	}
	return e.node(n), store.Update(ctx, e.dir, func(tx *store.Tx) error { return tx.ForgetSightings(e.twin.Nodes[n].ID) })
}

func (f *forecaster) note(method string) ModelNote {
	note := ModelNote{Name: next.Name, Method: cmp.Or(method, string(f.Best)), Data: f.Card.Data, Scores: f.Card.Scores, Earned: []string{}}
	if f.builtin {
		note.Name += " (built in)"
	}
	return note
}

// forecast is the answer for an intruder who can get as far as r, which is nil without an estate.
func (f *forecaster) forecast(q NextQuestion, r *reach) (*Forecast, error) {
	const chains, unseen = 3, 5
	answer := &Forecast{Time: time.Now().UTC().Truncate(time.Second), Warnings: []string{}, Techniques: []Prediction{}, Unseen: []Prediction{},
		Model: f.note(q.Method)}
	question := next.Question{Method: next.Method(q.Method)}
	var err error
	if question.Observed, err = f.observed(q.Techniques, r.plantShare() > 0, answer); err != nil {
		return nil, err
	}
	last := f.Techniques[question.Observed[len(question.Observed)-1]]
	if share := r.plantShare(); share > 0 && !last.ICS {
		question.Plant = &share
	}
	if r != nil {
		answer.Asset, answer.Warnings = r.e.optionalNode(r.at), append(answer.Warnings, r.e.warnings...)
	}
	for _, g := range f.Next(question, q.Top) {
		answer.Techniques = append(answer.Techniques, f.prediction(g, r))
	}
	for _, g := range f.Unseen(question.Observed, unseen) {
		answer.Unseen = append(answer.Unseen, f.prediction(g, nil))
	}
	if q.Depth > 1 {
		for _, c := range f.Chains(question, q.Depth, chains) {
			chain := Sequel{Score: round(c.Score)}
			for _, g := range c.Guesses {
				chain.Techniques = append(chain.Techniques, f.prediction(g, r))
			}
			answer.Chains = append(answer.Chains, chain)
		}
	}
	if slices.ContainsFunc(first(answer.Techniques, DefaultTop), func(p Prediction) bool { return p.Domain == next.ICS }) {
		answer.Warnings = append(answer.Warnings, unmeasuredICS)
	}
	return answer, nil
}

// observed finds the techniques that the user names. A name that both domains have is taken from the domain of the
// technique before it, or from ICS in a plant.
func (f *forecaster) observed(names []string, ics bool, answer *Forecast) (observed []int, err error) {
	if names = splitIDs(names); len(names) == 0 {
		return nil, errors.New("name the techniques that were seen, the oldest first")
	} else if len(names) > mostObserved {
		return nil, fmt.Errorf("name %d techniques at most", mostObserved)
	}
	for _, name := range names {
		found, err := f.Find(name)
		if err != nil {
			id, _ := knowledge.ParseID(name)
			parent, known := f.Index(knowledge.ParentTechnique(id))
			if _, imported := f.known.Find(id); !known || !imported {
				return nil, err
			}
			found, answer.Warnings = []int{parent}, append(answer.Warnings, fmt.Sprintf("%s is newer than the model, and is taken as its parent.", id))
		}
		if own := slices.DeleteFunc(slices.Clone(found), func(t int) bool { return f.Techniques[t].ICS != ics }); len(own) > 0 {
			found = own
		}
		if len(found) > 1 {
			var choices []string
			for _, t := range found {
				choices = append(choices, f.Techniques[t].ID+" "+f.Title(t))
			}
			return nil, fmt.Errorf("%q may be %s; give the id", name, strings.Join(choices, ", or "))
		}
		t := f.technique(found[0])
		if id, _ := knowledge.ParseID(name); id != t.ID {
			t.Given = id
		}
		observed, answer.Observed, ics = append(observed, found[0]), append(answer.Observed, t), f.Techniques[found[0]].ICS
	}
	return observed, nil
}

// splitIDs takes apart the arguments that are lists of ids.
func splitIDs(names []string) (split []string) {
	for _, name := range names {
		if len(knowledge.FindIDs(name)) > 1 {
			split = append(split, slices.DeleteFunc(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(" ,;>→\t\n", r) }),
				func(word string) bool { return word == "-" })...)
		} else if name = strings.Trim(name, " ,;"); name != "" {
			split = append(split, name)
		}
	}
	return split
}

func (f *forecaster) technique(i int) Technique {
	t := Technique{Named: Named{f.Techniques[i].ID, f.Title(i)}, Domain: f.Techniques[i].Domain()}
	for _, column := range f.Techniques[i].Tactics {
		t.Tactics = append(t.Tactics, Named{f.Tactics[column].ID, f.Tactics[column].Name})
	}
	return t
}

func (f *forecaster) prediction(g next.Guess, r *reach) Prediction {
	t := f.Techniques[g.Technique]
	p := Prediction{Technique: f.technique(g.Technique), Score: round(float64(float32(g.Score))), Predicted: true, Reason: g.Reason, Assets: []Scored{}}
	for _, id := range t.SeenIn {
		p.Watch = append(p.Watch, f.Names[id])
	}
	for _, id := range t.Mitigations {
		p.Mitigations = append(p.Mitigations, Named{id, f.Names[id]})
	}
	if n, ok := f.known.Find(t.ID); ok {
		for _, analytic := range f.known.Back(n, knowledge.Detects) {
			if node := &f.known.Nodes[analytic]; node.Status == knowledge.Active {
				p.Analytics = append(p.Analytics, Named{node.ID, node.Name})
			}
		}
		for _, measure := range f.known.Follow(n, knowledge.CounteredBy) {
			p.Mitigations = append(p.Mitigations, Named{f.known.Nodes[measure].ID, f.known.Nodes[measure].Name})
		}
	}
	if r != nil {
		r.aim(&p, t)
	}
	return p
}
