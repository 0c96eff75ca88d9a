package cover_test

import (
	"bytes"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"glacis/internal/cover"
	"glacis/internal/cover/covertest"
	"glacis/internal/testkit"
)

// varied has every feature in turn: dear places, required sets that cannot all be met, and a limit on new places.
func varied(seed uint64, places, sets int) *cover.Problem {
	n := int(seed)
	p := covertest.Random(seed, covertest.Shape{Places: places, Sets: sets, Length: 2 + n%4, Budget: n % 11, Required: n % 7,
		Skew: 1 + float64(n%3)/2, Cost: []float64{0, 0.001, 0.02, 0.2}[n/3%4]})
	if n%5 < 2 {
		p.Current, p.New = []int32{1, 5, 8, 11}[:1+n/5%4], n/7%9
	}
	return p
}

func allowed(p *cover.Problem, places []int32) bool {
	fresh := 0
	for _, j := range places {
		if !slices.Contains(p.Current, j) {
			fresh++
		}
	}
	return len(places) <= p.Budget && (len(p.Current) == 0 || fresh <= p.New)
}

func TestSolveMatchesBruteForce(t *testing.T) {
	const places = 12
	for seed := range uint64(400) {
		p := varied(seed, places, 5+int(seed%40))
		want := p.Evaluate(nil)
		for mask := range 1 << places {
			var chosen []int32
			for j := range int32(places) {
				if mask>>j&1 == 1 {
					chosen = append(chosen, j)
				}
			}
			if !allowed(p, chosen) {
				continue
			}
			if s := p.Evaluate(chosen); s.Missed < want.Missed || s.Missed == want.Missed && s.Objective > want.Objective {
				want = s
			}
		}
		got := cover.Solve(p, cover.Limits{})
		if !allowed(p, got.Places) || got.Missed != want.Missed || math.Abs(got.Objective-want.Objective) > 1e-7 || got.Gap != 0 {
			t.Fatalf("seed %d: got %+v, want %+v", seed, got, want)
		}
	}
}

func TestSolveMatchesCBC(t *testing.T) {
	cbc, file := testkit.Peer(t, "cbc"), filepath.Join(t.TempDir(), "p.lp")
	for seed := range uint64(40) {
		p := varied(seed, 40, 90)
		got := cover.Solve(p, cover.Limits{})
		var lp bytes.Buffer
		if err := p.WriteLP(&lp, got.Missed); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, lp.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
		out, err := exec.Command(cbc, file, "increment", "1e-9", "solve").Output()
		found := regexp.MustCompile(`Objective value:\s+(\S+)`).FindSubmatch(out)
		if err != nil || found == nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, out)
		}
		if want, _ := strconv.ParseFloat(string(found[1]), 64); math.Abs(got.Objective-want) > 1e-6 {
			t.Errorf("seed %d: got %v, CBC %v", seed, got.Objective, want)
		}
	}
}

func TestAStoppedSearchBoundsTheOptimum(t *testing.T) {
	stopped := 0
	for seed := range uint64(10) {
		p := covertest.Random(seed, covertest.Shape{Places: 40, Sets: 300, Length: 5, Budget: 9, Skew: 1, Cost: 0.001})
		early, best := cover.Solve(p, cover.Limits{Work: 1}), cover.Solve(p, cover.Limits{})
		if early.Objective > best.Objective+1e-7 || early.Objective+early.Gap < best.Objective-1e-7 {
			t.Errorf("seed %d: %+v does not enclose %v", seed, early, best.Objective)
		}
		if early.Gap > 0 {
			stopped++
		}
	}
	if stopped == 0 {
		t.Error("no search was stopped")
	}
}

func TestTiesGoToCurrentPlacesThenToEarlyOnes(t *testing.T) {
	p := &cover.Problem{Costs: make([]float64, 4), Budget: 1, Sets: []cover.Set{{Weight: 1, Places: []int32{2, 0, 3, 1}}}}
	if got := cover.Solve(p, cover.Limits{}).Places; !slices.Equal(got, []int32{2}) {
		t.Errorf("got %v, want the first place on the path", got)
	}
	p.Current, p.New = []int32{3}, 1
	if got := cover.Solve(p, cover.Limits{}).Places; !slices.Equal(got, p.Current) {
		t.Errorf("got %v, want no move", got)
	}
}
