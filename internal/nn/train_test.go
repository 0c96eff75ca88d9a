package nn

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"testing"
)

// xor is a task that no linear model can learn.
type xor struct {
	params *Params
	mlp    *MLP
	x      *Tensor
	labels []int32
}

func newXOR() *xor {
	m := &xor{params: NewParams(1), x: NewParams(2).Uniform("", 200, 2, 1).Detach()}
	m.mlp = NewMLP(m.params, "mlp", Tanh, 2, 16, 2)
	for i := range m.x.Rows {
		m.labels = append(m.labels, int32(math.Float32bits(m.x.Row(i)[0]*m.x.Row(i)[1])>>31))
	}
	return m
}

func (m *xor) plan(epochs int) Training {
	return Training{Epochs: epochs, Examples: m.x.Rows, Batch: 50, Adam: Adam{Rate: 0.05},
		Loss: func(t *Tape, examples []int) *Tensor {
			var rows, labels []int32
			for _, i := range examples {
				rows, labels = append(rows, int32(i)), append(labels, m.labels[i])
			}
			return t.CrossEntropy(m.mlp.Apply(t, t.Gather(m.x, rows)), labels, nil)
		}}
}

func train(t *testing.T, params *Params, plan Training) Result {
	t.Helper()
	result, err := Train(t.Context(), params, plan)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestTrainLearns(t *testing.T) {
	m := newXOR()
	plan := m.plan(80)
	plan.Schedule = Cosine(0.1)
	var last Progress
	plan.Progress = func(p Progress) { last = p }
	if result := train(t, m.params, plan); result.Loss > 0.15 || last.Step != 320 || last.Steps != 320 {
		t.Errorf("got %+v after %+v", result, last)
	}
}

func TestShardsGiveTheGradientOfTheWholeBatch(t *testing.T) {
	whole, sharded := newXOR(), newXOR()
	plan := sharded.plan(2)
	plan.Shard = 3
	train(t, whole.params, whole.plan(2))
	train(t, sharded.params, plan)
	requireClose(t, "weights", sharded.params.snapshot(nil), whole.params.snapshot(nil))
}

func requireClose(t *testing.T, what string, got, want []float32) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d values, want %d", what, len(got), len(want))
	}
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= 2e-5+1e-4*math.Abs(float64(want[i]))) {
			t.Fatalf("%s[%d] = %v, want %v", what, i, got[i], want[i])
		}
	}
}

func TestEarlyStoppingKeepsTheBestEpoch(t *testing.T) {
	m := newXOR()
	plan, scores := m.plan(10), []float64{-3, -1, -2, -1, 9}
	var seen [][]float32
	plan.Patience = 2
	plan.Validate = func(tape *Tape) float64 {
		if tape.Training() {
			t.Error("validation ran with dropout")
		}
		seen = append(seen, m.params.snapshot(nil))
		return scores[len(seen)-1]
	}
	result := train(t, m.params, plan)
	if result.Epochs != 4 || result.BestEpoch != 2 || result.Score != -1 || !slices.Equal(m.params.snapshot(nil), seen[1]) {
		t.Errorf("got %+v", result)
	}
}

func TestAFailedRunLeavesTheWeightsAlone(t *testing.T) {
	for _, want := range []error{context.Canceled, ErrDiverged} {
		m := newXOR()
		before, plan, steps := m.params.snapshot(nil), m.plan(100), 0
		ctx, cancel := context.WithCancel(t.Context())
		plan.AfterStep = func() {
			if steps++; steps == 6 && errors.Is(want, ErrDiverged) {
				m.x.Data[0] = float32(math.NaN())
			} else if steps == 6 {
				cancel()
			}
		}
		_, err := Train(ctx, m.params, plan)
		cancel()
		if !errors.Is(err, want) || steps > 12 || !slices.Equal(m.params.snapshot(nil), before) {
			t.Errorf("want %v and the old weights; got %v after %d steps", want, err, steps)
		}
	}
}

func TestASeedGivesTheSameBitsOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	const rows = 12000
	for name, build := range operations(t, rows) {
		var first []float32
		for _, cores := range []int{1, 7} {
			runtime.GOMAXPROCS(cores)
			p := NewParams(1)
			x, y, op := p.Uniform("x", rows, 6, 1), p.Uniform("y", rows, 6, 1), build(p)
			tape := NewTape(1)
			// Sum, unlike probe, costs next to nothing; Tanh still makes the gradient differ between elements.
			loss := tape.Sum(tape.Activate(op(tape, x, y), Tanh))
			tape.Backward(loss)
			bits := slices.Clone(loss.Data)
			for _, w := range p.all {
				bits = append(bits, w.sum...)
			}
			if first == nil {
				first = bits
			} else if !slices.Equal(bits, first) {
				t.Errorf("%s differs on %d cores", name, cores)
			}
		}
	}
	var first []float32
	for _, cores := range []int{1, 2, 7} {
		runtime.GOMAXPROCS(cores)
		m := newXOR()
		plan := m.plan(3)
		m.mlp.Dropout, plan.Shard = 0.3, 3
		train(t, m.params, plan)
		if first == nil {
			first = m.params.snapshot(nil)
		} else if !slices.Equal(m.params.snapshot(nil), first) {
			t.Errorf("sharded training differs on %d cores", cores)
		}
	}
}

func TestAdamLeavesUnusedEmbeddingRowsAlone(t *testing.T) {
	p := NewParams(1)
	e := NewEmbedding(p, "e", 4, 3)
	adam, tape := Adam{WeightDecay: 0.1, Clip: 1}, NewTape(1)
	for _, ids := range [][]int32{{1, 3, 1}, {0, -1}} {
		before := NewTensor(4, 3, p.snapshot(nil))
		tape.Backward(tape.Sum(e.Apply(tape, ids)))
		tape.Reset()
		adam.Step(p, 1)
		for row := range 4 {
			if moved := !slices.Equal(e.Table.Row(row), before.Row(row)); moved != slices.Contains(ids, int32(row)) {
				t.Errorf("after looking up %v, row %d moved: %v", ids, row, moved)
			}
		}
	}
}

func TestSchedules(t *testing.T) {
	got := []float64{Cosine(0.2)(0, 10), Cosine(0.2)(2, 10), Cosine(0.2)(6, 10), Cosine(0)(0, 1), Exponential(0.01)(5, 10)}
	for i, want := range []float64{0.5, 1, 0.5, 1, 0.1} {
		if math.Abs(got[i]-want) > 1e-12 {
			t.Errorf("case %d: %v, want %v", i, got[i], want)
		}
	}
}
