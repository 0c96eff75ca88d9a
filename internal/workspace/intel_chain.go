package workspace

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"glacis/internal/knowledge"
	"glacis/internal/store"
	"glacis/internal/twin"
)

// chainer walks from a subject along the links that lead from a product towards a mitigation, and against them.
// It goes by ids, since a prediction may name what has not been imported.
type chainer struct {
	g        *knowledge.Graph
	twin     *twin.Twin
	subject  Topic
	out, in  map[string][]TopicLink
	warnings []string
}

func (c *chainer) link(l TopicLink) {
	c.out[l.From], c.in[l.To] = append(c.out[l.From], l), append(c.in[l.To], l)
}

func (c *chainer) linkPublished() {
	for t, stated := range c.g.Triples() {
		from := &c.g.Nodes[t.From]
		switch t.Relation {
		case knowledge.BelongsTo, knowledge.ExploitedBy, knowledge.AttackOf, knowledge.MitigatedBy, knowledge.Mentions:
		case knowledge.CorrespondsTo, knowledge.ChildOf, knowledge.Serves:
			if from.Kind == knowledge.Weakness || t.Relation == knowledge.ChildOf && from.Kind != knowledge.Technique {
				continue
			}
		default:
			continue
		}
		var sources knowledge.SourceSet
		var roles []string
		for _, l := range stated {
			if sources |= 1 << l.Source; l.Role != knowledge.NoRole && l.Role != knowledge.ByNVD && !slices.Contains(roles, l.Role.String()) {
				roles = append(roles, l.Role.String())
			}
		}
		c.link(TopicLink{From: from.ID, To: c.g.Nodes[t.To].ID, Relation: t.Relation.String(), Sources: sources.Names(), Note: strings.Join(roles, ", ")})
	}
}

// ourCVEs returns the CVEs of the estate's findings.
func (c *chainer) ourCVEs() map[string]bool {
	ours, found := map[string]bool{}, make([]bool, len(c.twin.Network.Vulnerabilities))
	for i := range c.twin.Assets {
		for _, f := range c.twin.Assets[i].Findings {
			found[f.Vulnerability] = true
		}
	}
	for i, v := range c.twin.Network.Vulnerabilities {
		for j := 0; found[i] && j < len(v.CVEs); j++ {
			ours[v.CVEs[j]] = true
		}
	}
	return ours
}

// linkPredicted fills the gaps of the CVEs that the answer can show: the subject and its own, or else the estate's.
func (c *chainer) linkPredicted(tx *store.Tx) error {
	ids := []string{c.subject.ID}
	for _, l := range c.out[c.subject.ID] {
		ids = append(ids, l.To)
	}
	if kind := c.kind(); kind > knowledge.CVE && kind != knowledge.Report {
		ids = slices.Sorted(maps.Keys(c.ourCVEs()))
	}
	lacks := func(id string, kind knowledge.Kind) bool {
		return !slices.ContainsFunc(c.out[id], func(l TopicLink) bool { return knowledge.KindOf(l.To) == kind })
	}
	var cves []*knowledge.Node
	for _, id := range ids {
		if at, ok := c.g.Find(id); ok && (lacks(id, knowledge.Weakness) || lacks(id, knowledge.Technique)) {
			if n := &c.g.Nodes[at]; n.Kind == knowledge.CVE && n.Text != "" && n.Status != knowledge.Rejected {
				cves = append(cves, n)
			}
		}
	}
	if len(cves) == 0 {
		return nil
	}
	predict, err := predictor(tx)
	if predict == nil {
		return err
	}
	for i, p := range predict(cves) {
		add := func(kind knowledge.Kind, r knowledge.Relation, guesses []Guess) {
			if !lacks(cves[i].ID, kind) {
				return
			}
			for _, g := range guesses {
				c.link(TopicLink{From: cves[i].ID, To: g.ID, Relation: r.String(), Predicted: true, Score: round(g.Score), Evidence: g.Evidence})
			}
		}
		add(knowledge.Weakness, knowledge.BelongsTo, p.Weaknesses)
		add(knowledge.Technique, knowledge.ExploitedBy, p.Techniques)
	}
	return nil
}

func (c *chainer) kind() knowledge.Kind {
	if c.subject.Kind == knowledge.Product.String() {
		return knowledge.Product
	}
	return knowledge.KindOf(c.subject.ID)
}

// reached is a topic with what ranks it.
type reached struct {
	Topic
	// strength is that of its best way to the subject: the product of the scores of its predicted links, and a
	// discount for each link, since the published chain through CWE and CAPEC seldom gives a CVE's real technique.
	strength float64
	origin   int  // the rank of the first topic that leads to it
	ours     bool // a CVE of the estate leads to it
}

const perLink = 0.1

func (c *chainer) chain(top int) *Chain {
	chain := &Chain{Subject: c.subject, Totals: map[string]int{}, HasEstate: len(c.twin.Assets) > 0, Warnings: append([]string{}, c.warnings...),
		CVEs: []Topic{}, Weaknesses: []Topic{}, Patterns: []Topic{}, Techniques: []Topic{}, Mitigations: []Topic{}, Reports: []Topic{}}
	lists := map[knowledge.Kind]*[]Topic{knowledge.CVE: &chain.CVEs, knowledge.Weakness: &chain.Weaknesses, knowledge.Pattern: &chain.Patterns,
		knowledge.Technique: &chain.Techniques, knowledge.Mitigation: &chain.Mitigations, knowledge.Report: &chain.Reports}
	ours, predicted := c.reachedFrom(c.ourCVEs()), map[string]bool{c.subject.ID: false}
	walk := func(forwards bool, kinds ...knowledge.Kind) {
		front := []reached{{Topic: c.subject, strength: 1}}
		for _, kind := range kinds {
			next := c.next(front, kind, forwards, ours)
			for _, r := range next {
				predicted[r.ID] = r.Predicted
			}
			shown := cut(next, top)
			for _, r := range shown {
				*lists[kind] = append(*lists[kind], r.Topic)
			}
			if chain.Totals[kind.String()] += len(next); forwards && kind != knowledge.CVE {
				next = shown // what follows is about what is shown; but no host is to be missed
			}
			front = append(front, next...)
		}
	}
	// Each walk finds nothing of the kinds that lie behind it, except that a technique has its sub-techniques behind it.
	walk(true, knowledge.CVE, knowledge.Weakness, knowledge.Pattern, knowledge.Technique, knowledge.Mitigation)
	walk(false, knowledge.Technique, knowledge.Pattern, knowledge.Weakness, knowledge.CVE, knowledge.Report)
	chain.Related, chain.Affected = c.kin()
	chain.Totals[knowledge.Product.String()], chain.Affected = len(chain.Affected), cut(chain.Affected, top)
	hosts := c.hosts(predicted)
	chain.Totals["Host"], chain.Hosts = len(hosts), cut(hosts, top)
	return chain
}

func cut[T any](items []T, top int) []T {
	if top > 0 && len(items) > top {
		return items[:top]
	}
	return items
}

// reachedFrom adds to a set of ids all that they lead to.
func (c *chainer) reachedFrom(ids map[string]bool) map[string]bool {
	for queue := slices.Collect(maps.Keys(ids)); len(queue) > 0; queue = queue[1:] {
		for _, l := range c.out[queue[0]] {
			if !ids[l.To] {
				ids[l.To], queue = true, append(queue, l.To)
			}
		}
	}
	return ids
}

// next returns the topics of a kind that are one link from the front, the most telling first.
func (c *chainer) next(front []reached, kind knowledge.Kind, forwards bool, ours map[string]bool) []reached {
	var found []reached
	at := map[string]int{}
	slices.SortStableFunc(front, func(a, b reached) int { return cmp.Compare(b.strength, a.strength) })
	for rank, from := range front {
		links := c.in[from.ID]
		if forwards {
			links = c.out[from.ID]
		}
		for _, l := range links {
			id := l.From
			if forwards {
				id = l.To
			}
			// Backwards, a CVE that is only of the same weakness matters if the estate has it: there are thousands.
			roundabout := !forwards && kind == knowledge.CVE && from.ID != c.subject.ID && from.Kind != knowledge.Technique.String()
			if knowledge.KindOf(id) != kind || roundabout && !ours[id] || forwards && l.Relation == knowledge.ChildOf.String() {
				continue
			}
			if _, ok := at[id]; !ok {
				at[id], found = len(found), append(found, reached{Topic: c.topic(id, false), ours: ours[id] && !forwards})
				if found[at[id]].Predicted = true; forwards {
					found[at[id]].origin = rank
				}
			}
			r := &found[at[id]]
			r.Links, r.Predicted = append(r.Links, l), r.Predicted && (l.Predicted || from.Predicted)
			r.strength = max(r.strength, from.strength*perLink*cmp.Or(l.Score, 1))
		}
	}
	slices.SortFunc(found, func(a, b reached) int {
		return cmp.Or(yesFirst(a.ours, b.ours), cmp.Compare(b.strength, a.strength), a.origin-b.origin,
			yesFirst(!a.Exploited.IsZero(), !b.Exploited.IsZero()), yesFirst(a.Usage != "Discouraged", b.Usage != "Discouraged"),
			cmp.Compare(b.EPSS, a.EPSS), cmp.Compare(b.CVSS, a.CVSS), yesFirst(a.exploitation(), b.exploitation()), len(b.Links)-len(a.Links),
			yesFirst(len(c.out[a.ID]) > 0, len(c.out[b.ID]) > 0), len(a.ID)-len(b.ID), strings.Compare(a.ID, b.ID))
	})
	return found
}

func (r *reached) exploitation() bool {
	return slices.ContainsFunc(r.Links, func(l TopicLink) bool { return strings.Contains(l.Note, knowledge.Exploitation.String()) })
}

func yesFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func (c *chainer) kin() (kin []Kin, affected []string) {
	kin = []Kin{}
	n, ok := c.g.Find(c.subject.ID)
	if !ok {
		return kin, nil
	}
	for _, r := range []knowledge.Relation{knowledge.Serves, knowledge.ChildOf, knowledge.ParentOf, knowledge.CanPrecede, knowledge.CanFollow,
		knowledge.PeerOf, knowledge.Requires, knowledge.HasMember, knowledge.Semantic} {
		k := Kin{Relation: r.String()}
		for _, to := range c.g.Follow(n, r) {
			k.IDs = append(k.IDs, c.g.Nodes[to].ID)
		}
		if len(k.IDs) > 0 {
			kin = append(kin, k)
		}
	}
	last := ""
	for _, a := range c.g.Nodes[n].Affected {
		if a.Product != last {
			product, _ := c.g.Find(a.Product)
			affected, last = append(affected, c.g.Nodes[product].Name+": "+a.String()), a.Product
		} else if !strings.HasSuffix(affected[len(affected)-1], " "+a.String()) {
			affected[len(affected)-1] += ", " + a.String()
		}
	}
	return kin, affected
}

// hosts returns the hosts that have any of the CVEs in a map that tells which of them rest on a prediction.
func (c *chainer) hosts(predicted map[string]bool) []ExposedHost {
	hosts := []ExposedHost{}
	for i := range c.twin.Assets {
		a := &c.twin.Assets[i]
		h := ExposedHost{CVEs: []string{}, Inferred: []string{}, Predicted: true}
		for _, f := range a.Findings {
			v := &c.twin.Network.Vulnerabilities[f.Vulnerability]
			for _, id := range v.CVEs {
				guessed, linked := predicted[id]
				if !linked {
					continue
				}
				if h.Predicted = h.Predicted && guessed; v.Inferred {
					h.Inferred = append(h.Inferred, id)
				} else {
					h.CVEs = append(h.CVEs, id)
				}
			}
		}
		if n := &c.twin.Nodes[a.Node]; len(h.CVEs)+len(h.Inferred) > 0 {
			slices.Sort(h.CVEs)
			slices.Sort(h.Inferred)
			h.Node, h.CVEs, h.Inferred = Node{ID: n.ID, Name: n.Label(), Kind: n.Kind, Short: n.ShortName()}, slices.Compact(h.CVEs), slices.Compact(h.Inferred)
			hosts = append(hosts, h)
		}
	}
	slices.SortStableFunc(hosts, func(a, b ExposedHost) int {
		return cmp.Or(yesFirst(!a.Predicted, !b.Predicted), len(b.CVEs)-len(a.CVEs), len(b.Inferred)-len(a.Inferred))
	})
	return hosts
}
