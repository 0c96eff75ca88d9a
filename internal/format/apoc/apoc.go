// Package apoc reads a BloodHound database that was dumped from Neo4j by apoc.export.json: one node or relationship
// a line, or the same records in one array. Relationships name their ends by Neo4j's own ids, which mean nothing
// outside the file, so nodes get their lasting ids only when the whole file has been read.
package apoc

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-faster/jx"

	"glacis/internal/format"
	"glacis/internal/format/bloodhound"
	"glacis/internal/twin"
)

// Reader reads one dump.
type Reader struct{}

// Name implements format.Reader.
func (Reader) Name() string { return "Neo4j APOC" }

var (
	opening    = regexp.MustCompile(`(?i)^\s*\[?\s*\{\s*"(type|id|labels?|properties|start|end)"`)
	recordType = regexp.MustCompile(`(?i)"type"\s*:\s*"(node|relationship)"`)
)

// Recognise implements format.Reader.
func (Reader) Recognise(_ string, head []byte) bool {
	return opening.Match(head) && recordType.Match(head)
}

// dump is a graph whose nodes still have Neo4j's ids.
type dump struct {
	twin.Facts
	lasting   map[twin.NodeID]string
	relations []relation
}

type relation struct {
	bloodhound.Relation
	from, to twin.NodeID
}

// Read implements format.Reader.
func (r Reader) Read(f *format.File) ([]*twin.Facts, error) {
	g, stream := &dump{lasting: map[twin.NodeID]string{}}, bloodhound.NewStream(f)
	g.Foreign.Collector = r.Name()
	if stream.PeekKind() == '[' {
		if _, err := stream.ReadToken(); err != nil {
			return nil, err
		}
	}
	if err := bloodhound.Records(stream, "record", g.record); err != nil {
		return nil, bloodhound.DescribeSyntax(err)
	}
	if err := bloodhound.AtEnd(stream); err != nil {
		return nil, err
	}
	for n := range twin.NodeID(len(g.Nodes)) {
		id, listed := g.lasting[n]
		if !listed {
			return nil, fmt.Errorf("a relationship ends at node %.40q, which is not in the file; export the nodes too", g.Nodes[n].ID)
		}
		g.Nodes[n].ID = id
		g.Foreign.Declared = append(g.Foreign.Declared, n)
	}
	for _, r := range g.relations {
		e := r.Edge(&g.Graph, r.from, r.to)
		g.Edges = append(g.Edges, e)
		// A dump does not say what was collected, but an edge shows that its sort was.
		g.Nodes[e.Owner()].Seen |= e.Aspect &^ twin.OtherInbound
	}
	g.Release()
	return []*twin.Facts{new(g.Facts)}, nil
}

// fields are the parts of a record, or of a relationship's end.
type fields struct {
	sort, id, label        string
	labels                 []string
	properties, start, end jx.Raw
}

func readFields(d *jx.Decoder) (f fields, err error) {
	texts := map[string]*string{"type": &f.sort, "id": &f.id, "label": &f.label}
	objects := map[string]*jx.Raw{"properties": &f.properties, "start": &f.start, "end": &f.end}
	err = bloodhound.Fields(d, func(key []byte) (err error) {
		if into := texts[string(key)]; into != nil {
			text, err := bloodhound.Text(d)
			*into = string(text)
			return err
		}
		if into := objects[string(key)]; into != nil && d.Next() == jx.Object {
			*into, err = d.Raw()
			return err
		}
		if string(key) == "labels" {
			f.labels, err = bloodhound.Strings(d)
			return err
		}
		return d.Skip()
	})
	return f, err
}

func (g *dump) record(d *jx.Decoder) error {
	f, err := readFields(d)
	switch f.sort = strings.ToLower(strings.TrimSpace(f.sort)); {
	case err != nil:
		return err
	case f.sort == "node":
		_, err := g.node(f, true)
		return err
	case f.sort != "relationship":
		return errors.New(`its "type" is neither "node" nor "relationship"`)
	case f.label == "" || f.start == nil || f.end == nil:
		return errors.New(`a relationship needs "label", "start" and "end"`)
	}
	kind := g.Word(f.label)
	r := relation{Relation: bloodhound.Relation{Kind: g.Words[kind]}}
	if r.from, err = g.end(f.start); err != nil {
		return err
	}
	if r.to, err = g.end(f.end); err != nil {
		return err
	}
	if f.properties != nil {
		d.ResetBytes(f.properties)
		err = bloodhound.Fields(d, func(key []byte) error { return r.ReadProperty(d, key) })
	}
	g.relations = append(g.relations, r)
	return err
}

// end reads a relationship's end, which some versions of APOC write out in full.
func (g *dump) end(raw jx.Raw) (twin.NodeID, error) {
	f, err := readFields(jx.DecodeBytes(raw))
	if err != nil {
		return twin.None, err
	}
	return g.node(f, f.properties != nil)
}

func (g *dump) node(f fields, whole bool) (twin.NodeID, error) {
	if f.id == "" {
		return twin.None, errors.New(`a node has no "id"`)
	}
	id := g.Node(f.id)
	if _, done := g.lasting[id]; done || !whole {
		return id, nil
	}
	n, objectID := &g.Nodes[id], ""
	if f.properties != nil {
		d := jx.DecodeBytes(f.properties)
		err := bloodhound.Fields(d, func(key []byte) error {
			if string(key) != "objectid" {
				return d.Skip()
			}
			text, err := bloodhound.Text(d)
			objectID, _ = bloodhound.NodeID(string(text))
			return err
		})
		if err := cmp.Or(err, bloodhound.ReadProperties(jx.DecodeBytes(f.properties), &g.Graph, n)); err != nil {
			return twin.None, err
		}
	}
	bloodhound.Label(n, f.labels)
	n.Flags |= twin.Described
	g.lasting[id] = cmp.Or(objectID, n.Name, "neo4j-"+f.id)
	return id, nil
}
