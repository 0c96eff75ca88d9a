// Package opengraph reads and writes BloodHound's OpenGraph, the format in which other collectors add their own nodes
// and edges to a directory's, and reads the extension schemas that say which of those edges can be followed.
//
// The format allows any property, and collectors fill it with help texts and descriptions. Only names, the directory's
// allow-listed properties and a few flags of edges are kept. Whatever takes other files to settle (an end given by
// name, a schema, a newer collection) is left in twin.Foreign for the merge.
package opengraph

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-faster/jx"
	"github.com/go-json-experiment/json/jsontext"

	"glacis/internal/format"
	"glacis/internal/format/bloodhound"
	"glacis/internal/twin"
)

// Reader reads a payload or an extension schema.
type Reader struct{}

// Name implements format.Reader.
func (Reader) Name() string { return "OpenGraph" }

var (
	opening = regexp.MustCompile(`^\s*\{`)
	marks   = regexp.MustCompile(`(?i)"graph"\s*:\s*\{\s*("nodes"|"edges"|\})|"(relationship|node)_kinds"\s*:\s*\[`)
)

// Recognise implements format.Reader.
func (Reader) Recognise(_ string, head []byte) bool { return opening.Match(head) && marks.Match(head) }

type payload struct {
	*twin.Facts
	stream *jsontext.Decoder

	listed   map[twin.NodeID]bool
	standIns map[twin.NodeID]end
	// holders finds listed nodes by a hash of a property's key and value. It is never stored.
	holders map[uint64][]twin.NodeID
	labels  map[twin.NodeID][]string
}

// Read implements format.Reader.
func (r Reader) Read(f *format.File) ([]*twin.Facts, error) {
	p := &payload{
		Facts: &twin.Facts{Partial: true}, stream: bloodhound.NewStream(f), listed: map[twin.NodeID]bool{},
		standIns: map[twin.NodeID]end{}, holders: map[uint64][]twin.NodeID{}, labels: map[twin.NodeID][]string{},
	}
	p.Foreign.Collector = r.Name()
	if err := p.object("the file", p.topField); err != nil {
		return nil, bloodhound.DescribeSyntax(err)
	}
	if err := bloodhound.AtEnd(p.stream); err != nil {
		return nil, err
	}
	p.Foreign.Anonymous = p.Foreign.Collector == r.Name()
	p.settleEnds()
	p.Release()
	return []*twin.Facts{p.Facts}, nil
}

// open enters an object or array, and reports whether there was one rather than null.
func (p *payload) open(name string, want jsontext.Kind, wanted string) (bool, error) {
	token, err := p.stream.ReadToken()
	if err == nil && token.Kind() != want && token.Kind() != 'n' {
		err = fmt.Errorf("at byte %d: %s must be %s", p.stream.InputOffset(), name, wanted)
	}
	return err == nil && token.Kind() == want, err
}

func (p *payload) object(name string, field func(key string) error) error {
	if there, err := p.open(name, '{', "an object"); !there {
		return err
	}
	for {
		key, err := p.stream.ReadToken()
		if err != nil || key.Kind() == '}' {
			return err
		}
		if err := field(strings.ToLower(key.String())); err != nil {
			return err
		}
	}
}

func (p *payload) list(noun string, record func(*jx.Decoder) error) error {
	if there, err := p.open(noun+"s", '[', "a list"); !there {
		return err
	}
	return bloodhound.Records(p.stream, noun, record)
}

func (p *payload) topField(key string) error {
	switch key {
	case "graph":
		return p.object(key, p.graphField)
	case "metadata":
		return p.object(key, func(key string) error {
			value, err := p.stream.ReadValue()
			if key == "source_kind" {
				p.Foreign.Collector += " " + string(value)
			}
			return err
		})
	case "relationship_kinds":
		return p.list("relationship kind", p.relationshipKind)
	}
	return p.stream.SkipValue()
}

func (p *payload) graphField(key string) error {
	switch key {
	case "nodes":
		return p.list("node", p.node)
	case "edges":
		return p.list("edge", p.edge)
	}
	return p.stream.SkipValue()
}

func readText(d *jx.Decoder, into *string) error {
	text, err := bloodhound.Text(d)
	*into = string(text)
	return err
}

func (p *payload) relationshipKind(d *jx.Decoder) error {
	var name string
	var traversable bool
	err := bloodhound.Fields(d, func(key []byte) (err error) {
		switch string(key) {
		case "name":
			return readText(d, &name)
		case "is_traversable":
			traversable, _, err = bloodhound.Truth(d)
			return err
		}
		return d.Skip()
	})
	if err != nil || name == "" {
		return cmp.Or(err, errors.New(`it has no "name"`))
	}
	if p.Foreign.Traversable == nil {
		p.Foreign.Traversable = map[string]bool{}
	}
	p.Foreign.Traversable[strings.ToLower(name)] = traversable
	return nil
}

func (p *payload) node(d *jx.Decoder) error {
	var id string
	var labels []string
	properties := jx.Raw("null")
	err := bloodhound.Fields(d, func(key []byte) (err error) {
		switch string(key) {
		case "id":
			return readText(d, &id)
		case "kinds":
			labels, err = bloodhound.Strings(d)
		case "properties":
			properties, err = d.Raw()
		default:
			err = d.Skip()
		}
		return err
	})
	if id, _ = bloodhound.NodeID(id); err != nil || id == "" {
		return cmp.Or(err, errors.New(`it has no "id"`))
	}
	var n twin.Node
	if d.ResetBytes(properties); bloodhound.ReadProperties(d, &p.Graph, &n) != nil {
		return errors.New(`its "properties" must be an object`)
	}
	at := p.Node(id)
	d.ResetBytes(properties)
	exact, err := p.otherProperties(d, at, &n)
	if exact != nil {
		exact.Name, exact.Domain = n.Name, n.Domain
		if len(labels) > 0 {
			exact.Kind = labels[0]
		}
		n = *exact
	} else if bloodhound.Label(&n, labels); !p.listed[at] {
		p.Foreign.Declared = append(p.Foreign.Declared, at)
	}
	p.Nodes[at].Absorb(&n)
	p.listed[at], p.labels[at] = true, append(p.labels[at], labels...)
	return err
}

// otherProperties indexes a node's properties for matching, and returns the node as Glacis wrote it, if it did.
func (p *payload) otherProperties(d *jx.Decoder, at twin.NodeID, n *twin.Node) (*twin.Node, error) {
	var exact twin.Node
	ours := false
	err := bloodhound.Fields(d, func(key []byte) error {
		value, err := bloodhound.Text(d)
		if own, isOwn := strings.CutPrefix(bloodhound.View(key), ownPrefix); isOwn && own == stateKey {
			_, err = fmt.Sscan(string(value), &exact.Flags, &exact.Known, &exact.Seen)
			ours = true
		} else if isOwn {
			own, text := p.Word(own), p.Word(bloodhound.View(value))
			exact.Props = append(exact.Props, twin.Prop{Key: p.Words[own], Value: p.Words[text]})
		} else if !ours {
			h := fingerprint(twin.Prop{Key: bloodhound.View(key), Value: bloodhound.View(value)})
			p.holders[h] = append(p.holders[h], at)
			if string(key) == "isenabled" && len(value) > 0 { // MSSQLHound's spelling
				n.Set(twin.Disabled, strings.EqualFold(bloodhound.View(value), "false"))
			}
		}
		return err
	})
	if !ours {
		return nil, err
	}
	return &exact, err
}

func (p *payload) edge(d *jx.Decoder) error {
	var r bloodhound.Relation
	var state, detail string
	from, to := twin.None, twin.None
	err := bloodhound.Fields(d, func(key []byte) (err error) {
		switch string(key) {
		case "kind":
			return readText(d, &r.Kind)
		case "start":
			from, err = p.end(d)
		case "end":
			to, err = p.end(d)
		case "properties":
			err = bloodhound.Fields(d, func(key []byte) error {
				switch string(key) {
				case ownPrefix + stateKey:
					return readText(d, &state)
				case ownPrefix + detailKey:
					return readText(d, &detail)
				}
				return r.ReadProperty(d, key)
			})
		default:
			err = d.Skip()
		}
		return err
	})
	if err != nil || r.Kind == "" || from == twin.None || to == twin.None {
		return cmp.Or(err, errors.New(`it needs "kind", "start" and "end"`))
	}
	if state == "" {
		p.Edges = append(p.Edges, r.Edge(&p.Graph, from, to))
		return nil
	}
	e := twin.Edge{From: from, To: to, Kind: p.Word(r.Kind), Detail: p.Word(detail)}
	err = parseEdgeState(state, &e)
	p.Edges = append(p.Edges, e)
	return err
}
