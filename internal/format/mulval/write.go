package mulval

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/bits"
	"strings"
	"sync"
)

// The names of a graph's files.
const (
	VerticesFile = "VERTICES.CSV"
	ArcsFile     = "ARCS.CSV"
	XMLFile      = "AttackGraph.xml"
	TextFile     = "AttackGraph.txt"
	DOTFile      = "AttackGraph.dot"
)

// A large graph's files run to hundreds of megabytes, so lines are appended to a buffer without any formatting call.
const bufferSize = 128 << 10

type output struct {
	to     io.Writer
	buffer []byte
	err    error
}

func newOutput(to io.Writer, opening string) *output {
	return &output{to: to, buffer: append(make([]byte, 0, 2*bufferSize), opening...)}
}

// keep takes back the buffer, with a line added.
func (o *output) keep(buffer []byte) {
	if o.buffer = buffer; len(buffer) >= bufferSize {
		o.flush()
	}
}

func (o *output) flush() {
	if o.err == nil {
		_, o.err = o.to.Write(o.buffer)
	}
	o.buffer = o.buffer[:0]
}

func (o *output) close(closing string) error {
	o.buffer = append(o.buffer, closing...)
	o.flush()
	return o.err
}

// escaper makes labels safe inside one kind of file.
type escaper struct {
	special  string
	replacer *strings.Replacer
}

func newEscaper(pairs ...string) escaper {
	e := escaper{replacer: strings.NewReplacer(pairs...)}
	for i := 0; i < len(pairs); i += 2 {
		e.special += pairs[i]
	}
	return e
}

// eachVertex visits the vertices in order, with their labels escaped.
func (g *Graph) eachVertex(e escaper, visit func(id decimal, label []byte, t vertexType)) {
	special := func(text []byte) bool {
		return strings.ContainsFunc(e.special, func(c rune) bool { return bytes.ContainsRune(text, c) })
	}
	escape, digits := special(g.labels), fourDigits()
	for i, v := range g.vertices {
		label := g.label(v)
		if escape && special(label) {
			label = []byte(e.replacer.Replace(string(label)))
		}
		visit(digits.decimal(int32(i+1)), label, v.kind)
	}
}

// eachArc visits the arcs: from depends on to.
func (g *Graph) eachArc(visit func(from, to decimal)) {
	start, digits := int32(0), fourDigits()
	for i, v := range g.vertices {
		from := digits.decimal(int32(i + 1))
		for _, to := range g.arcs[start:v.arcsEnd] {
			visit(from, digits.decimal(to))
		}
		start = v.arcsEnd
	}
}

// decimal is an id as text in one word, first digit in the lowest byte. An id is written some twenty times over the
// five files, and has at most eight digits within the engine's limits.
type decimal uint64

type digitTable [10_000]uint32

var fourDigits = sync.OnceValue(func() *digitTable {
	var t digitTable
	for n := range uint32(len(t)) {
		t[n] = n/1000 | n/100%10<<8 | n/10%10<<16 | n%10<<24
	}
	return &t
})

func (t *digitTable) decimal(id int32) decimal {
	digits := uint64(t[uint32(id)/10_000]) | uint64(t[uint32(id)%10_000])<<32
	return decimal(digits|0x3030303030303030) >> (bits.TrailingZeros64(digits) &^ 7)
}

func (d decimal) appendTo(b []byte) []byte {
	return binary.LittleEndian.AppendUint64(b, uint64(d))[:len(b)+(bits.Len64(uint64(d))+7)/8]
}

// WriteVertices writes VERTICES.CSV. As in MulVAL, the metric is 1 for a given fact and 0 otherwise.
func (g *Graph) WriteVertices(w io.Writer) error {
	endings := [...]string{or: `","OR",0` + "\n", and: `","AND",0` + "\n", leaf: `","LEAF",1` + "\n"}
	o := newOutput(w, "")
	g.eachVertex(newEscaper(`"`, `""`), func(id decimal, label []byte, t vertexType) {
		b := append(id.appendTo(o.buffer), `,"`...)
		o.keep(append(append(b, label...), endings[t]...))
	})
	return o.close("")
}

// WriteArcs writes ARCS.CSV.
func (g *Graph) WriteArcs(w io.Writer) error {
	o := newOutput(w, "")
	g.eachArc(func(from, to decimal) {
		b := append(from.appendTo(o.buffer), ',')
		o.keep(append(to.appendTo(b), ",-1\n"...))
	})
	return o.close("")
}

// WriteList writes AttackGraph.txt as the vertices followed by the arcs.
func (g *Graph) WriteList(w io.Writer) error {
	if err := g.WriteVertices(w); err != nil {
		return err
	}
	return g.WriteArcs(w)
}

// WriteXML writes AttackGraph.xml.
func (g *Graph) WriteXML(w io.Writer) error {
	endings := [...]string{
		or:   "</fact>\n<metric>0</metric>\n<type>OR</type>\n</vertex>\n",
		and:  "</fact>\n<metric>0</metric>\n<type>AND</type>\n</vertex>\n",
		leaf: "</fact>\n<metric>1</metric>\n<type>LEAF</type>\n</vertex>\n",
	}
	o := newOutput(w, "<attack_graph>\n<arcs>\n")
	g.eachArc(func(from, to decimal) {
		b := from.appendTo(append(o.buffer, "<arc>\n<src>"...))
		b = to.appendTo(append(b, "</src>\n<dst>"...))
		o.keep(append(b, "</dst>\n</arc>\n"...))
	})
	o.keep(append(o.buffer, "</arcs>\n<vertices>\n"...))
	g.eachVertex(newEscaper("&", "&amp;", "<", "&lt;", ">", "&gt;"), func(id decimal, label []byte, t vertexType) {
		b := id.appendTo(append(o.buffer, "<vertex>\n<id>"...))
		b = append(append(b, "</id>\n<fact>"...), label...)
		o.keep(append(b, endings[t]...))
	})
	return o.close("</vertices>\n</attack_graph>\n")
}

// WriteDOT writes AttackGraph.dot for Graphviz. Its arrows point the way the intruder moves.
func (g *Graph) WriteDOT(w io.Writer) error {
	endings := [...]string{or: ":0\",shape=diamond];\n", and: ":0\",shape=ellipse];\n", leaf: ":1\",shape=box];\n"}
	o := newOutput(w, "digraph G {\n")
	g.eachVertex(newEscaper(`"`, `\"`, `\`, `\\`, "&", "&amp;"), func(id decimal, label []byte, t vertexType) {
		b := id.appendTo(append(o.buffer, '\t'))
		b = id.appendTo(append(b, ` [label="`...))
		b = append(append(b, ':'), label...)
		o.keep(append(b, endings[t]...))
	})
	g.eachArc(func(from, to decimal) {
		b := to.appendTo(append(o.buffer, '\t'))
		b = from.appendTo(append(b, " -> \t"...))
		o.keep(append(b, ";\n"...))
	})
	return o.close("}\n")
}

const (
	indentWidth   = 3
	maxTreeIndent = 64 << 20 // bytes. Indentation grows with the cube of the hosts in a flat network.
)

// TreeFits reports whether the tree form of the graph is of a size worth writing.
func (g *Graph) TreeFits() bool { return g.treeIndent*indentWidth <= maxTreeIndent }

// WriteTree writes AttackGraph.txt as an indented tree below each goal.
func (g *Graph) WriteTree(w io.Writer) error {
	out := bufio.NewWriterSize(w, bufferSize)
	g.walk(func(v vertex, depth int, again bool) {
		id := *g.id(v)
		label := g.label(g.vertices[id-1])
		if depth == 0 && id > 1 {
			fmt.Fprintln(out)
		}
		fmt.Fprint(out, strings.Repeat(" ", depth*indentWidth))
		switch t := g.vertices[id-1].kind; {
		case t == leaf:
			fmt.Fprintf(out, "[%d]-%s\n", id, label)
		case t == and:
			rule, text, _ := bytes.Cut(label[:len(label)-1], []byte(" ("))
			fmt.Fprintf(out, "(%d) %s : %s\n", id, rule, text)
		case again:
			fmt.Fprintf(out, "%s==><%d>\n", label, id)
		case g.degree(v) > 1:
			fmt.Fprintf(out, "<%d>||--%s\n", id, label)
		default:
			fmt.Fprintf(out, "<%d>|--%s\n", id, label)
		}
	})
	fmt.Fprintln(out)
	return out.Flush()
}
