package path

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"glacis/internal/attack"
	"glacis/internal/nn"
	"glacis/internal/twin"
)

// ladder is an estate of layers, in which every node leads to every node of the next layer, by steps that the table
// rates at random. Its intruder ignores the table and passes the one node of each layer that is marked sensitive.
// With cycles, steps lead back too.
func ladder(t *testing.T, seed uint64, layers, breadth int, cycles bool) *Example {
	r, count := rand.New(rand.NewPCG(seed, 0)), 2+layers*breadth
	e := &Estate{Twin: &twin.Twin{}, Tier: slices.Repeat([]uint8{1}, count), Entries: []attack.Entry{{}}}
	for n := range count {
		e.Twin.Nodes = append(e.Twin.Nodes, twin.Node{ID: fmt.Sprint("N", n), Kind: twin.Computer})
	}
	b := attack.NewBuilder(attack.NewTable(), count)
	kinds := []attack.KindID{b.Table.Kind("AdminTo"), b.Table.Kind("CanRDP"), b.Table.Kind("HasSession")}
	previous, taken := []attack.State{0}, []twin.NodeID{0}
	for layer := range layers + 1 {
		next := []attack.State{1}
		if layer < layers {
			next = nil
			for i := range breadth {
				next = append(next, attack.State(2+layer*breadth+i))
			}
		}
		for _, from := range previous {
			for _, to := range next {
				if b.Add(attack.Step{From: from, To: to, Kind: kinds[r.IntN(len(kinds))]}); cycles {
					b.Add(attack.Step{From: to, To: from, Kind: kinds[0]})
				}
			}
		}
		previous, taken = next, append(taken, twin.NodeID(next[r.IntN(len(next))]))
		e.Twin.Nodes[taken[layer+1]].Set(twin.Sensitive, true)
	}
	e.Graph = b.Graph()
	x, err := e.Example(taken)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func ladders(t *testing.T, count int) (examples []*Example) {
	for seed := range uint64(count) {
		examples = append(examples, ladder(t, seed, 3, 3, false))
	}
	return examples
}

func sampleOf(x *Example) *sample { return newSample(x, x.estate.Graph.Intruder(x.start), true) }

func randomScores(s *sample, seed uint64) []float32 {
	r, scores := rand.New(rand.NewPCG(seed, 1)), make([]float32, len(s.Steps))
	for e := range scores {
		scores[e] = float32(e%7)*0.4 - 2 + 0.3*float32(r.IntN(1000))/1000
	}
	return scores
}

func TestWalksMatchEnumeration(t *testing.T) {
	s := sampleOf(ladder(t, 1, 2, 2, true))
	prices := pricesOf(randomScores(s, 1))
	_, length := s.distances(prices, true)
	sum, uses := 0.0, make([]float64, len(prices))
	var walk func(at int32, taken []int, weight float64)
	walk = func(at int32, taken []int, weight float64) {
		if at == 1 {
			sum += weight
			for _, e := range taken {
				uses[e] += weight
			}
			return
		}
		for e := 0; e < len(prices) && len(taken) < max(length, len(s.line))+spareSteps; e++ {
			if s.From[e] == at {
				walk(s.To[e], append(taken, e), weight*math.Exp(-prices[e]))
			}
		}
	}
	walk(0, nil, 1)
	logSum, got := s.walks(prices, nil)
	if math.Abs(logSum-math.Log(sum)) > 1e-9 || !slices.EqualFunc(got, uses, func(a, b float64) bool { return math.Abs(a-b/sum) < 1e-9 }) {
		t.Errorf("sum %v and uses %v, want %v and %v", math.Exp(logSum), got, sum, uses)
	}
}

func TestEveryLossHasTheGradientOfItsFiniteDifferences(t *testing.T) {
	losses := map[string]func(*sample, []float32) (float64, []float64){
		"path": pathLoss, "degree": physics{degree: 1}.loss, "cycle": physics{cycle: 1}.loss, "connectivity": physics{connectivity: 1}.loss,
	}
	for name, loss := range losses {
		for seed := range uint64(3) {
			s := sampleOf(ladder(t, seed, 3, 2, true))
			scores := randomScores(s, seed)
			_, slopes := loss(s, scores)
			if slices.Max(slopes) < 1e-3 {
				t.Errorf("the %s loss has no gradient", name)
			}
			for e, slope := range slopes {
				up, down := slices.Clone(scores), slices.Clone(scores)
				up[e], down[e] = up[e]+1e-3, down[e]-1e-3
				above, _ := loss(s, up)
				below, _ := loss(s, down)
				if want := (above - below) / float64(up[e]-down[e]); math.Abs(slope-want) > 1e-4 {
					t.Fatalf("%s loss, step %d: slope %v, want %v", name, e, slope, want)
				}
			}
		}
	}
}

func TestPhysicsIsZeroOnAPathAndFindsEachFault(t *testing.T) {
	s := sampleOf(ladder(t, 2, 3, 2, true))
	scores := make([]float32, len(s.Steps))
	for e, taken := range s.taken {
		scores[e] = map[bool]float32{true: 30, false: -30}[taken]
	}
	if loss, _ := (physics{1, 1, 1}).loss(s, scores); loss > 1e-4 {
		t.Errorf("a path has a loss of %v", loss)
	}
	if loss, _ := (physics{degree: 1}).loss(s, slices.Repeat([]float32{30}, len(scores))); loss < 1 {
		t.Errorf("branches have a loss of only %v", loss)
	}
	ring := mat.NewDense(3, 3, []float64{0, 1, 0, 0, 0, 1, 1, 0, 0})
	if got, want := cycleLoss(ring, 1, mat.NewDense(3, 3, nil)), math.Log1p(3.0/3+3.0/6); math.Abs(got-want) > 1e-9 {
		t.Errorf("a ring has a loss of %v, want %v", got, want)
	}
	pieces := mat.NewDense(4, 4, []float64{0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0})
	if loss := connectivityLoss(pieces, 4, 1, mat.NewDense(4, 4, nil)); loss < 1 {
		t.Errorf("two pieces have a loss of only %v", loss)
	}
}

func TestShapleyValuesMatchTheirDefinition(t *testing.T) {
	const players = 4
	worth := func(set int) float64 { return math.Sin(float64(set*set)) + float64(set&1) }
	got := shapley(players, func(known []bool) float64 {
		set := 0
		for i, k := range known {
			if k {
				set |= 1 << i
			}
		}
		return worth(set)
	}, 20_000, 1)
	for player := range players {
		want := 0.0
		for set := range 1 << players {
			if size := float64(bits.OnesCount(uint(set))); set>>player&1 == 0 {
				want += (worth(set|1<<player) - worth(set)) * math.Gamma(size+1) * math.Gamma(players-size) / math.Gamma(players+1)
			}
		}
		if math.Abs(got[player]-want) > 0.03 {
			t.Errorf("player %d: %v, want %v", player, got[player], want)
		}
	}
}

func TestAModelLearnsAHabitAndCarriesItToALargerEstate(t *testing.T) {
	for _, method := range []Method{Paper, Network} {
		trained, report, err := Train(t.Context(), ladders(t, 60), Options{Method: method, Epochs: 15, Seed: 1, Explain: true})
		if err != nil {
			t.Fatal(err)
		}
		if !trained.RanksPaths || report.Attribution[0].Input != "marked sensitive" {
			t.Errorf("%s: scores %v, attribution %v", method, trained.Scores, report.Attribution)
		}
		file, err := trained.Encode()
		if err != nil {
			t.Fatal(err)
		}
		m, err := Decode(file)
		if err != nil {
			t.Fatal(err)
		}
		x := ladder(t, 999, 6, 8, false)
		found := m.On(x.estate).Between(0, 1, 5)
		if got := x.estate.Graph.Passes(found[0].sample.stepsOf(found[0].line)); len(found) != 5 || !slices.Equal(got, x.nodes) {
			t.Errorf("%s predicts %v, want %v", method, got, x.nodes)
		}
		file[len(file)/2]++
		if _, err := Decode(file); !errors.Is(err, nn.ErrDamaged) {
			t.Errorf("a damaged file gives %v", err)
		}
	}
}

func TestAModelEarnsNothingWhereTheTableIsRight(t *testing.T) {
	examples := ladders(t, 30)
	for i, x := range examples {
		in := x.estate.Graph.Intruder(0)
		examples[i], _ = x.estate.Example(x.estate.Graph.Passes(in.Cheapest(1, in.Price)))
	}
	m, _, err := Train(t.Context(), examples, Options{Epochs: 2})
	if err != nil || m.RanksPaths || m.Scores["default_exact"] != 1 {
		t.Errorf("model %+v, error %v", m, err)
	}
}

func TestTrainingStopsWhenAsked(t *testing.T) {
	for _, stage := range []string{"Finding", "Training: Network", "Training the classifiers"} {
		ctx, stop := context.WithCancel(t.Context())
		_, err := Evaluate(ctx, ladders(t, 10), nil, Options{Epochs: 1, Progress: func(now string, _ nn.Progress) {
			if strings.HasPrefix(now, stage) {
				stop()
			}
		}})
		if stop(); !errors.Is(err, context.Canceled) {
			t.Errorf("stopping at %q gives %v", stage, err)
		}
	}
}

func TestTheVerdictCountsEdgesAndWholePaths(t *testing.T) {
	s := sampleOf(ladder(t, 3, 2, 2, false))
	other := slices.Clone(s.nodes)
	other[2] ^= 1
	wrong, err := s.estate.Example(other)
	if err != nil {
		t.Fatal(err)
	}
	samples, guesses := []*sample{s, s, s}, []guess{s.certain(s.line), s.certain(wrong.line), s.certain(s.line[1:])}
	// Of the 9 recorded edges, 3, 1 and 2 are found among 8 predicted.
	for _, v := range []*verdict{judge(samples, guesses), judgeAt(0.5, samples, guesses)} {
		if v.wrong() != 2 || v.valid != 2 || math.Abs(v.edges.F1()-12.0/17) > 1e-9 {
			t.Errorf("%d wrong, %d valid, F1 %v", v.wrong(), v.valid, v.edges.F1())
		}
	}
}

func TestNoEstateIsOnBothSidesOfASplit(t *testing.T) {
	examples := ladders(t, 10)
	examples = slices.Concat(examples, examples)
	sets, by, err := divide(examples, 0.2, 0.2, 1)
	for _, held := range slices.Concat(sets.Validation, sets.Test) {
		if slices.ContainsFunc(sets.Train, func(i int) bool { return examples[i].estate == examples[held].estate }) {
			t.Errorf("example %d leaks", held)
		}
	}
	if by != "estate" || err != nil || len(sets.Test) == 0 {
		t.Errorf("split by %q: %v", by, err)
	}
}
