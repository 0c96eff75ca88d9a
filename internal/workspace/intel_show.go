package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"glacis/internal/knowledge"
	"glacis/internal/store"
	"glacis/internal/twin"
)

// Chain is what is known around one CVE, weakness, pattern, technique, mitigation, report or product: forwards to
// techniques and mitigations, and backwards to CVEs and the hosts that have them.
type Chain struct {
	Subject Topic `json:"subject"`
	// Related are the subject's own kin: parents, children, peers, tactics.
	Related     []Kin          `json:"related"`
	Affected    []string       `json:"affected,omitempty"` // a CVE's products and versions
	CVEs        []Topic        `json:"cves"`
	Weaknesses  []Topic        `json:"weaknesses"`
	Patterns    []Topic        `json:"patterns"`
	Techniques  []Topic        `json:"techniques"`
	Mitigations []Topic        `json:"mitigations"`
	Reports     []Topic        `json:"reports"`
	Hosts       []ExposedHost  `json:"hosts"`
	Totals      map[string]int `json:"totals"` // of each list, by the kind of its items, before it was cut
	// HasEstate is set if the workspace has hosts to look among.
	HasEstate bool     `json:"has_estate"`
	Warnings  []string `json:"warnings"`
}

// Topic is a node of the knowledge graph.
type Topic struct {
	ID         string    `json:"id"`
	Kind       string    `json:"kind"`
	Name       string    `json:"name,omitempty"`
	Text       string    `json:"description,omitempty"`
	Status     string    `json:"status,omitempty"`
	Published  time.Time `json:"published,omitzero"`
	CVSS       float64   `json:"cvss,omitempty"`
	Vector     string    `json:"vector,omitempty"`
	Exploited  time.Time `json:"exploited_since,omitzero"`
	Ransomware bool      `json:"ransomware,omitempty"`
	EPSS       float64   `json:"epss,omitempty"`
	Usage      string    `json:"mapping_usage,omitempty"`
	Advice     []string  `json:"advice,omitempty"`
	Sources    []string  `json:"sources"`
	// Links join it to the subject, or to topics nearer the subject. Predicted is set if all ways there rest on a prediction.
	Links     []TopicLink `json:"links,omitempty"`
	Predicted bool        `json:"predicted"`
}

// TopicLink is a published or a predicted link.
type TopicLink struct {
	From      string   `json:"from"`
	To        string   `json:"to"`
	Relation  string   `json:"relation"`
	Sources   []string `json:"sources,omitempty"`
	Note      string   `json:"note,omitempty"` // the technique's role, or the affected versions
	Predicted bool     `json:"predicted"`
	Score     float64  `json:"score,omitempty"`
	Evidence  string   `json:"evidence,omitempty"`
}

// Kin is the nodes that have one relation to a subject.
type Kin struct {
	Relation string   `json:"relation"`
	IDs      []string `json:"ids"`
}

// ExposedHost is a host that has some of a chain's CVEs.
type ExposedHost struct {
	Node
	CVEs     []string `json:"cves"`          // found by a scanner
	Inferred []string `json:"inferred_cves"` // from a version
	// Predicted is set if only predictions link these CVEs to the subject.
	Predicted bool `json:"predicted"`
}

// Show returns the chain around what the words name. Each list is cut to top items, unless that is 0.
func Show(ctx context.Context, words string, top int, o Options) (*Chain, error) {
	var c *chainer
	err := o.withKnowledge(ctx, func(tx *store.Tx) (err error) {
		c, err = newChainer(tx, words)
		return err
	})
	if err != nil {
		return nil, err
	}
	return c.chain(top), nil
}

func newChainer(tx *store.Tx, words string) (*chainer, error) {
	c := &chainer{out: map[string][]TopicLink{}, in: map[string][]TopicLink{}}
	id, isID := knowledge.ParseID(words)
	if strings.HasPrefix(strings.ToLower(words), knowledge.ReportPrefix) {
		id, isID = knowledge.ReportID(words), true
	}
	software := knowledge.ParseSoftware(words)
	t, err := tx.Twin()
	if errors.Is(err, ErrEmpty) {
		t = &twin.Twin{}
	} else if err != nil {
		return nil, err
	}
	keys := []string{id}
	if !isID {
		keys = nil
		for _, s := range software.Readings() {
			keys = append(keys, s.Key())
		}
	}
	if c.g, err = around(tx, t, keys); err != nil {
		return nil, err
	}
	infer(t, c.g)
	c.twin = t
	if isID {
		err = c.aboutID(id)
	} else {
		err = c.aboutSoftware(software)
	}
	if err != nil {
		return nil, err
	}
	c.linkPublished()
	return c, c.linkPredicted(tx)
}

// around builds the graph of the catalogues, the estate's CVEs, and the CVEs that one id or a product's keys lead to.
func around(tx *store.Tx, t *twin.Twin, keys []string) (*knowledge.Graph, error) {
	releases, err := tx.Knowledge(store.Selection{Catalogues: true, NoScores: true})
	if err != nil {
		return nil, err
	}
	g, id := knowledge.Build(releases...), keys[0]
	if n, ok := g.Find(id); ok {
		family := []knowledge.NodeID{g.Current(n)}
		for _, r := range []knowledge.Relation{knowledge.Serves, knowledge.MitigatedBy, knowledge.ChildOf, knowledge.RevokedBy} {
			for _, member := range slices.Clone(family) {
				if r != knowledge.ChildOf || g.Nodes[member].Kind == knowledge.Technique {
					family = append(family, g.Back(member, r)...)
				}
			}
		}
		for _, member := range append(family, g.Follow(n, knowledge.Mentions)...) {
			keys = append(keys, g.Nodes[member].ID)
		}
	}
	s, err := selectionFor(tx, t)
	if err != nil {
		return nil, err
	}
	var cves []string
	if !strings.HasPrefix(id, knowledge.ReportPrefix) {
		cves, err = tx.Referrers(keys...)
	}
	more, failure := tx.Knowledge(store.Selection{IDs: slices.Concat(s.IDs, s.Briefs, cves, keys)})
	return knowledge.Build(append(releases, more...)...), errors.Join(err, failure)
}

func (c *chainer) aboutID(id string) error {
	n, ok := c.g.Find(id)
	if _, scored := c.g.Scores.Of(id); !ok && !scored {
		return fmt.Errorf(`the workspace's knowledge has nothing on %s; "glacis intel status" shows what it holds`, id)
	}
	if ok && c.g.Current(n) != n {
		successor := c.g.Nodes[c.g.Current(n)].ID
		c.warn("%s was revoked. This is its successor, %s.", id, successor)
		id = successor
	}
	if c.subject = c.topic(id, true); len(c.subject.Sources) == 0 {
		c.warn("No record of %s itself has been imported, so its description and some links are missing.", id)
	}
	return nil
}

func (c *chainer) aboutSoftware(s knowledge.Software) error {
	var names []string
	var matches []knowledge.Match
	for _, reading := range s.Readings() {
		for _, n := range c.g.Products(reading) {
			names = append(names, c.g.Nodes[n].ID)
		}
		matches = append(matches, c.g.Matches(reading)...)
	}
	if len(names) == 0 {
		return fmt.Errorf(`%q is not the id of a CVE, CWE, CAPEC or technique, and no imported CVE names such a product; `+
			`try the vendor and product as NVD spells them, such as "apache http server 2.4.29"`, s.Name)
	}
	c.subject = Topic{ID: strings.TrimSpace(s.Name + " " + s.Version), Kind: knowledge.Product.String(), Sources: []string{},
		Text: "Taken as " + strings.Join(names, ", ") + "."}
	listed := map[knowledge.NodeID]bool{}
	for _, m := range matches {
		if listed[m.CVE] {
			continue
		}
		listed[m.CVE] = true
		cve := &c.g.Nodes[m.CVE]
		c.link(TopicLink{From: c.subject.ID, To: cve.ID, Relation: "AffectedBy", Sources: []string{cve.Source.String()}, Note: m.String()})
	}
	if s.Version == "" {
		return nil
	}
	unversioned := slices.DeleteFunc(c.g.Matches(knowledge.Software{Name: s.Name}), func(m knowledge.Match) bool { return !m.Unversioned() || listed[m.CVE] })
	if len(unversioned) > 0 {
		c.warn("Left out, as they name the product but no version: %d of its CVEs, such as %s.", len(unversioned), c.g.Nodes[unversioned[0].CVE].ID)
	}
	if len(c.out[c.subject.ID]) == 0 {
		c.warn("No imported CVE names this version. That does not make it safe: the knowledge may be partial or old.")
	}
	return nil
}

func (c *chainer) warn(format string, a ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, a...))
}

func (c *chainer) topic(id string, whole bool) Topic {
	t := Topic{ID: id, Kind: knowledge.KindOf(id).String(), Sources: []string{}}
	t.EPSS, _ = c.g.Scores.Of(id)
	if at, ok := c.g.Find(id); ok {
		n := &c.g.Nodes[at]
		t.Name, t.Status, t.Published, t.Usage, t.Sources = n.Name, string(n.Status), n.Published, n.Usage, n.Sources.Names()
		t.CVSS, t.Vector, t.Exploited, t.Ransomware = n.Score, n.Vector, n.Exploited, n.Ransom
		if whole || n.Kind == knowledge.CVE {
			t.Text, t.Advice = n.Text, n.Advice
		}
	}
	return t
}
