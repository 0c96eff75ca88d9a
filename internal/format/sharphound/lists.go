package sharphound

import (
	"slices"

	"github.com/go-faster/jx"

	"glacis/internal/twin"
)

// accessLists remembers access lists by their text. They are a third of a collection, and the objects of one container
// mostly have the very same, which is quicker to pass over than to decode.
type accessLists struct {
	edges        map[string][]twin.Edge
	bytes        int
	tries, found int
	inner        jx.Decoder
}

// accessList reads an object's access entries, and reports whether it has any.
func (c *decoder) accessList() bool {
	const trial, room = 2000, 8 << 20
	decode := func() bool { return c.items(func() { c.accessEntry(twin.ACL) }) > 0 }
	l := &c.lists
	if l.tries > trial && 2*l.found < l.tries { // where lists differ, passing over them first only costs
		return decode()
	}
	text, err := c.d.Raw()
	c.fail(err)
	l.tries++
	if edges, ok := l.edges[string(text)]; ok {
		l.found++
		for _, e := range edges {
			c.Add(e)
		}
		return true
	}
	key, outer, first := string(text), c.d, len(c.Edges) // decoding changes the case of the text's keys
	c.d = &l.inner
	c.d.ResetBytes(text)
	listed := decode()
	if c.d = outer; l.edges == nil || l.bytes > room {
		l.edges, l.bytes = map[string][]twin.Edge{}, 0
	}
	if listed {
		l.edges[key], l.bytes = slices.Clone(c.Edges[first:]), l.bytes+len(key)
	}
	return listed
}
