package mulval

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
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

// eachVertex visits the vertices in order, with their ids in decimal and their labels escaped.
func (g *Graph) eachVertex(e escaper, visit func(id, label []byte, t vertexType)) {
	special := func(text []byte) bool {
		return strings.ContainsFunc(e.special, func(c rune) bool { return bytes.ContainsRune(text, c) })
	}
	escape := special(g.labels)
	for _, label := range g.rules {
		escape = escape || special(label)
	}
	for i, v := range g.order {
		label := g.label(v)
		if escape && special(label) {
			label = []byte(e.replacer.Replace(string(label)))
		}
		visit(g.decimal(int32(i+1)), label, g.typeOf(v))
	}
}

// eachArc visits the arcs, with ids in decimal: from depends on to.
func (g *Graph) eachArc(visit func(from, to []byte)) {
	for i, v := range g.order {
		for k := range g.degree(v) {
			visit(g.decimal(int32(i+1)), g.decimal(*g.id(g.child(v, k))))
		}
	}
}

// decimals holds each id as text, since an id is written about twenty times over the five files.
type decimals [][12]byte // the digits, and in the last byte their count

func newDecimals(n int) decimals {
	d := make(decimals, n+1)
	for i := range d {
		d[i][11] = byte(len(strconv.AppendInt(d[i][:0], int64(i), 10)))
	}
	return d
}

func (d decimals) decimal(id int32) []byte { return d[id][:d[id][11]] }

// WriteVertices writes VERTICES.CSV. As in MulVAL, the metric is 1 for a given fact and 0 otherwise.
func (g *Graph) WriteVertices(w io.Writer) error {
	endings := [...]string{or: `","OR",0` + "\n", and: `","AND",0` + "\n", leaf: `","LEAF",1` + "\n"}
	o := newOutput(w, "")
	g.eachVertex(newEscaper(`"`, `""`), func(id, label []byte, t vertexType) {
		b := append(append(o.buffer, id...), `,"`...)
		o.keep(append(append(b, label...), endings[t]...))
	})
	return o.close("")
}

// WriteArcs writes ARCS.CSV.
func (g *Graph) WriteArcs(w io.Writer) error {
	o := newOutput(w, "")
	g.eachArc(func(from, to []byte) {
		b := append(append(o.buffer, from...), ',')
		o.keep(append(append(b, to...), ",-1\n"...))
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
	g.eachArc(func(from, to []byte) {
		b := append(append(o.buffer, "<arc>\n<src>"...), from...)
		b = append(append(b, "</src>\n<dst>"...), to...)
		o.keep(append(b, "</dst>\n</arc>\n"...))
	})
	o.keep(append(o.buffer, "</arcs>\n<vertices>\n"...))
	g.eachVertex(newEscaper("&", "&amp;", "<", "&lt;", ">", "&gt;"), func(id, label []byte, t vertexType) {
		b := append(append(o.buffer, "<vertex>\n<id>"...), id...)
		b = append(append(b, "</id>\n<fact>"...), label...)
		o.keep(append(b, endings[t]...))
	})
	return o.close("</vertices>\n</attack_graph>\n")
}

// WriteDOT writes AttackGraph.dot for Graphviz. Its arrows point the way the intruder moves.
func (g *Graph) WriteDOT(w io.Writer) error {
	endings := [...]string{or: ":0\",shape=diamond];\n", and: ":0\",shape=ellipse];\n", leaf: ":1\",shape=box];\n"}
	o := newOutput(w, "digraph G {\n")
	g.eachVertex(newEscaper(`"`, `\"`, `\`, `\\`, "&", "&amp;"), func(id, label []byte, t vertexType) {
		b := append(append(o.buffer, '\t'), id...)
		b = append(append(b, ` [label="`...), id...)
		b = append(append(b, ':'), label...)
		o.keep(append(b, endings[t]...))
	})
	g.eachArc(func(from, to []byte) {
		b := append(append(o.buffer, '\t'), to...)
		b = append(append(b, " -> \t"...), from...)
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
		id, label := *g.id(v), g.label(v)
		if depth == 0 && id > 1 {
			fmt.Fprintln(out)
		}
		fmt.Fprint(out, strings.Repeat(" ", depth*indentWidth))
		switch t := g.typeOf(v); {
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
