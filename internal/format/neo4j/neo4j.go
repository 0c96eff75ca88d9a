// Package neo4j writes a property graph for Neo4j 5: as two CSV files for "neo4j-admin database import", which needs
// an empty database, or as a Cypher script for a running one. Both give the same graph.
package neo4j

import (
	"encoding/csv"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Common is the label that every node has. Its property "key" is unique.
const Common = "Glacis"

// Node is a node. Its key is its position in the graph.
type Node struct {
	Labels []string
	Props  Props
}

// Edge is a relationship.
type Edge struct {
	From, To int
	Type     string
	Props    Props
}

// Props are properties whose values are strings, float64s or bools. A name has one type throughout a graph. Zero values
// are not written.
type Props map[string]any

// Graph is walked several times, so that it need not be in memory.
type Graph struct {
	Nodes iter.Seq[Node]
	Edges iter.Seq[Edge]
}

// name makes a label or a type of any text. Other collectors' kinds come from files, and must not become Cypher.
func name(text string) string {
	text = strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '_'
	}, text)
	if text == "" || unicode.IsDigit(rune(text[0])) {
		return "_" + text
	}
	return text
}

func (n Node) labels() []string {
	labels := []string{Common}
	for _, l := range n.Labels {
		labels = append(labels, name(l))
	}
	return labels
}

// plain writes a value on one line, and a zero value as nothing.
func plain(value any) string {
	switch v := value.(type) {
	case string:
		return strings.Map(func(r rune) rune {
			if unicode.IsControl(r) {
				return ' '
			}
			return r
		}, v)
	case float64:
		if text := strconv.FormatFloat(v, 'f', -1, 64); v != 0 && !strings.Contains(text, ".") {
			return text + ".0"
		} else if v != 0 {
			return text
		}
	case bool:
		if v {
			return "true"
		}
	}
	return ""
}

// writeCSV writes rows that begin with fixed columns and go on with every property that any of them has.
func writeCSV(w io.Writer, header []string, rows iter.Seq2[[]string, Props]) error {
	types := map[string]string{}
	for _, props := range rows {
		for key, value := range props {
			switch value.(type) {
			case float64:
				types[key] = ":double"
			case bool:
				types[key] = ":boolean"
			default:
				types[key] = ""
			}
		}
	}
	keys := slices.Sorted(maps.Keys(types))
	for _, key := range keys {
		header = append(header, key+types[key])
	}
	out := csv.NewWriter(w)
	_ = out.Write(header) // Error reports it
	for row, props := range rows {
		for _, key := range keys {
			row = append(row, plain(props[key]))
		}
		if err := out.Write(row); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// WriteNodes writes the file for --nodes.
func (g Graph) WriteNodes(w io.Writer) error {
	return writeCSV(w, []string{"key:ID", ":LABEL"}, func(yield func([]string, Props) bool) {
		key := 0
		for n := range g.Nodes {
			if !yield([]string{strconv.Itoa(key), strings.Join(n.labels(), ";")}, n.Props) {
				return
			}
			key++
		}
	})
}

// WriteRelationships writes the file for --relationships.
func (g Graph) WriteRelationships(w io.Writer) error {
	return writeCSV(w, []string{":START_ID", ":END_ID", ":TYPE"}, func(yield func([]string, Props) bool) {
		for e := range g.Edges {
			if !yield([]string{strconv.Itoa(e.From), strconv.Itoa(e.To), name(e.Type)}, e.Props) {
				return
			}
		}
	})
}

// WriteCypher writes a script with one statement a line. Run on a database that has an earlier export, it stops at its
// first node, whose key is taken.
func (g Graph) WriteCypher(w io.Writer) error {
	s := script{w: w, rows: map[string][]string{}}
	s.print("CREATE CONSTRAINT glacis_key IF NOT EXISTS FOR (n:%s) REQUIRE n.key IS UNIQUE;\n", Common)
	key := 0
	for n := range g.Nodes {
		s.add("CREATE (n:"+strings.Join(n.labels(), ":")+") SET n = row", literal(n.Props, fmt.Sprintf("key:'%d'", key)))
		key++
	}
	s.flushAll()
	for e := range g.Edges {
		s.add("MATCH (a:"+Common+" {key: row[0]}) MATCH (b:"+Common+" {key: row[1]}) CREATE (a)-[r:"+name(e.Type)+"]->(b) SET r = row[2]",
			fmt.Sprintf("['%d','%d',%s]", e.From, e.To, literal(e.Props)))
	}
	s.flushAll()
	return s.err
}

// quoted escapes a string for Cypher. Neo4j expands \uXXXX before it looks for a string's end, in some versions even after
// an escaped backslash; so a backslash before a u is followed by an escape for that u.
var quoted = strings.NewReplacer(`\u`, `\\\u0075`, `\`, `\\`, `'`, `\'`)

func literal(props Props, pairs ...string) string {
	for _, key := range slices.Sorted(maps.Keys(props)) {
		text := plain(props[key])
		if _, isString := props[key].(string); isString && text != "" {
			text = "'" + quoted.Replace(text) + "'"
		}
		if text != "" {
			pairs = append(pairs, key+":"+text)
		}
	}
	return "{" + strings.Join(pairs, ",") + "}"
}

// script gathers rows into statements of a size that Neo4j plans quickly.
type script struct {
	w    io.Writer
	rows map[string][]string // by what is done with each
	err  error
}

const batch = 500

func (s *script) print(format string, a ...any) {
	if s.err == nil {
		_, s.err = fmt.Fprintf(s.w, format, a...)
	}
}

func (s *script) add(action, row string) {
	if s.rows[action] = append(s.rows[action], row); len(s.rows[action]) == batch {
		s.flush(action)
	}
}

func (s *script) flush(action string) {
	s.print("UNWIND [%s] AS row %s;\n", strings.Join(s.rows[action], ","), action)
	delete(s.rows, action)
}

func (s *script) flushAll() {
	for _, action := range slices.Sorted(maps.Keys(s.rows)) {
		s.flush(action)
	}
}
