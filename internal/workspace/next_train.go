package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"glacis/internal/format/intel"
	"glacis/internal/knowledge"
	"glacis/internal/model/next"
	"glacis/internal/nn/metric"
	"glacis/internal/store"
)

// NextTraining says how to train or evaluate the model of the next technique.
type NextTraining struct {
	Decoder string
	Seed    uint64
	Tasks   []string // to evaluate; empty for all
	Flows   []string // files whose flows alone are to be predicted
}

// The choices of a NextTraining.
var (
	NextDecoders = next.Decoders
	NextTasks    = next.Tasks
)

const unmeasuredICS = "Accuracy is measured on Enterprise techniques. For ICS it is unknown, since public flows have next to no ICS sequences."

var attackDomains = map[knowledge.Source]string{knowledge.AttackEnterprise: next.Enterprise, knowledge.AttackICS: next.ICS}

// nextCorpus returns what the workspace and some files can teach, and the ids of the files' flows.
func (o Options) nextCorpus(ctx context.Context, files []string) (c *next.Corpus, flows []string, err error) {
	var releases, given []*knowledge.Release
	if len(files) > 0 {
		if given, err = intel.Read(ctx, files...); err != nil {
			return nil, nil, err
		}
	}
	for _, r := range given {
		for i := 0; r.Source == knowledge.AttackFlows && i < len(r.Entries); i++ {
			flows = append(flows, r.Entries[i].ID)
		}
	}
	if len(files) > 0 && len(flows) == 0 {
		return nil, nil, errors.New("these files hold no Attack Flow")
	}
	if err := o.withKnowledge(ctx, func(tx *store.Tx) (err error) {
		releases, err = tx.Knowledge(store.Selection{Catalogues: true, NoScores: true})
		return err
	}); err != nil {
		return nil, nil, err
	}
	versions := map[string]string{}
	for _, r := range releases {
		if domain, ok := attackDomains[r.Source]; ok {
			if versions[domain] = r.Version; r.Incomplete() {
				return nil, nil, fmt.Errorf("the workspace holds %s without its groups and assets; import it again", r.Source)
			}
		}
	}
	c, err = next.NewCorpus(knowledge.Build(append(releases, given...)...), versions)
	return c, flows, err
}

// TrainNext learns the next technique from the workspace's knowledge, and keeps the model there. It returns the model's
// file too.
func TrainNext(ctx context.Context, o Options, t NextTraining, progress Progress) (*Evaluation, []byte, error) {
	c, _, err := o.nextCorpus(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	if len(c.Versions) < len(attackDomains) { // the built-in model knows both, so this one would know less
		return nil, nil, errors.New(`the model needs both ATT&CK Enterprise and ATT&CK for ICS; run "glacis intel update", or import the missing bundle`)
	}
	m, table, err := next.Train(ctx, c, next.Options{Decoder: t.Decoder, Seed: t.Seed, Progress: progress})
	if err != nil {
		return nil, nil, err
	}
	file, err := m.Encode()
	if err != nil {
		return nil, nil, err
	}
	return &Evaluation{Model: next.Name, Data: c.Describe(), Tables: []metric.Table{table}, Warnings: []string{},
			Conclusions: []string{fmt.Sprintf(`The model is kept in the workspace. "glacis next" uses its method %s, which did best; --method picks the other.`, m.Best), unmeasuredICS}},
		file, store.Update(ctx, o.Dir, func(tx *store.Tx) error { return tx.SetModel(next.Name, file) })
}

// EvalNext scores the methods of predicting techniques on the workspace's knowledge, and keeps nothing.
func EvalNext(ctx context.Context, o Options, t NextTraining, progress Progress) (*Evaluation, error) {
	c, flows, err := o.nextCorpus(ctx, t.Flows)
	if err != nil {
		return nil, err
	}
	if len(t.Tasks) == 0 {
		t.Tasks = NextTasks
	}
	e := &Evaluation{Model: next.Name, Data: c.Describe(), Warnings: []string{}, Conclusions: []string{unmeasuredICS}}
	if e.Tables, err = next.Evaluate(ctx, c, t.Tasks, flows, next.Options{Decoder: t.Decoder, Seed: t.Seed, Progress: progress}); len(e.Tables) < len(t.Tasks) {
		e.Warnings = append(e.Warnings, "Hidden techniques are not scored, for lack of reports. Import the Technique Inference Engine's.")
	}
	return e, err
}

// nextModel returns the workspace's model of the next technique, or else the built-in one.
func (o Options) nextModel(ctx context.Context) (m *next.Model, builtin bool, err error) {
	var file []byte
	if err = viewIfAny(ctx, o.Dir, func(tx *store.Tx) (err error) {
		if tx != nil {
			file, err = tx.Model(next.Name)
		}
		return err
	}); err != nil {
		return nil, false, err
	}
	if file == nil {
		return next.Builtin(), true, nil
	}
	if m, err = next.Decode(file); err != nil {
		err = fmt.Errorf(`%w with "glacis train next"`, err)
	}
	return m, false, err
}

// Advice says which models are worth training again.
func (o Options) Advice(ctx context.Context) []string {
	if text := o.retrainNext(ctx); text != "" {
		return []string{text}
	}
	return nil
}

// retrainNext says what the workspace holds that the model of the next technique has not learned from, or returns "".
func (o Options) retrainNext(ctx context.Context) string {
	var holdings []store.Holding
	var flows []string
	_ = store.View(ctx, o.Dir, func(tx *store.Tx) (err error) { // whatever cannot be read is reported where it is needed
		if holdings, err = tx.Holdings(); err == nil && len(holdings) > 0 {
			flows, err = tx.IDs(knowledge.AttackFlows)
		}
		return err
	})
	if !slices.ContainsFunc(holdings, func(h store.Holding) bool { return h.Source.IsAttack() || h.Source >= knowledge.AttackFlows }) {
		return ""
	}
	m, _, err := o.nextModel(ctx)
	if err != nil {
		return "The model of the next technique cannot be used: " + err.Error() + "."
	}
	var news []string
	if n := m.Unmet(flows); n > 0 {
		news = append(news, fmt.Sprintf("%d of the flows", n))
	}
	reports := 0
	for _, h := range holdings {
		if domain, ok := attackDomains[h.Source]; ok && knowledge.CompareVersions(h.Version, m.Versions[domain]) > 0 {
			news = append(news, fmt.Sprintf("%s %s", h.Source, h.Version))
		} else if h.Source == knowledge.TechniqueSets || h.Source == knowledge.Reports {
			reports += h.Entries
		}
	}
	if reports > m.Reports+m.Reports/10 {
		news = append(news, fmt.Sprintf("%d of the reports", reports-m.Reports))
	}
	if len(news) == 0 {
		return ""
	}
	return fmt.Sprintf(`The model of the next technique has not learned from %s. Run "glacis train next".`, strings.Join(news, " or "))
}
