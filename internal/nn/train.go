package nn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
)

// Training describes a run of [Train]. Only Epochs and Loss must be set.
type Training struct {
	Epochs   int
	Examples int // shuffled each epoch; 0 for a model that takes all its data in every step
	Batch    int // examples in a step; 0 for all
	// Shard, if positive, cuts each batch into parts of this many examples, which go to Loss at the same time on
	// separate tapes. It is the fastest way to train on many small graphs. Loss must then be safe for concurrent use.
	Shard    int
	Seed     uint64
	Adam     Adam
	Schedule Schedule // nil for a constant rate

	// Loss returns the mean loss of the examples with these numbers, or nil if they have nothing to teach.
	Loss func(t *Tape, examples []int) *Tensor
	// Validate scores the model after each epoch, on a tape for prediction; higher is better. The best epoch's
	// weights are the ones kept.
	Validate func(t *Tape) float64
	Patience int // epochs without a better score before training stops; 0 for no limit
	// AfterStep runs after each update, for constraints such as keeping embeddings at unit length.
	AfterStep func()
	// Progress is called after each step, and after each validation.
	Progress func(Progress)
}

// Progress says how far training has come.
type Progress struct {
	Epoch, Epochs int     // Epoch counts from 1
	Step, Steps   int     // over all epochs; early stopping may end training before Steps
	Loss          float64 // mean over this epoch so far
	Score         float64 // the latest from Validate; 0 before the first
}

// Result describes a finished run.
type Result struct {
	Epochs    int     // how many were completed
	BestEpoch int     // whose weights were kept
	Loss      float64 // on the training data, in that epoch
	Score     float64 // from Validate, in that epoch
}

// ErrDiverged reports a loss or a weight that is no longer a number.
var ErrDiverged = errors.New("training diverged: an input is not a finite number, or the learning rate is too high")

// Train fits params. When ctx is cancelled it stops within a step. After that or any other error, params hold
// exactly what they held before the call.
func Train(ctx context.Context, params *Params, plan Training) (Result, error) {
	need(plan.Epochs > 0 && plan.Loss != nil, "Train needs Epochs and Loss")
	before := params.snapshot(nil)
	result, err := newRun(params, plan).epochs(ctx)
	if err == nil && !finite(params.snapshot(nil)) {
		err = ErrDiverged
	}
	if err != nil {
		params.restore(before)
	}
	return result, err
}

type run struct {
	Training
	params *Params
	rand   *rand.Rand
	order  []int
	shards uint64 // how many have run
	tapes  []*Tape
	at     Progress
}

func newRun(params *Params, plan Training) *run {
	r := &run{Training: plan, params: params, rand: rand.New(rand.NewPCG(^plan.Seed, 2))}
	r.order = make([]int, max(1, plan.Examples))
	for i := range r.order {
		r.order[i] = i
	}
	r.Batch = cmp.Or(r.Batch, len(r.order))
	r.Shard = cmp.Or(r.Shard, r.Batch)
	r.Adam.moments = nil
	// Shards run in waves, one for each tape. Several for each core even out shards of unequal size.
	r.tapes = make([]*Tape, min((r.Batch+r.Shard-1)/r.Shard, 4*runtime.GOMAXPROCS(0)))
	for i := range r.tapes {
		r.tapes[i] = NewTape(0)
	}
	r.at = Progress{Epochs: r.Epochs, Steps: r.Epochs * ((len(r.order) + r.Batch - 1) / r.Batch)}
	return r
}

func (r *run) epochs(ctx context.Context) (result Result, err error) {
	var best []float32
	for r.at.Epoch = 1; r.at.Epoch <= r.Epochs; r.at.Epoch++ {
		if err := r.epoch(ctx); err != nil {
			return result, err
		}
		result.Epochs = r.at.Epoch
		if r.Validate == nil {
			result.BestEpoch, result.Loss = r.at.Epoch, r.at.Loss
			continue
		}
		r.validate()
		// A score that is not a number, as from an empty validation set, cannot pick an epoch: the latest stands.
		if best == nil || r.at.Score > result.Score || math.IsNaN(result.Score) {
			result.BestEpoch, result.Loss, result.Score = r.at.Epoch, r.at.Loss, r.at.Score
			best = r.params.snapshot(best)
		} else if r.Patience > 0 && r.at.Epoch-result.BestEpoch >= r.Patience {
			break
		}
	}
	if best != nil {
		r.params.restore(best)
	}
	return result, ctx.Err()
}

// validate lends a training tape's memory to a tape for prediction.
func (r *run) validate() {
	t := &Tape{arena: r.tapes[0].arena}
	r.at.Score = r.Validate(t)
	t.Reset()
	r.tapes[0].arena = t.arena
	r.report()
}

func (r *run) epoch(ctx context.Context) error {
	r.rand.Shuffle(len(r.order), func(i, j int) { r.order[i], r.order[j] = r.order[j], r.order[i] })
	sum, seen := 0.0, 0
	for batch := range slices.Chunk(r.order, r.Batch) {
		loss, err := r.gradient(ctx, batch)
		if err != nil {
			return err
		}
		if math.IsNaN(loss) || math.IsInf(loss, 0) {
			return fmt.Errorf("epoch %d: %w", r.at.Epoch, ErrDiverged)
		}
		factor := 1.0
		if r.Schedule != nil {
			factor = r.Schedule(r.at.Step, r.at.Steps)
		}
		r.Adam.Step(r.params, factor)
		if r.AfterStep != nil {
			r.AfterStep()
		}
		sum, seen = sum+loss*float64(len(batch)), seen+len(batch)
		r.at.Step++
		r.at.Loss = sum / float64(seen)
		r.report()
	}
	return nil
}

// gradient leaves the gradient of the batch's mean loss with the weights. Shards are seeded and summed in their own
// order, so the number of tapes has no effect on the result.
func (r *run) gradient(ctx context.Context, batch []int) (loss float64, err error) {
	shards := slices.Collect(slices.Chunk(batch, r.Shard))
	losses := make([]float64, len(r.tapes))
	for wave := range slices.Chunk(shards, len(r.tapes)) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		for i := range wave {
			r.tapes[i].rand = rand.New(rand.NewPCG(r.Seed, ^r.shards))
			r.shards++
		}
		Parallel(len(wave), func(i int) {
			t, share := r.tapes[i], float64(len(wave[i]))/float64(len(batch))
			losses[i] = 0
			if out := r.Loss(t, wave[i]); out != nil {
				losses[i] = share * out.Value()
				t.differentiate(out, float32(share))
			}
			t.Reset()
		})
		for i := range wave {
			r.tapes[i].deposit()
			loss += losses[i]
		}
	}
	return loss, nil
}

func (r *run) report() {
	if r.Progress != nil {
		r.Progress(r.at)
	}
}

func finite(values []float32) bool {
	return !slices.ContainsFunc(values, func(v float32) bool { return !(v >= -math.MaxFloat32 && v <= math.MaxFloat32) })
}
