// Measure is Glacis's side of bench/link/run.py.
//
//	measure prepare DIR DATA   write the sampled triples and a trained model to DIR
//	measure transe DIR         print TransE's training time and filtered MRR for several numbers of epochs
//	measure query DIR          time link queries on a graph of 1.25M nodes and 1.47M links
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"glacis/internal/format/intel"
	"glacis/internal/knowledge"
	"glacis/internal/model/link"
)

type prepared struct {
	Train            link.Triples
	Validation, Test []knowledge.Triple
	Texts            []string
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: measure prepare|transe|query DIR [DATA]")
	}
	ctx, data, model := context.Background(), filepath.Join(os.Args[2], "data.json"), filepath.Join(os.Args[2], "model")
	var p prepared
	if os.Args[1] == "prepare" {
		g := must(intel.Load(ctx, os.Args[3:]...))
		p.Train, p.Validation, p.Test = link.Sample(g, 1)
		for i := 0; i < len(g.Nodes); i += 20 {
			if n := &g.Nodes[i]; n.Kind == knowledge.CVE && n.Text != "" {
				p.Texts = append(p.Texts, n.Text)
			}
		}
		check(os.WriteFile(data, must(json.Marshal(p)), 0o600))
		m, _, err := link.Train(ctx, g, link.Options{Method: link.Linear})
		check(err)
		check(os.WriteFile(model, must(m.Encode("the benchmark's data")), 0o600))
		return
	}
	check(json.Unmarshal(must(os.ReadFile(data)), &p))
	if os.Args[1] == "query" {
		query(must(link.Decode(must(os.ReadFile(model)))), p.Texts)
		return
	}
	for _, epochs := range []int{50, 100, 200, 400, 800} {
		began := time.Now()
		s := must(link.TransE(ctx, p.Train, epochs, 1))
		fmt.Println(epochs, time.Since(began).Seconds(), s.Ranks(p.Test, slices.Concat(p.Train.All, p.Validation, p.Test)).MRR())
	}
}

// query fills a graph with synthetic CVEs that share real descriptions, and with their products and weaknesses. A query
// finds a CVE, follows its published links, and ranks every weakness and technique for it.
func query(m *link.Model, texts []string) {
	const cves, products, weaknesses, queries = 350_000, 899_000, 1000, 2000
	const affected = 1_470_000 - cves
	debug.SetGCPercent(10)
	id := func(i int) string { return fmt.Sprintf("CVE-2024-%d", 100_000+i) }
	release := &knowledge.Release{Entries: make([]knowledge.Entry, cves)}
	for i := range release.Entries {
		e := &release.Entries[i]
		e.ID, e.Text = id(i), texts[i%len(texts)]
		e.Link(knowledge.BelongsTo, knowledge.Weakness, fmt.Sprint("CWE-", 1+i%weaknesses), knowledge.NoRole)
		for p := i; p < affected; p += cves {
			e.Affected = append(e.Affected, knowledge.Affected{Product: knowledge.ProductID("v", fmt.Sprint(p%products))})
		}
	}
	g := knowledge.Build(release)
	debug.FreeOSMemory()
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	times, links := make([]time.Duration, queries), 0
	for i := range times {
		asked, began := id(rand.IntN(cves)), time.Now()
		n, _ := g.Find(asked)
		p := m.Predict(&g.Nodes[n])
		links += len(g.Follow(n, knowledge.BelongsTo)) + len(g.Follow(n, knowledge.Affects)) + len(p.Weaknesses) + len(p.Techniques)
		times[i] = time.Since(began)
	}
	slices.Sort(times)
	fmt.Printf("%d nodes, %d links: a query gives %d links in %v (median), %v (99th percentile); %d MB held\n",
		len(g.Nodes), len(g.Links), links/queries, times[queries/2], times[queries*99/100], heap.HeapAlloc>>20)
}
