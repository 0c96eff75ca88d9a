package opengraph

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/go-faster/jx"

	"glacis/internal/format/bloodhound"
	"glacis/internal/twin"
)

// end is how an edge finds a node whose id it does not give.
type end struct {
	kind  string
	match []twin.Prop
}

func fingerprint(p twin.Prop) uint64 {
	return xxhash.Sum64String(p.Key + "\x00" + strings.ToUpper(p.Value))
}

// end reads one end of an edge, and returns its node or a stand-in for it.
func (p *payload) end(d *jx.Decoder) (twin.NodeID, error) {
	var e end
	var by string
	var value []byte
	if d.Next() != jx.Object {
		return twin.None, errors.New(`"start" and "end" must be objects, such as {"value": "ID"}`)
	}
	err := bloodhound.Fields(d, func(key []byte) (err error) {
		switch string(key) {
		case "value":
			value, err = bloodhound.Text(d)
			return err
		case "match_by":
			return readText(d, &by)
		case "kind":
			return readText(d, &e.kind)
		case "property_matchers":
			return bloodhound.Items(d, func() error { return e.readMatcher(d) })
		}
		return d.Skip()
	})
	switch by = cmp.Or(strings.ToLower(by), "id"); {
	case err != nil:
		return twin.None, err
	case by != "id" && by != "name" && by != "property":
		return twin.None, fmt.Errorf(`"match_by" is %.40q, but must be id, name or property`, by)
	case by == "property" && len(e.match) == 0:
		return twin.None, errors.New(`an end that matches by property needs "property_matchers"`)
	case by != "property" && strings.TrimSpace(bloodhound.View(value)) == "":
		return twin.None, errors.New(`an end has no "value"`)
	case by == "id":
		return p.byID(bloodhound.View(value), e.kind), nil
	case by == "name":
		e.match = []twin.Prop{{Key: "name", Value: string(value)}}
	}
	// The values may be anything, so only their hash goes into the id.
	sum := xxhash.Sum64String(e.kind)
	for _, m := range e.match {
		sum += fingerprint(m)
	}
	standIn := p.Node(fmt.Sprintf("unmatched-%016x", sum))
	p.standIns[standIn] = e
	return standIn, nil
}

func (p *payload) byID(id, kind string) twin.NodeID {
	n, ok := p.ByID(id)
	if !ok {
		id, _ = bloodhound.NodeID(id)
		n = p.Node(id)
	}
	if kind != "" && p.Nodes[n].Kind == "" {
		p.Nodes[n].Kind = twin.DirectoryKind(kind)
	}
	return n
}

func (e *end) readMatcher(d *jx.Decoder) error {
	var m twin.Prop
	operator := "equals"
	err := bloodhound.Fields(d, func(key []byte) error {
		switch string(key) {
		case "key":
			return readText(d, &m.Key)
		case "value":
			return readText(d, &m.Value)
		case "operator":
			return readText(d, &operator)
		}
		return d.Skip()
	})
	if err != nil || m.Key == "" || m.Value == "" || !strings.EqualFold(operator, "equals") {
		return cmp.Or(err, errors.New(`a property matcher needs a "key", a "value" and the operator "equals"`))
	}
	m.Key = strings.ToLower(m.Key)
	e.match = append(e.match, m)
	return nil
}

// settleEnds joins each stand-in to the one node of this file that fits it, and leaves the rest to the merge.
func (p *payload) settleEnds() {
	for _, list := range p.holders {
		slices.Sort(list)
	}
	lost := 0
	for at := range twin.NodeID(len(p.Nodes)) {
		n := &p.Nodes[at]
		e, isStandIn := p.standIns[at]
		if !isStandIn {
			if _, inDirectory := bloodhound.NodeID(n.ID); !p.listed[at] && !inDirectory {
				p.Foreign.References = append(p.Foreign.References, twin.Reference{Node: at, Match: []twin.Prop{{Key: "objectid", Value: n.ID}}})
			}
			continue
		}
		if found := p.fitting(e); len(found) == 1 {
			n.ID = p.Nodes[found[0]].ID
			continue
		}
		position := func(m twin.Prop) int { return slices.Index(twin.MatchKeys, m.Key) }
		if slices.SortStableFunc(e.match, func(a, b twin.Prop) int { return position(a) - position(b) }); position(e.match[0]) < 0 {
			lost++
			continue
		}
		n.Name = e.match[0].Value
		p.Foreign.References = append(p.Foreign.References, twin.Reference{Node: at, Kind: e.kind, Match: e.match})
	}
	if lost > 0 {
		p.Warnings = append(p.Warnings, fmt.Sprintf("Of the nodes that edges match by property, %d cannot be found or told apart "+
			"in this file, so paths through them are missing. Other files are searched only by %s.", lost, strings.Join(twin.MatchKeys, ", ")))
	}
}

// fitting returns up to two of the file's nodes that fit.
func (p *payload) fitting(e end) (found []twin.NodeID) {
	lists := make([][]twin.NodeID, len(e.match))
	for i, m := range e.match {
		lists[i] = p.holders[fingerprint(m)]
		if n, ok := p.ByID(m.Value); ok && m.Key == "objectid" {
			lists[i] = []twin.NodeID{n}
		}
	}
	for _, n := range slices.MinFunc(lists, func(a, b []twin.NodeID) int { return len(a) - len(b) }) {
		fits := e.kind == "" || slices.ContainsFunc(p.labels[n], func(l string) bool { return strings.EqualFold(l, e.kind) })
		for _, list := range lists {
			_, holds := slices.BinarySearch(list, n)
			fits = fits && holds
		}
		if fits && !slices.Contains(found, n) {
			if found = append(found, n); len(found) == 2 {
				break
			}
		}
	}
	return found
}
