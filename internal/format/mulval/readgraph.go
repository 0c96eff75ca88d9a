package mulval

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"glacis/internal/datalog"
	"glacis/internal/format"
	"glacis/internal/table"
	"glacis/internal/twin"
)

// MaxGraphRows is the most rows that are read from either file of a graph.
const MaxGraphRows = 20_000_000

// GraphReader reads a graph from VERTICES.CSV and the ARCS.CSV beside it.
type GraphReader struct{}

// Name implements format.Reader.
func (GraphReader) Name() string { return "MulVAL graph" }

// Neither file has a header, so the first row of data plays that part for package table.

func isVertexRow(h table.Header) bool {
	return len(h.Names) >= 4 && slices.Contains(typeNames[:], strings.ToUpper(h.Names[2]))
}

func isArcRow(h table.Header) bool {
	return len(h.Names) >= 2 && (parseID(h.Names[0]) >= 0 || parseID(h.Names[1]) >= 0)
}

// parseID reads a vertex's id, which a spreadsheet may have saved as 7.0, and returns -1 for anything else.
func parseID(text string) int {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || n != math.Trunc(n) || n < 0 || n > math.MaxInt32 {
		return -1
	}
	return int(n)
}

func holdsVertices(head []byte) bool {
	return !table.IsWorkbook(head) && table.Sniff(head, func(h table.Header) bool {
		return isVertexRow(h) && parseID(h.Names[0]) >= 0
	})
}

// Recognise implements format.Reader.
func (GraphReader) Recognise(name string, head []byte) bool {
	return name != TextFile && holdsVertices(head) || arcsName().MatchString(name) && table.Sniff(head, isArcRow)
}

var (
	arcsName  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(^|[^a-z])arcs([^a-z]|$)`) })
	ruleLabel = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^RULE (-?\d+) *\((.*)\)$`) })
)

// partner opens the other file of the pair, whose name has one word changed.
func partner(f *format.File, from, to string) (io.ReadCloser, string, error) {
	var names []string
	for _, spell := range []func(string) string{strings.ToUpper, strings.ToLower, func(s string) string { return s }} {
		if strings.Contains(f.Name, spell(from)) {
			names = append(names, strings.Replace(f.Name, spell(from), spell(to), 1))
		}
	}
	names = append(names, strings.ToUpper(to)+".CSV", strings.ToUpper(to)+".csv", strings.ToLower(to)+".csv")
	for _, name := range names {
		for _, packing := range []string{"", ".gz"} {
			if r, err := f.Sibling(name + packing); !errors.Is(err, fs.ErrNotExist) {
				return r, name, err
			}
		}
	}
	return nil, "", fmt.Errorf("a MulVAL graph is two files, and %s is not in the same folder", names[0])
}

// Read implements format.Reader.
func (GraphReader) Read(f *format.File) ([]*twin.Facts, error) {
	if !holdsVertices(f.Head) {
		vertices, _, err := partner(f, "Arcs", "Vertices")
		if err != nil {
			return nil, err
		}
		return nil, vertices.Close()
	}
	arcs, arcsFile, err := partner(f, "Vertices", "Arcs")
	if err != nil {
		return nil, err
	}
	defer arcs.Close()
	r := graphReading{graph: twin.LogicGraph{Name: f.Name}, vertices: map[int]vertex{}, rules: map[string]int32{}}
	if err := eachRow(f, f.Name, isVertexRow, r.vertex); err != nil {
		return nil, err
	}
	if err := eachRow(arcs, arcsFile, isArcRow, r.arc); err != nil {
		return nil, err
	}
	if err := r.finish(); err != nil {
		return nil, fmt.Errorf("%w: is %s complete, and from the same run?", err, arcsFile)
	}
	logic := r.names.logic()
	logic.Graphs = []twin.LogicGraph{r.graph}
	return []*twin.Facts{{Extras: twin.Extras{Logic: logic}}}, nil
}

// eachRow visits the first three cells of each row, of which the first is an id.
func eachRow(r io.Reader, name string, first table.Match, visit func(id int, row [3]string) error) error {
	return table.Read(r, name, first, func(t *table.Table) error {
		var row [3]string
		copy(row[:], t.Names)
		for count := 1; count <= MaxGraphRows; count++ {
			id := parseID(row[0])
			if id < 0 {
				return t.Errorf("the first column must be the number of a vertex")
			}
			if err := visit(id, row); err != nil {
				return t.Errorf("%w", err)
			}
			if !t.Next() {
				return nil
			}
			row = [3]string{t.Text(0), t.Text(1), t.Text(2)}
		}
		return t.Errorf("more than %d rows, which is the limit", MaxGraphRows)
	})
}

type graphReading struct {
	graph    twin.LogicGraph
	names    names
	vertices map[int]vertex // by id: a position among the facts, or the complement of one among the steps
	rules    map[string]int32
	facts    []factRow
	stepIDs  []int
}

type factRow struct {
	id      int
	derived bool
}

func (r *graphReading) vertex(id int, row [3]string) error {
	if _, twice := r.vertices[id]; twice {
		return fmt.Errorf("vertex %d stands twice", id)
	}
	g, label := &r.graph, row[1]
	switch kind := strings.ToUpper(row[2]); kind {
	case typeNames[and]:
		r.vertices[id], r.stepIDs = ^vertex(len(g.Steps)), append(r.stepIDs, id)
		g.Steps = append(g.Steps, twin.LogicStep{Rule: r.rule(label), Gives: -1})
	case typeNames[or], typeNames[leaf]:
		fact, err := datalog.ParseTerm(datalog.Place{}, label)
		if fault, ok := errors.AsType[*datalog.Error](err); ok {
			return fmt.Errorf("the label is not a fact: %s", fault.Message)
		}
		r.names.within(fact)
		r.vertices[id], r.facts = vertex(len(g.Facts)), append(r.facts, factRow{id, kind == typeNames[or]})
		g.Facts = append(g.Facts, label)
	default:
		return errors.New("the third column must be OR, AND or LEAF")
	}
	return nil
}

func (r *graphReading) rule(label string) int32 {
	at, known := r.rules[label]
	if !known {
		rule := twin.LogicRule{Number: -1, Text: label}
		if m := ruleLabel().FindStringSubmatch(label); m != nil {
			rule.Number, _ = strconv.Atoi(m[1]) // one too large is no base rule either way
			rule.Text = m[2]
		}
		at = int32(len(r.graph.Rules))
		r.rules[label], r.graph.Rules = at, append(r.graph.Rules, rule)
	}
	return at
}

func (r *graphReading) arc(id int, row [3]string) error {
	from, fromKnown := r.vertices[id]
	to, toKnown := r.vertices[parseID(row[1])]
	switch steps := r.graph.Steps; {
	case !fromKnown || !toKnown:
		return errors.New("the arc names a vertex that is not among the vertices")
	case from < 0 && to >= 0:
		steps[^from].Needs = append(steps[^from].Needs, int32(to))
	case from < 0 || to >= 0:
		return errors.New("an arc must join a fact and a rule")
	case !r.facts[from].derived || steps[^to].Gives >= 0 && steps[^to].Gives != int32(from):
		return errors.New("an arc a,b must say that a depends on b, but this one points the other way")
	default:
		steps[^to].Gives = int32(from)
	}
	return nil
}

// finish checks that no arc is missing, sorts the steps and finds the goals.
func (r *graphReading) finish() error {
	g := &r.graph
	for i, s := range g.Steps {
		if s.Gives < 0 {
			return fmt.Errorf("nothing depends on the rule at vertex %d", r.stepIDs[i])
		}
	}
	slices.SortStableFunc(g.Steps, func(a, b twin.LogicStep) int { return cmp.Compare(a.Gives, b.Gives) })
	var derived []int32
	for f, row := range r.facts {
		if first, end := g.StepsOf(int32(f)); row.derived && first == end {
			return fmt.Errorf("no rule gives the fact at vertex %d", row.id)
		} else if row.derived {
			derived = append(derived, int32(f))
		}
	}
	// The files do not mark the goals. But vertices are numbered from each goal in turn, so a fact on which no
	// earlier one depends is a goal.
	slices.SortFunc(derived, func(a, b int32) int { return cmp.Compare(r.facts[a].id, r.facts[b].id) })
	seen := make([]bool, len(g.Facts))
	for _, root := range derived {
		if !seen[root] {
			g.Goals = append(g.Goals, root)
			goal, _ := datalog.ParseTerm(datalog.Place{}, g.Facts[root]) // vertex has parsed it
			r.names.goal(goal)
			markPremises(g, root, seen)
		}
	}
	if loose := slices.Index(seen, false); loose >= 0 && len(derived) > 0 {
		return fmt.Errorf("no rule needs the fact at vertex %d", r.facts[loose].id)
	}
	return nil
}

func markPremises(g *twin.LogicGraph, root int32, seen []bool) {
	for waiting := []int32{root}; len(waiting) > 0; {
		f := waiting[len(waiting)-1]
		if waiting = waiting[:len(waiting)-1]; !seen[f] {
			seen[f] = true
			first, end := g.StepsOf(f)
			for _, s := range g.Steps[first:end] {
				waiting = append(waiting, s.Needs...)
			}
		}
	}
}
