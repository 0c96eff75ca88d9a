package sharphound

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/go-faster/jx"

	"glacis/internal/format/bloodhound"
	"glacis/internal/twin"
)

// self stands for the object being read, whose identifier may come after its edges.
const self twin.NodeID = -2

// decoder turns objects into facts. Reading stops at the first error, which the methods leave in err.
type decoder struct {
	*twin.Facts
	lists accessLists
	sids  sidCache
	d     *jx.Decoder
	err   error

	node      twin.Node // the object being read
	described []twin.NodeID
	// listsMembers is set once a real group has members, which shows that membership was collected for this file.
	listsMembers bool
}

func newDecoder() *decoder {
	c := &decoder{Facts: &twin.Facts{Partial: true}, d: &jx.Decoder{}, sids: sidCache{domains: map[string]*sidDomain{}}}
	c.Word("")
	return c
}

func (c *decoder) readBatch(b *batch) error {
	start := 0
	for i, end := range b.ends {
		c.d.ResetBytes(b.bytes[start:end])
		if c.object(); c.err != nil {
			return fmt.Errorf("object %d of data: %w", b.first+i+1, c.err)
		}
		start = end
	}
	return nil
}

func (c *decoder) fail(err error) {
	if c.err == nil && err != nil {
		c.err = err
	}
}

// fields and items walk an object and an array. A field that the callback does not take is skipped.
func (c *decoder) fields(field func(key []byte) (taken bool)) {
	if next := c.d.Next(); next != jx.Object && next != jx.Null {
		c.fail(fmt.Errorf("a %s stands where an object belongs", next))
		return
	}
	c.fail(bloodhound.Fields(c.d, func(key []byte) error {
		if !field(key) {
			c.fail(c.d.Skip())
		} else if c.err != nil {
			c.err = fmt.Errorf("%s: %w", key, c.err)
		}
		return c.err
	}))
}

func (c *decoder) items(item func()) (n int) {
	if next := c.d.Next(); next != jx.Array && next != jx.Null {
		c.fail(fmt.Errorf("a %s stands where a list belongs", next))
		return 0
	}
	c.fail(bloodhound.Items(c.d, func() error {
		item()
		n++
		return c.err
	}))
	return n
}

func (c *decoder) text() []byte {
	text, err := bloodhound.Text(c.d)
	c.fail(err)
	return text
}

func (c *decoder) truth() bool {
	value, _, err := bloodhound.Truth(c.d)
	c.fail(err)
	return value
}

// refer returns the node with an identifier, noting its kind if that is news, or twin.None if there is no identifier.
func (c *decoder) refer(id, kind []byte) twin.NodeID {
	if len(id) == 0 {
		return twin.None
	}
	known := c.sids.slot(id)
	if *known != 0 {
		return *known - 1
	}
	n, ok := c.ByID(bloodhound.View(id))
	if !ok {
		n = c.Node(strings.ToUpper(bloodhound.View(id)))
	}
	node := &c.Nodes[n]
	if node.Kind == "" && len(kind) > 0 {
		node.Kind = kindNamed(kind)
	}
	if node.Kind != "" { // there is no more to learn from references to it
		*known = n + 1
	}
	return n
}

func kindNamed(name []byte) string {
	for _, kind := range []string{twin.User, twin.Group, twin.Computer, twin.OU, twin.Container, twin.GPO, twin.Domain,
		twin.LocalGroup, twin.CertTemplate, "LocalUser"} {
		if strings.EqualFold(kind, bloodhound.View(name)) {
			return kind
		}
	}
	return ""
}

func (c *decoder) reference() twin.NodeID { return c.refer(c.identity()) }

// identity reads {"ObjectIdentifier": ..., "ObjectType": ...}, or a bare identifier.
func (c *decoder) identity() (id, kind []byte) {
	if c.d.Next() == jx.String {
		return c.text(), nil
	}
	c.fields(func(key []byte) bool {
		switch string(key) {
		case "objectidentifier", "memberid":
			id = c.text()
		case "objecttype", "membertype":
			kind = c.text()
		default:
			return false
		}
		return true
	})
	return id, kind
}

func (c *decoder) add(from, to twin.NodeID, kind string, aspect twin.Aspect) *twin.Edge {
	if from == twin.None || to == twin.None {
		return &twin.Edge{}
	}
	return c.Add(twin.Edge{From: from, To: to, Kind: c.Word(kind), Aspect: aspect})
}

// inbound and outbound read a list of references as edges to, or from, the object.
func (c *decoder) inbound(kind string, aspect twin.Aspect) int {
	return c.items(func() { c.add(c.reference(), self, kind, aspect) })
}

func (c *decoder) outbound(kind string, aspect twin.Aspect) {
	c.items(func() { c.add(self, c.reference(), kind, aspect) })
}

// saw records that an aspect of the object was collected, if the evidence says so.
func (c *decoder) saw(aspect twin.Aspect, evidence bool) {
	if evidence {
		c.node.Seen |= aspect
	}
}

func (c *decoder) object() {
	switch c.d.Next() {
	case jx.Null:
		return
	case jx.String: // an item of deleted.json
		if n := c.refer(c.text(), nil); n != twin.None {
			c.Nodes[n].Flags |= twin.Deleted
		}
		return
	}
	c.node = twin.Node{}
	first := len(c.Edges)
	var id []byte
	var logon session
	c.fields(func(key []byte) bool {
		if string(key) == "objectidentifier" {
			id = c.text()
			return true
		}
		return c.directoryField(key) || c.hostField(key) || c.certificateField(key) || logon.field(c, key)
	})
	n := c.refer(bytes.TrimSpace(id), nil)
	switch {
	case c.err != nil:
	case n == twin.None && logon.user != nil: // an item of sessions.json
		c.Edges = c.Edges[:first]
		logon.add(c, twin.None)
	case n == twin.None:
		c.fail(errors.New("it has no ObjectIdentifier"))
	case c.node.Is(twin.Deleted):
		c.Edges = c.Edges[:first]
		c.Nodes[n].Flags |= twin.Deleted
	default:
		c.describe(n, c.Edges[first:])
	}
}

// describe stores the object that has been read.
func (c *decoder) describe(n twin.NodeID, edges []twin.Edge) {
	for i := range edges {
		e := &edges[i]
		if e.From == self {
			e.From = n
		}
		if e.To == self {
			e.To = n
		}
		if e.Aspect == twin.Members && e.To == n && !isWellKnown(c.Nodes[n].ID) {
			c.listsMembers = true
		}
	}
	c.node.Flags |= twin.Described
	c.saw(twin.Properties|twin.AllowedToAct, c.node.Known&twin.Disabled != 0)
	if c.node.Seen&twin.ACL != 0 { // only then is a false among the top-level flags a real one
		c.node.Known |= twin.ACLProtected
	}
	if c.node.Seen&twin.Properties != 0 {
		c.node.Known |= twin.Unconstrained
	}
	if !c.Nodes[n].Is(twin.Described) {
		c.described = append(c.described, n)
	}
	c.Nodes[n].Absorb(&c.node)
}

// isWellKnown reports whether an id is one like CORP.EXAMPLE-S-1-5-11, for which collectors make up a group.
func isWellKnown(id string) bool {
	return strings.Contains(id, "-S-1-") && !strings.Contains(id, "-S-1-5-32-")
}

// finish gives the objects their kind, and draws the conclusions that depend on it.
func finish(decoders []*decoder, kind string, listsTrusts bool) []*twin.Facts {
	listsMembers := false
	for _, c := range decoders {
		listsMembers = listsMembers || c.listsMembers
	}
	var facts []*twin.Facts
	for _, c := range decoders {
		domains := map[string]string{}
		for _, id := range c.described {
			n := &c.Nodes[id]
			n.Kind = kind
			if kind == twin.Domain && n.Domain == "" {
				n.Domain = strings.ToUpper(n.Name)
			}
			if kind == twin.Group && listsMembers && !isWellKnown(n.ID) {
				n.Seen |= twin.Members
			}
			if kind == twin.OU && n.Seen&twin.Parent != 0 { // links come with containers
				n.Seen |= twin.Links
			}
			if kind == twin.Domain && listsTrusts {
				n.Seen |= twin.Trusts
			}
			if sid, _ := n.Prop("domainsid"); kind != twin.Domain && n.Domain != "" &&
				strings.HasPrefix(sid, "S-1-5-21-") && strings.HasPrefix(n.ID, sid+"-") {
				domains[sid] = n.Domain
			}
			bloodhound.Trim(n)
		}
		for sid, name := range domains { // so that a domain is known even if its own file is missing
			id := c.Node(sid)
			n := &c.Nodes[id]
			n.Kind, n.Name, n.Domain = twin.Domain, name, name
		}
		c.Release()
		facts = append(facts, c.Facts)
	}
	return facts
}
