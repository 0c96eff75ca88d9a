package nn

import (
	"fmt"
	"math"
	"slices"
)

// CheckGradient compares the gradient of loss with finite differences, at up to 24 elements of each weight,
// and describes the first that disagrees. It is for the tests of layers and Custom operations; loss should be of
// about unit size.
func CheckGradient(params *Params, loss func(t *Tape) *Tensor) error {
	start := params.snapshot(nil)
	params.restore(start)
	defer params.restore(start)
	t := NewTape(1)
	t.Backward(loss(t))
	for _, w := range params.all {
		w.allocate()
		scale := 0.0
		for _, g := range w.sum {
			scale = max(scale, math.Abs(float64(g)))
		}
		for i := 0; i < len(w.Data) && w.learns; i += (len(w.Data)/24 + 1) | 1 {
			got, want := float64(w.sum[i]), 0.0
			agrees := func(steps [2]float32) bool {
				want = difference(&w.Data[i], steps[0], steps[1], loss)
				return math.Abs(got-want) <= 0.01*math.Abs(want)+0.005*scale+2e-5
			}
			if !slices.ContainsFunc(differenceSteps, agrees) {
				return fmt.Errorf("gradient of %s[%d] is %g, but finite differences give %g", w.name, i, got, want)
			}
		}
	}
	return nil
}

// differenceSteps are the distances below and above a value. A long step may cross a kink, as of ReLU, a short one
// drowns in rounding, and right beside a kink only one side is smooth; so agreement with any of them is enough.
var differenceSteps = [][2]float32{{1e-2, 1e-2}, {2e-4, 2e-4}, {0, 1e-3}, {1e-3, 0}, {3e-3, 3e-3}, {1e-3, 1e-3}}

func difference(value *float32, below, above float32, loss func(t *Tape) *Tensor) float64 {
	middle := *value
	defer func() { *value = middle }()
	*value = middle + above
	high := loss(NewTape(1)).Value()
	*value = middle - below
	return (high - loss(NewTape(1)).Value()) / float64(below+above)
}
