package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"glacis/internal/format/neo4j"
	"glacis/internal/knowledge"
	"glacis/internal/store"
	"glacis/internal/twin"
)

// Neo4jExport is the twin and the knowledge as one graph, ready to be written.
type Neo4jExport struct {
	Nodes         int `json:"nodes"`
	Relationships int `json:"relationships"`
	// Files writes each file, by its name.
	Files map[string]func(io.Writer) error `json:"-"`
}

// propertyGraph numbers the twin's nodes first, then the knowledge's, then those that join the two.
type propertyGraph struct {
	t     *twin.Twin
	g     *knowledge.Graph
	nodes []neo4j.Node
	edges []neo4j.Edge
	keys  map[string]int // of the joining nodes
}

// ExportNeo4j exports the workspace. It has a Software node for each version that a scan has seen, and for those named.
func ExportNeo4j(ctx context.Context, software []string, o Options) (*Neo4jExport, error) {
	p := &propertyGraph{keys: map[string]int{}}
	err := store.View(ctx, o.Dir, func(tx *store.Tx) error {
		releases, err := tx.Knowledge(store.Selection{All: true})
		if err != nil {
			return err
		}
		p.g = knowledge.Build(releases...)
		if p.t, err = tx.Twin(); errors.Is(err, ErrEmpty) && len(releases) > 0 {
			p.t, err = &twin.Twin{}, nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	p.join()
	for _, words := range software {
		if len(softwareOf(twin.Service{Product: words})) == 0 {
			return nil, fmt.Errorf(`%q is not a product and its version, such as "Apache 2.4.29"`, words)
		}
		p.software(twin.Service{Product: words})
	}
	graph := neo4j.Graph{Nodes: p.eachNode, Edges: p.eachEdge}
	export := &Neo4jExport{Nodes: len(p.t.Nodes) + len(p.g.Nodes) + len(p.nodes), Files: map[string]func(io.Writer) error{
		"nodes.csv": graph.WriteNodes, "relationships.csv": graph.WriteRelationships, "graph.cypher": graph.WriteCypher}}
	for range graph.Edges {
		export.Relationships++
	}
	return export, nil
}

// add returns the key of a joining node, and whether it is new.
func (p *propertyGraph) add(label, id string, props neo4j.Props) (key int, added bool) {
	if key, ok := p.keys[label+strings.ToLower(id)]; ok {
		return key, false
	}
	key, props["id"] = len(p.t.Nodes)+len(p.g.Nodes)+len(p.nodes), id
	p.keys[label+strings.ToLower(id)], p.nodes = key, append(p.nodes, neo4j.Node{Labels: []string{label}, Props: props})
	return key, true
}

func (p *propertyGraph) key(n knowledge.NodeID) int { return len(p.t.Nodes) + int(n) }

func (p *propertyGraph) join() {
	for i := range p.t.Assets {
		a := &p.t.Assets[i]
		for _, s := range a.Services {
			if s.Product != "" {
				p.edges = append(p.edges, neo4j.Edge{From: int(a.Node), To: p.software(s), Type: "Runs", Props: neo4j.Props{"port": s.Port.String()}})
			}
		}
		for _, f := range a.Findings {
			v, props := &p.t.Network.Vulnerabilities[f.Vulnerability], neo4j.Props{}
			if f.Port != (twin.Port{}) {
				props["port"] = f.Port.String()
			}
			key, added := p.add("Finding", v.Check+" "+v.Title, neo4j.Props{"name": v.Title, "cvss": v.Score, "vector": v.Vector})
			p.edges = append(p.edges, neo4j.Edge{From: int(a.Node), To: key, Type: "HasFinding", Props: props})
			for j := 0; added && j < len(v.CVEs); j++ {
				p.edges = append(p.edges, neo4j.Edge{From: key, To: p.cve(v.CVEs[j]), Type: "AffectedBy"})
			}
		}
	}
}

func (p *propertyGraph) cve(id string) int {
	if n, ok := p.g.Find(id); ok {
		return p.key(n)
	}
	epss, _ := p.g.Scores.Of(id)
	key, _ := p.add(knowledge.CVE.String(), id, neo4j.Props{"epss": epss})
	return key
}

// software returns the node of a version. Its name lacks the word that Nmap adds for the protocol: "Apache httpd" is Apache.
func (p *propertyGraph) software(s twin.Service) int {
	named := knowledge.ParseSoftware(s.Product)
	name := named.Name
	if at := strings.LastIndexByte(name, ' '); at > 0 && slices.Contains([]string{"httpd", "smtpd", "ftpd", "sshd", "imapd", "pop3d", "smbd"}, name[at+1:]) {
		name = name[:at]
	}
	key, added := p.add("Software", strings.TrimSpace(name+" "+named.Version), neo4j.Props{"name": name, "version": named.Version})
	if added {
		for _, m := range matchesOf(p.g, s) {
			p.edges = append(p.edges, neo4j.Edge{From: key, To: p.key(m.CVE), Type: "AffectedBy", Props: neo4j.Props{"inferred": true, "versions": m.String()}})
		}
	}
	return key
}

func day(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.DateOnly)
}

func (p *propertyGraph) eachNode(yield func(neo4j.Node) bool) {
	assets := make(map[twin.NodeID]*twin.Asset, len(p.t.Assets))
	for i := range p.t.Assets {
		assets[p.t.Assets[i].Node] = &p.t.Assets[i]
	}
	for i := range p.t.Nodes {
		n := &p.t.Nodes[i]
		props := neo4j.Props{"id": n.ID, "name": n.Label(), "domain": n.Domain, "disabled": n.Is(twin.Disabled), "stale": n.Is(twin.Stale), "deleted": n.Is(twin.Deleted)}
		if a := assets[twin.NodeID(i)]; a != nil {
			var addresses []string
			for _, f := range a.Interfaces {
				if f.Address.IsValid() {
					addresses = append(addresses, f.Address.String())
				}
			}
			props["addresses"], props["site"], props["zone"], props["os"] = strings.Join(addresses, " "), a.Site, a.Zone, a.OS
		}
		if !yield(neo4j.Node{Labels: []string{"Twin", cmp.Or(n.Kind, twin.Unknown)}, Props: props}) {
			return
		}
	}
	for i := range p.g.Nodes {
		n := &p.g.Nodes[i]
		epss, _ := p.g.Scores.Of(n.ID)
		if !yield(neo4j.Node{Labels: []string{n.Kind.String()}, Props: neo4j.Props{"id": n.ID, "name": n.Name, "description": n.Text, "status": string(n.Status),
			"published": day(n.Published), "cvss": n.Score, "vector": n.Vector, "epss": epss, "exploitedSince": day(n.Exploited), "usage": n.Usage}}) {
			return
		}
	}
	slices.Values(p.nodes)(yield)
}

func (p *propertyGraph) eachEdge(yield func(neo4j.Edge) bool) {
	for i := range p.t.Edges {
		e := &p.t.Edges[i]
		if !yield(neo4j.Edge{From: int(e.From), To: int(e.To), Type: p.t.Words[e.Kind], Props: neo4j.Props{"stale": e.Is(twin.StaleEdge)}}) {
			return
		}
	}
	for t, links := range p.g.Triples() {
		var sources knowledge.SourceSet
		var roles, versions []string
		for _, l := range links {
			if sources |= 1 << l.Source; l.Role != knowledge.NoRole && !slices.Contains(roles, l.Role.String()) {
				roles = append(roles, l.Role.String())
			}
		}
		for i := 0; t.Relation == knowledge.Affects && i < len(p.g.Nodes[t.From].Affected); i++ {
			if a := p.g.Nodes[t.From].Affected[i]; a.Product == p.g.Nodes[t.To].ID {
				versions = append(versions, a.String())
			}
		}
		props := neo4j.Props{"sources": strings.Join(sources.Names(), ", "), "role": strings.Join(roles, ", "), "versions": strings.Join(slices.Compact(versions), ", ")}
		if !yield(neo4j.Edge{From: p.key(t.From), To: p.key(t.To), Type: t.Relation.String(), Props: props}) {
			return
		}
		if back, ok := t.Inverse(); ok && !yield(neo4j.Edge{From: p.key(back.From), To: p.key(back.To), Type: back.Relation.String(), Props: props}) {
			return
		}
	}
	slices.Values(p.edges)(yield)
}
