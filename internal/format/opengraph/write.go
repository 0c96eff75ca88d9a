package opengraph

import (
	"bufio"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"glacis/internal/format/bloodhound"
	"glacis/internal/twin"
)

// Beside BloodHound's properties, an export holds what the twin knows in the twin's own form, under a prefix. That is
// how what was collected, and what merely was not seen, survive the trip.
const (
	ownPrefix = "glacis_"
	stateKey  = "state" // of a node its flags, known flags and seen aspects; of an edge its aspect and flags
	detailKey = "detail"
)

// Write writes the twin's nodes and edges as one payload, a record a line. It leaves out the nodes that keep refuses,
// which must have no edges.
func Write(to io.Writer, t *twin.Twin, keep func(twin.NodeID) bool) error {
	out, flags := bufio.NewWriterSize(to, 1<<18), slices.Sorted(maps.Keys(bloodhound.Flags))
	var e jx.Encoder
	var separator string
	put := func(fields func(*jx.Encoder)) {
		e.Reset()
		e.Obj(fields)
		out.WriteString(separator) //nolint:errcheck // an error sticks, and Flush returns it
		out.Write(e.Bytes())       //nolint:errcheck // as above
		separator = ",\n"
	}
	separator = `{"graph":{"nodes":[` + "\n"
	for i := range t.Nodes {
		if keep(twin.NodeID(i)) {
			put(func(e *jx.Encoder) { writeNode(e, &t.Nodes[i], flags) })
		}
	}
	separator = strings.TrimSuffix(separator, ",\n") + "\n" + `],"edges":[` + "\n"
	age := t.LogonAges()
	for i := range t.Edges {
		edge := &t.Edges[i]
		detail := t.Words[edge.Detail]
		if edge.Aspect == twin.Logons && age(edge) > 0 { // the export is one source, with one date
			detail = strconv.Itoa(age(edge))
		}
		put(func(e *jx.Encoder) { writeEdge(e, t, edge, detail) })
	}
	_, err := out.WriteString(strings.TrimSuffix(separator, ",\n") + "\n]}}\n")
	return errors.Join(err, out.Flush())
}

func writeText(e *jx.Encoder, key, value string) {
	e.FieldStart(key)
	e.Str(strings.ToValidUTF8(value, "\uFFFD"))
}

func writeTruth(e *jx.Encoder, key string, value bool) {
	e.FieldStart(key)
	e.Bool(value)
}

func writeState(e *jx.Encoder, numbers ...uint32) {
	e.FieldStart(ownPrefix + stateKey)
	e.Arr(func(e *jx.Encoder) {
		for _, n := range numbers {
			e.UInt32(n)
		}
	})
}

func writeNode(e *jx.Encoder, n *twin.Node, flags []string) {
	writeText(e, "id", n.ID)
	e.FieldStart("kinds")
	e.Arr(func(e *jx.Encoder) {
		if e.Str(n.Kind); twin.DirectoryKind(n.Kind) != "" {
			e.Str(twin.Unknown)
		}
	})
	e.FieldStart("properties")
	e.Obj(func(e *jx.Encoder) {
		writeState(e, uint32(n.Flags), uint32(n.Known), uint32(n.Seen))
		if n.Name != "" {
			writeText(e, "name", n.Name)
		}
		if n.Domain != "" {
			writeText(e, "domain", n.Domain)
		}
		if n.Known&twin.Disabled != 0 {
			writeTruth(e, "enabled", !n.Is(twin.Disabled))
		}
		for _, key := range flags {
			// The twin does not know which of the two sorts a managed account is.
			if flag := bloodhound.Flags[key]; n.Known&flag != 0 && flag != twin.ManagedAccount {
				writeTruth(e, key, n.Is(flag))
			}
		}
		for _, p := range n.Props {
			writeText(e, ownPrefix+p.Key, p.Value)
		}
	})
}

func writeEdge(e *jx.Encoder, t *twin.Twin, edge *twin.Edge, detail string) {
	writeText(e, "kind", t.Words[edge.Kind])
	e.FieldStart("start")
	e.Obj(func(e *jx.Encoder) { writeText(e, "value", t.Nodes[edge.From].ID) })
	e.FieldStart("end")
	e.Obj(func(e *jx.Encoder) { writeText(e, "value", t.Nodes[edge.To].ID) })
	e.FieldStart("properties")
	e.Obj(func(e *jx.Encoder) {
		writeState(e, uint32(edge.Aspect), uint32(edge.Flags))
		bloodhound.EdgeFlags(edge.Flags, func(key string, value bool) { writeTruth(e, key, value) })
		if detail != "" {
			writeText(e, ownPrefix+detailKey, detail)
		}
	})
}

func parseEdgeState(state string, e *twin.Edge) error {
	first, second, _ := strings.Cut(state, "\n")
	aspect, aspectErr := strconv.ParseUint(first, 10, 32)
	flags, flagsErr := strconv.ParseUint(second, 10, 16)
	if aspectErr != nil || flagsErr != nil {
		return errors.New(`its "` + ownPrefix + stateKey + `" is not as Glacis wrote it`)
	}
	e.Aspect, e.Flags = twin.Aspect(aspect), twin.EdgeFlag(flags)
	return nil
}
