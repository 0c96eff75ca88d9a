// Command solve makes one seeded coverage problem, solves it, writes it as an LP file and prints the result as JSON.
package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"log"
	"os"
	"time"

	"glacis/internal/cover"
	"glacis/internal/cover/covertest"
)

func main() {
	var shape covertest.Shape
	flag.IntVar(&shape.Places, "places", 2000, "places")
	flag.IntVar(&shape.Sets, "paths", 2000, "paths")
	flag.IntVar(&shape.Length, "length", 6, "most places on a path")
	flag.IntVar(&shape.Budget, "budget", 4, "budget")
	flag.IntVar(&shape.Required, "required", 2, "paths that must be covered")
	flag.Float64Var(&shape.Skew, "skew", 1, "1 if places are used evenly, more if a few are hubs")
	flag.Float64Var(&shape.Cost, "cost", 0.001, "greatest cost")
	seed, limit, lp := flag.Uint64("seed", 1, "seed"), flag.Duration("limit", 0, "time limit"), flag.String("lp", os.DevNull, "LP file")
	flag.Parse()

	p, began := covertest.Random(*seed, shape), time.Now()
	s := cover.Solve(p, cover.Limits{Time: *limit})
	result := map[string]float64{"solve_seconds": time.Since(began).Seconds(), "objective": s.Objective, "gap": s.Gap}
	file, err := os.Create(*lp)
	if err == nil {
		err = cmp.Or(p.WriteLP(file, s.Missed), file.Close(), json.NewEncoder(os.Stdout).Encode(result))
	}
	if err != nil {
		log.Fatal(err)
	}
}
