package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"glacis/internal/derive/network"
	"glacis/internal/knowledge"
	"glacis/internal/site"
	"glacis/internal/store"
	"glacis/internal/twin"
)

// briefing is the knowledge that bears on one twin. A nil briefing knows nothing.
type briefing struct {
	graph *knowledge.Graph
	dir   string
	given []*knowledge.Release // read beside the twin's files, and not stored

	mutex   sync.Mutex
	labels  map[string][]Label
	predict predict
	asked   bool // for the predictor
}

// brief reads what the workspace, if there is one, knows of a twin's vulnerabilities and software, and adds to the twin
// the findings that follow from versions.
func (o Options) brief(ctx context.Context, t *twin.Twin, given []*knowledge.Release, siteFile *site.File) (b *briefing, err error) {
	if len(t.Assets) == 0 {
		return nil, nil
	}
	err = viewIfAny(ctx, o.Dir, func(tx *store.Tx) (err error) {
		b, err = o.briefIn(tx, t, given, siteFile)
		return err
	})
	return b, err
}

// viewIfAny is store.View, with a nil transaction where there is no workspace.
func viewIfAny(ctx context.Context, dir string, read func(*store.Tx) error) error {
	if err := store.View(ctx, dir, read); !errors.Is(err, ErrEmpty) {
		return err
	}
	return read(nil)
}

func (o Options) briefIn(tx *store.Tx, t *twin.Twin, given []*knowledge.Release, siteFile *site.File) (*briefing, error) {
	releases := given
	if tx != nil && len(t.Assets) > 0 {
		s, err := selectionFor(tx, t)
		if err != nil {
			return nil, err
		}
		s.Briefs = append(s.Briefs, mitigationIDs(siteFile)...)
		stored, err := tx.Knowledge(s)
		if err != nil {
			return nil, err
		}
		releases = append(stored, given...)
	}
	if len(releases) == 0 {
		return nil, nil
	}
	b := &briefing{graph: knowledge.Build(releases...), dir: o.Dir, given: given, labels: map[string][]Label{}}
	infer(t, b.graph)
	return b, nil
}

// selectionFor selects the CVEs that a twin's findings name, and those of its software.
func selectionFor(tx *store.Tx, t *twin.Twin) (s store.Selection, err error) {
	for _, v := range t.Network.Vulnerabilities {
		s.Briefs = append(s.Briefs, v.CVEs...)
	}
	keys, seen := map[string]bool{}, map[twin.Service]bool{}
	for i := range t.Assets {
		network.Software(&t.Assets[i], func(service twin.Service) {
			if !seen[service] {
				seen[service] = true
				for _, software := range softwareOf(service) {
					keys[software.Key()] = true
				}
			}
		})
	}
	s.IDs, err = tx.Referrers(slices.Collect(maps.Keys(keys))...)
	return s, err
}

// softwareOf returns the readings of a service's product that have a version: the scanner's CPE and its words.
func softwareOf(s twin.Service) []knowledge.Software {
	cpe, words := knowledge.ParseSoftware(s.CPE), knowledge.ParseSoftware(s.Product)
	if words.Version != "" && !words.Precise() { // Nmap's CPE then names just one end of the range
		return nil
	}
	if cpe.Key() == words.Key() && cpe.Version == words.Version {
		cpe = knowledge.Software{}
	}
	return slices.DeleteFunc([]knowledge.Software{cpe, words}, func(s knowledge.Software) bool { return !s.Precise() })
}

func matchesOf(g *knowledge.Graph, s twin.Service) []knowledge.Match {
	var matches []knowledge.Match
	for _, software := range softwareOf(s) {
		matches = append(matches, g.Matches(software)...)
	}
	slices.SortStableFunc(matches, func(a, b knowledge.Match) int { return cmp.Compare(a.CVE, b.CVE) })
	return slices.CompactFunc(matches, func(a, b knowledge.Match) bool { return a.CVE == b.CVE })
}

func infer(t *twin.Twin, g *knowledge.Graph) {
	network.Infer(t, func(s twin.Service) (cves []network.Inference) {
		for _, m := range matchesOf(g, s) {
			cves = append(cves, network.Inference{CVE: g.Nodes[m.CVE].ID, Score: g.Nodes[m.CVE].Score, WindowsOnly: m.WindowsOnly()})
		}
		return cves
	})
}

// cve is network.Options.Knowledge.
func (b *briefing) cve(id string) (c network.CVE) {
	if b == nil {
		return c
	}
	c.EPSS, _ = b.graph.Scores.Of(id)
	if n, ok := b.graph.Find(id); ok {
		c.Vector, c.Exploited = b.graph.Nodes[n].Vector, !b.graph.Nodes[n].Exploited.IsZero()
	}
	return c
}

// Label is a technique of the CVE that a step exploits.
type Label struct {
	ID        string  `json:"id"`
	Name      string  `json:"name,omitempty"`
	Role      string  `json:"role,omitempty"`
	Predicted bool    `json:"predicted"`
	Score     float64 `json:"score,omitempty"`
	Evidence  string  `json:"evidence,omitempty"`
}

// namedInNote is how many techniques a step's note names.
const namedInNote = 3

// label gives an exploit step the techniques of the CVE that its note names. Only the steps that are shown need them,
// so they are looked up now. A step whose knowledge cannot be read keeps the technique of its kind.
func (b *briefing) label(s *Step) {
	if b == nil || !strings.HasSuffix(s.Kind, "Exploit") {
		return
	}
	ids := knowledge.FindIDs(s.Note)
	i := slices.IndexFunc(ids, func(id string) bool { return knowledge.KindOf(id) == knowledge.CVE })
	if i < 0 {
		return
	}
	s.CVE = ids[i]
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if _, ok := b.labels[s.CVE]; !ok {
		b.labels[s.CVE] = nil
		_ = viewIfAny(context.Background(), b.dir, func(tx *store.Tx) (err error) {
			b.labels[s.CVE], err = b.techniques(tx, s.CVE)
			return err
		})
	}
	if s.Techniques = b.labels[s.CVE]; len(s.Techniques) == 0 {
		return
	}
	if first := s.Techniques[0]; first.Role == knowledge.Exploitation.String() {
		s.Technique = first.ID
	}
	var named []string
	for _, l := range s.Techniques[:min(len(s.Techniques), namedInNote)] {
		if named = append(named, l.ID); l.Predicted {
			named[len(named)-1] += fmt.Sprintf(" (%.0f%%)", 100*l.Score)
		}
	}
	s.Note += map[bool]string{false: "; mapped to ", true: "; predicted: "}[s.Techniques[0].Predicted] + strings.Join(named, ", ")
}

func (b *briefing) techniques(tx *store.Tx, cve string) (labels []Label, err error) {
	g := b.graph
	// A first reading finds the techniques, a second the successors of the revoked, and a third the names of these.
	for ids, round := []string{cve}, 0; tx != nil && round < 3; round++ {
		stored, err := tx.Knowledge(store.Selection{IDs: ids, NoScores: true})
		if err != nil {
			return nil, err
		}
		g = knowledge.Build(append(stored, knowledge.Only(b.given, ids)...)...)
		for i := range g.Nodes {
			if g.Nodes[i].Kind == knowledge.Technique {
				ids = append(ids, g.Nodes[i].ID)
			}
		}
	}
	n, ok := g.Find(cve)
	if !ok {
		return nil, nil
	}
	links := slices.DeleteFunc(slices.Clone(g.Out(n)), func(l knowledge.Link) bool { return g.Nodes[l.To].Kind != knowledge.Technique })
	slices.SortStableFunc(links, func(a, b knowledge.Link) int { return cmp.Compare(a.Role-1, b.Role-1) }) // no role wraps round to last
	for _, l := range links {
		if to := &g.Nodes[l.To]; !slices.ContainsFunc(labels, func(old Label) bool { return old.ID == to.ID }) {
			labels = append(labels, Label{ID: to.ID, Name: to.Name, Role: l.Role.String()})
		}
	}
	if len(labels) > 0 || g.Nodes[n].Text == "" {
		return labels, nil
	}
	if !b.asked {
		b.asked = true
		b.predict, err = predictor(tx)
	}
	if b.predict != nil {
		for _, guess := range b.predict([]*knowledge.Node{&g.Nodes[n]})[0].Techniques {
			labels = append(labels, Label{ID: guess.ID, Predicted: true, Score: round(guess.Score), Evidence: guess.Evidence})
		}
	}
	return labels, err
}
