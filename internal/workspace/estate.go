package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"glacis/internal/alert"
	"glacis/internal/attack"
	"glacis/internal/decoy"
	"glacis/internal/derive/directory"
	"glacis/internal/derive/logic"
	"glacis/internal/derive/mitigation"
	"glacis/internal/derive/network"
	"glacis/internal/format"
	"glacis/internal/indicator"
	"glacis/internal/knowledge"
	"glacis/internal/site"
	"glacis/internal/store"
	"glacis/internal/twin"
)

// SiteFileName is the site file that a workspace's questions use unless another is named.
const SiteFileName = "site.yaml"

// ErrEmpty means that nothing has been imported into the workspace.
var ErrEmpty = store.ErrEmpty

// Options say where things are.
type Options struct {
	Dir       string    // of the workspace
	SiteFile  string    // empty for the workspace's own, if it has one
	Site      string    // that the addresses in the files to read belong to
	Collected time.Time // when the files to read were collected; zero to go by the files
	Rank      Rank
}

// Estate is a twin with its attack graph, ready for questions from any number of goroutines.
type Estate struct {
	twin      *twin.Twin
	site      *site.File
	scenario  *attack.Scenario
	entries   []attack.Entry  // as derived and declared, before their weights are scaled
	targets   []attack.Target // likewise
	shares    map[string]float64
	isTarget  map[twin.NodeID]bool
	directory directory.Result
	tiers     []string
	prices    prices
	warnings  []string
	domains   int
	deployed  []Decoy
	dir       string // of the workspace
	briefing  *briefing
	models    modelFiles
	ranker    *ranker // nil without a model

	catalogue *mitigation.Catalogue
	fixable   func() *attack.Scenario // the scenario with the mitigations' fixes too
	plant     plantModel

	memo       memo
	fixNumbers func() []idNumber
}

// Read analyses files and stores nothing.
func Read(ctx context.Context, files []string, o Options) (*Estate, error) {
	siteFile, err := o.loadSite()
	if err != nil {
		return nil, err
	}
	if o.SiteFile == "" { // the workspace's own may name what these files do not hold
		siteFile = siteFile.Lenient()
	}
	sources, given, skipped, err := o.read(ctx, files, func([]indicator.Indicator) {}, func(*alert.Batch) {})
	if err != nil {
		return nil, err
	}
	if len(sources) == 0 {
		return nil, errors.New(`these files hold only threat knowledge or alerts; add a collection or a scan, or keep them with "glacis import"`)
	}
	for i := range sources {
		sources[i].ID, sources[i].Import = i+1, 1
	}
	t, err := twin.Merge(sources)
	if err != nil {
		return nil, err
	}
	t.Warnings = append(t.Warnings, skipped...)
	e, err := o.derive(ctx, t, siteFile, given)
	if err != nil {
		return nil, err
	}
	models, unread := o.readModels(ctx)
	return e, e.useModels(models, unread, o.Rank)
}

func (o Options) read(ctx context.Context, files []string, watch func([]indicator.Indicator), raise func(*alert.Batch)) ([]twin.Source, []*knowledge.Release, []string, error) {
	var learned []*knowledge.Release
	sources, skipped, err := format.Read(ctx, files, format.Options{Readers: readers, Site: o.Site, Collected: o.Collected, Watch: watch, Alert: raise,
		Learn: func(r *knowledge.Release) { learned = append(learned, r) }})
	now := time.Now().UTC().Truncate(time.Second)
	var distinct []twin.Source
	for _, s := range sources {
		if s.Collected = cmp.Or(s.Collected, now); !holds(distinct, s) {
			distinct = append(distinct, s)
		}
	}
	return distinct, learned, skipped, err
}

// Open analyses what a workspace holds.
func Open(ctx context.Context, o Options) (*Estate, error) {
	siteFile, err := o.loadSite()
	if err != nil {
		return nil, err
	}
	var t *twin.Twin
	var models modelFiles
	go attack.NewTable() // the first call parses the table, which need not wait for the disk
	err = store.View(ctx, o.Dir, func(tx *store.Tx) (err error) {
		if t, err = tx.Twin(); err == nil {
			models, err = modelsIn(tx)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	e, err := o.derive(ctx, t, siteFile, nil)
	if err != nil {
		return nil, err
	}
	return e, e.useModels(models, nil, o.Rank)
}

func (o Options) loadSite() (*site.File, error) {
	if o.SiteFile == "" {
		o.SiteFile = filepath.Join(o.Dir, SiteFileName)
		if _, err := os.Stat(o.SiteFile); errors.Is(err, fs.ErrNotExist) {
			return &site.File{}, nil
		}
	}
	return site.Load(o.SiteFile)
}

// derive builds the attack graph with the workspace's knowledge and that given. Knowledge that cannot be read is no
// reason to withhold the answer, but is said to be missing. Deployed decoys are left out.
func (o Options) derive(ctx context.Context, t *twin.Twin, siteFile *site.File, given []*knowledge.Release) (*Estate, error) {
	deployed := o.deployedDecoys(ctx)
	decoy.Hide(t, thingsOf(deployed))
	known, err := o.brief(ctx, t, given, siteFile)
	if err != nil {
		t.Warnings = append(t.Warnings, "No threat knowledge is used: "+err.Error()+".")
	}
	e, err := derive(t, siteFile, known)
	if err == nil {
		accepted, _ := o.accepted(ctx) // without them, more fixes are proposed and no fewer
		e.deployed, e.dir = deployed, o.Dir
		e.useAccepted(accepted)
	}
	return e, err
}

// derive builds the one attack graph from all that the twin knows.
func derive(t *twin.Twin, siteFile *site.File, known *briefing) (*Estate, error) {
	e := &Estate{twin: t, briefing: known, site: siteFile, isTarget: map[twin.NodeID]bool{}}
	e.fixNumbers = sync.OnceValue(e.numberFixes)
	table, declared, err := siteFile.Table(t)
	if err != nil {
		return nil, err
	}
	var tiers [][]twin.NodeID
	if e.tiers, tiers, err = siteFile.TiersOf(t); err != nil {
		return nil, err
	}
	b := attack.NewBuilder(table, len(t.Nodes))
	net, err := deriveNetwork(b, t, siteFile, known)
	if err != nil {
		return nil, err
	}
	e.directory = directory.Derive(b, t, directory.Options{Reach: net.Reach, Tiers: tiers, Declared: declared})
	models, err := logic.Derive(b, t)
	if err != nil {
		return nil, err
	}
	var all attack.Defaults
	for _, d := range []attack.Defaults{e.directory.Defaults, net.Defaults, models} {
		all.Entries, all.Targets, all.Gaps = append(all.Entries, d.Entries...), append(all.Targets, d.Targets...), append(all.Gaps, d.Gaps...)
	}
	if e.entries, e.targets, err = siteFile.Ends(t, all); err != nil {
		return nil, err
	}
	if e.shares, err = siteFile.SharesOf(e.entries, e.targets); err != nil {
		return nil, err
	}
	g := b.Graph()
	if err := errors.Join(e.mitigate(g), e.readPlant()); err != nil {
		return nil, err
	}
	e.scenario, e.domains = attack.NewScenario(g, e.entries, e.targets, e.shares), len(e.directory.Targets)
	for _, target := range e.targets {
		e.isTarget[target.Node] = true
	}
	e.warnings = slices.Concat([]string{}, all.Gaps, t.Warnings)
	for _, s := range t.Sources {
		e.warnings = append(e.warnings, s.Warnings...)
	}
	return e, errors.Join(e.readPrices(), e.readConstraints())
}

func deriveNetwork(b *attack.Builder, t *twin.Twin, siteFile *site.File, known *briefing) (_ *network.Network, err error) {
	o := network.Options{Knowledge: known.cve}
	if o.Declared, err = siteFile.Segmentation(t); err != nil {
		return nil, err
	}
	if err := siteFile.RuleFiles(func(name, text string) { o.Rules = append(o.Rules, network.RuleFile{Name: name, Text: text}) }); err != nil {
		return nil, err
	}
	if err := siteFile.EachKeptOpen(t, func(from, to func(*twin.Asset) bool, port twin.Port) {
		o.KeepOpen = append(o.KeepOpen, network.Connection{From: from, To: to, Port: port})
	}); err != nil {
		return nil, err
	}
	return network.Derive(b, t, o)
}

// Warnings say what was not collected or not understood, and so where paths may be missing.
func (e *Estate) Warnings() []string { return append([]string{}, e.warnings...) }

// What a question gets unless the user says otherwise, and the largest budget.
const (
	DefaultTop    = 10
	DefaultBudget = 10
	MostBudget    = 1000
)

// Question narrows and sizes an answer. The zero value asks about all entries and targets, for all results.
type Question struct {
	From, To string
	Top      int
	Budget   float64
	Decoys   int  // how many an analysis should place
	Explain  bool // attribute the first predicted path to the model's inputs
	Seed     uint64
}

// scenarioFor returns the entries and targets that a question is about.
func (e *Estate) scenarioFor(q Question) (*attack.Scenario, error) {
	if q.From == "" && q.To == "" {
		return e.scenario, nil
	}
	entries, targets := e.entries, e.targets
	if q.From != "" {
		n, err := e.twin.Find(q.From)
		if err != nil {
			return nil, err
		}
		entries = []attack.Entry{{Node: n, Class: "start"}}
		if i := slices.IndexFunc(e.entries, func(e attack.Entry) bool { return e.Node == n }); i >= 0 {
			entries = e.entries[i : i+1]
		}
	}
	if q.To != "" {
		n, err := e.twin.Find(q.To)
		if err != nil {
			return nil, err
		}
		targets = slices.DeleteFunc(slices.Clone(targets), func(t attack.Target) bool { return t.Node != n })
		if len(targets) == 0 {
			targets = []attack.Target{{Node: n, Group: "goal"}}
			entries = slices.DeleteFunc(slices.Clone(entries), func(e attack.Entry) bool { return e.Node == n && q.From == "" })
		}
	}
	return attack.NewScenario(e.scenario.Graph, entries, targets, e.shares), nil
}
