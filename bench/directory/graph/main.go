// Command graph is the in-process side of the directory benchmark.
//
//	graph export DIR FILE...   writes a collection's graph to DIR as CSV, for every side to load
//	graph search DIR           times the search from every user to Domain Admins on that graph
package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"glacis/internal/attack"
	"glacis/internal/format"
	"glacis/internal/format/sharphound"
	"glacis/internal/twin"
)

const runs = 15

func main() {
	err := errors.New("usage: graph export DIR FILE... | graph search DIR")
	switch args := os.Args[1:]; {
	case len(args) > 2 && args[0] == "export":
		err = export(args[1], args[2:])
	case len(args) == 2 && args[0] == "search":
		err = search(args[1])
	}
	if err != nil {
		log.Fatal(err)
	}
}

// export writes every node, and every edge of a kind that an intruder can follow: the graph that BloodHound searches.
// The headers are those of Neo4j's importer.
func export(dir string, files []string) error {
	sources, _, err := format.Read(context.Background(), files, format.Options{Readers: []format.Reader{sharphound.Reader{}}})
	if err != nil {
		return err
	}
	t, err := twin.Merge(sources)
	if err != nil {
		return err
	}
	target, err := t.Find("Domain Admins@corp.example")
	if err != nil {
		return err
	}
	nodes, edges := bytes.NewBufferString("objectid:ID,name,:LABEL\n"), bytes.NewBufferString(":START_ID,:END_ID,:TYPE\n")
	for _, n := range t.Nodes {
		fmt.Fprintf(nodes, "%s,%s,Base;%s\n", n.ID, n.Label(), n.Kind)
	}
	table, last, replicates := attack.NewTable(), twin.Edge{}, map[[2]twin.NodeID]bool{}
	for _, e := range t.Edges {
		e = twin.Edge{From: e.From, To: e.To, Kind: e.Kind}
		kind, ends := t.Words[e.Kind], [2]twin.NodeID{e.From, e.To}
		if kind == "GetChanges" { // it sorts before GetChangesAll
			replicates[ends] = true
		} else if kind == "GetChangesAll" && replicates[ends] {
			kind = "DCSync"
		}
		if _, ok := table.Lookup(kind); ok && e != last {
			fmt.Fprintf(edges, "%s,%s,%s\n", t.Nodes[e.From].ID, t.Nodes[e.To].ID, kind)
		}
		last = e
	}
	return errors.Join(os.MkdirAll(dir, 0o750),
		os.WriteFile(filepath.Join(dir, "nodes.csv"), nodes.Bytes(), 0o600),
		os.WriteFile(filepath.Join(dir, "edges.csv"), edges.Bytes(), 0o600),
		os.WriteFile(filepath.Join(dir, "target"), []byte(t.Nodes[target].ID), 0o600))
}

func rows(path string) ([][]string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	all, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	return all[min(1, len(all)):], err
}

// search runs the product's likeliest-path search. With every step at one half, the likeliest path is the shortest
// and its likelihood gives its length. Like rustworkx's, the graph is stored reversed and searched from the target.
func search(dir string) error {
	nodes, nodesErr := rows(filepath.Join(dir, "nodes.csv"))
	edges, edgesErr := rows(filepath.Join(dir, "edges.csv"))
	target, targetErr := os.ReadFile(filepath.Join(dir, "target"))
	if err := errors.Join(nodesErr, edgesErr, targetErr); err != nil {
		return err
	}
	state := map[string]attack.State{}
	for i, n := range nodes {
		state[n[0]] = attack.State(i)
	}
	table := attack.NewTable()
	half, b := table.Define("Edge", attack.Kind{Probability: 0.5}), attack.NewBuilder(table, len(nodes))
	for _, e := range edges {
		b.Add(attack.Step{From: state[e[1]], To: state[e[0]], Kind: half})
	}
	g := b.Graph()

	var likelihoods, seconds []float64
	for range runs {
		start := time.Now()
		likelihoods = g.Likelihoods(state[string(target)], nil)
		seconds = append(seconds, time.Since(start).Seconds())
	}
	fmt.Printf("glacis\t%g\n", slices.Min(seconds))
	var hops bytes.Buffer
	for i, n := range nodes {
		if likelihoods[i] > 0 && strings.HasSuffix(n[2], ";"+twin.User) {
			fmt.Fprintf(&hops, "%s,%d\n", n[0], int(math.Round(-math.Log2(likelihoods[i]))))
		}
	}
	return os.WriteFile(filepath.Join(dir, "glacis.hops"), hops.Bytes(), 0o600)
}
