package nn

import "glacis/internal/nn/kernel"

// Conv1D is a convolution over sequences, such as the words of texts. Each sequence is padded with zeros so that it
// keeps its length; an even width reaches one further ahead than back.
type Conv1D struct {
	Linear // over the Width rows of a window, side by side
	Width  int
}

// NewConv1D adds the weights of out filters, each over width rows of in columns, to params.
func NewConv1D(params *Params, name string, in, out, width int, act Activation) *Conv1D {
	return &Conv1D{*NewLinear(params, name, width*in, out, act), width}
}

// Apply maps a row for each element of the sequences to a row for each element. [Tape.KMaxBy] pools the result.
func (l *Conv1D) Apply(t *Tape, sequences *Groups, x *Tensor) *Tensor {
	return l.Linear.Apply(t, t.unfold(sequences, x, l.Width))
}

// unfold sets the window around each row of x side by side in that row.
func (t *Tape) unfold(sequences *Groups, x *Tensor, width int) *Tensor {
	sequences.fits(x)
	out, cols := t.result(x.Rows, width*x.Cols, x), x.Cols
	// windows visits each place in each window with the row that belongs there, or -1 beyond the sequence.
	windows := func(data []float32, visit func(place []float32, row int)) {
		sequences.each(out.Cols, func(_ int, rows []int32) {
			for i, centre := range rows {
				for w := range width {
					row := -1
					if j := i + w - (width-1)/2; j >= 0 && j < len(rows) {
						row = int(rows[j])
					}
					visit(data[int(centre)*out.Cols+w*cols:][:cols], row)
				}
			}
		})
	}
	windows(out.Data, func(place []float32, row int) {
		if row < 0 {
			clear(place)
		} else {
			copy(place, x.Row(row))
		}
	})
	out.backward = func(grad []float32) {
		sum := x.shaped(t.Grad(x))
		windows(grad, func(place []float32, row int) {
			if row >= 0 {
				kernel.Add.Apply(sum.Row(row), sum.Row(row), place, 0)
			}
		})
	}
	return out
}
