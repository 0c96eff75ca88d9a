// Step times one training step, or one matrix product, of package nn. compare.py writes its inputs and reads its JSON.
//
//	step [-time D] [-profile FILE] MODEL FOLDER
//	step [-time D] [-profile FILE] gemm MxKxN
package main

import (
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime/pprof"
	"slices"
	"time"

	"glacis/internal/nn"
)

const warmUp = 2

type run struct {
	Seconds float64   `json:"seconds"`
	Loss    float64   `json:"loss"`
	Status  [2]string `json:"status"`
}

func main() {
	least := flag.Duration("time", time.Second, "how long to keep stepping")
	profile := flag.String("profile", "", "write a CPU profile of the timed steps here")
	flag.Parse()
	var r run
	r.Status[0] = string(must(os.ReadFile("/proc/self/status")))
	var step func() float64
	if flag.Arg(0) == "gemm" {
		step = product(flag.Arg(1))
	} else {
		step = training(flag.Arg(0), folder(flag.Arg(1)))
	}
	for range warmUp {
		r.Loss = step()
	}
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	var times []float64
	for begun := time.Now(); len(times) < 3 || time.Since(begun) < *least; {
		start := time.Now()
		step()
		times = append(times, time.Since(start).Seconds())
	}
	slices.Sort(times)
	r.Seconds = times[len(times)/2]
	r.Status[1] = string(must(os.ReadFile("/proc/self/status")))
	check(json.NewEncoder(os.Stdout).Encode(r))
}

func product(size string) func() float64 {
	var m, k, n int
	must(fmt.Sscanf(size, "%dx%dx%d", &m, &k, &n))
	p, t := nn.NewParams(1), new(nn.Tape)
	a, b := p.Uniform("a", m, k, 1), p.Uniform("b", k, n, 1)
	return func() float64 {
		t.Reset()
		return float64(t.MatMul(a, b).Data[0])
	}
}

func training(model string, f folder) func() float64 {
	values, labels := read[float32](f, "x"), read[int32](f, "labels")
	x := nn.NewTensor(len(values)/features, features, values)
	g := must(nn.NewGraph(x.Rows, read[int32](f, "from"), read[int32](f, "to"), read[int32](f, "kind")))
	params := nn.NewParams(1)
	logits := build(model, params, g, x)
	for _, entry := range must(os.ReadDir(string(f))) {
		if w := params.Get(entry.Name()); w != nil {
			copy(w.Data, read[float32](f, entry.Name()))
		}
	}
	t, adam := nn.NewTape(1), nn.Adam{Rate: 0.01}
	return func() float64 {
		t.Reset()
		loss := t.CrossEntropy(logits(t), labels, nil)
		t.Backward(loss)
		adam.Step(params, 1)
		return loss.Value()
	}
}

// folder holds a file of little-endian numbers for each array.
type folder string

func read[T int32 | float32](f folder, name string) []T {
	file := must(os.Open(filepath.Join(string(f), name)))
	defer file.Close()
	values := make([]T, must(file.Stat()).Size()/4)
	for part := range slices.Chunk(values, 4096) { // in parts, or the file's bytes would count as memory in use
		check(binary.Read(file, binary.LittleEndian, part))
	}
	return values
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
