package nn

import "glacis/internal/nn/kernel"

// SAGE is GraphSAGE (Hamilton et al., 2017) with the mean, and a weight for each kind of edge:
//
//	out[v] = Act(x[v]·Root + Σ over kinds k of mean(x[u] over edges u → v of kind k)·Weight[k] + Bias)
//
// With one kind it ignores the graph's kinds, and is plain GraphSAGE.
type SAGE struct {
	Weight     *Tensor // the kinds' in×out matrices, one below the other
	Root, Bias *Tensor
	Act        Activation
}

// NewSAGE adds a typed GraphSAGE layer's weights to params.
func NewSAGE(params *Params, name string, in, out, kinds int, act Activation) *SAGE {
	return &SAGE{
		params.Uniform(name+".weight", kinds*in, out, glorot(in, out)),
		params.Glorot(name+".root", in, out), params.Uniform(name+".bias", 1, out, 0), act,
	}
}

// Apply maps a row for each node to a row for each node.
func (l *SAGE) Apply(t *Tape, g *Graph, x *Tensor) *Tensor {
	g.fits(x)
	if l.Weight.Rows == x.Cols {
		return t.convolve(g.untypedMean, x, l)
	}
	need(l.Weight.Rows >= g.kinds*x.Cols, "a %v weight for %d kinds of edge and %v features", l.Weight, g.kinds, x)
	return t.convolve(g.mean, x, l)
}

// RGCN is the relational graph convolution of Schlichtkrull et al. (2018). It is typed GraphSAGE whose weights may be
// mixtures of a few shared bases, so that rare kinds of edge learn from common ones.
type RGCN struct {
	SAGE         // with bases, Weight has one flattened basis in each row
	Mix  *Tensor // kinds×bases, or nil
}

// NewRGCN adds a relational layer's weights to params. With 0 bases each kind has a weight of its own.
func NewRGCN(params *Params, name string, in, out, kinds, bases int, act Activation) *RGCN {
	if bases == 0 {
		return &RGCN{SAGE: *NewSAGE(params, name, in, out, kinds, act)}
	}
	l := &RGCN{*NewSAGE(params, name, in, out, bases, act), params.Glorot(name+".mix", kinds, bases)}
	l.Weight.Rows, l.Weight.Cols = bases, in*out
	return l
}

// Apply maps a row for each node to a row for each node.
func (l *RGCN) Apply(t *Tape, g *Graph, x *Tensor) *Tensor {
	mixed := l.SAGE
	if l.Mix != nil {
		mixed.Weight = t.Reshape(t.MatMul(l.Mix, l.Weight), l.Mix.Rows*l.Root.Rows, l.Root.Cols)
	}
	return mixed.Apply(t, g, x)
}

// GCN is the graph convolution of Kipf and Welling (2017). It gives every node one loop, and ignores kinds of edge.
type GCN struct{ Linear }

// NewGCN adds a graph convolution's weights to params.
func NewGCN(params *Params, name string, in, out int, act Activation) *GCN {
	return &GCN{*NewLinear(params, name, in, out, act)}
}

// Apply maps a row for each node to a row for each node.
func (l *GCN) Apply(t *Tape, g *Graph, x *Tensor) *Tensor {
	g.fits(x)
	if l.Weight.Cols >= x.Cols {
		return t.convolve(g.symmetrical, x, &SAGE{Weight: l.Weight, Bias: l.Bias, Act: l.Act})
	}
	// The layer narrows its input, so less travels along the edges if the weight comes first. The loops give every
	// node a sum, so the plan's rows are simply the nodes.
	h := t.MatMul(x, l.Weight)
	out := t.result(h.Rows, h.Cols, h, l.Bias)
	along := g.symmetrical.along()
	sumRows(along.sums, along.weight, out.matrix(), repeated(l.Bias, out), h.matrix(), l.Act)
	out.backward = func(grad []float32) {
		t.revert(out, l.Act, l.Bias)
		if h.learns {
			against := g.symmetrical.against()
			sum, init := t.gradMatrix(h)
			sumRows(against.sums, against.weight, sum, init, out.shaped(grad), Identity)
		}
	}
	return out
}

// sumRows sets the dense dst to act(init + s·src), on all cores.
func sumRows(s *kernel.Sparse, weight []float32, dst, init, src kernel.Matrix, act Activation) {
	_, entries := s.Span(0, s.Rows())
	rowSpans(dst.Rows, dst.Cols*(1+entries/max(1, 4*dst.Rows)), func(lo, hi int) {
		s.Sum(dst.Slice(lo, hi), init.Slice(lo, hi), lo, s.Of(weight, lo, hi), src)
		act.apply(dst.Data[lo*dst.Cols : hi*dst.Cols])
	})
}

// convolve computes l's formula with the edge weights of c; l.Root may be nil. Each block of nodes is finished while
// it is in the cache, and nothing but the result is stored.
func (t *Tape) convolve(c convolution, x *Tensor, l *SAGE) *Tensor {
	in, cols := x.Cols, l.Weight.Cols
	need(in > 0 && l.Weight.Rows%in == 0 && (l.Root == nil || l.Root.Rows == in), "%v features for a %v weight", x, l.Weight)
	out, p := t.result(x.Rows, cols, x, l.Weight, l.Root, l.Bias), c.along()
	bias := repeated(l.Bias, out)
	spans(x.Rows, blockRows, func(lo, hi int) {
		spare := borrow(blockRows * (in + cols))
		defer spare.release()
		block := out.matrix().Slice(lo, hi)
		if l.Root != nil {
			kernel.Mul(block, bias.Slice(lo, hi), x.matrix().Slice(lo, hi), l.Root.matrix())
		} else {
			kernel.Copy(block, bias.Slice(lo, hi))
		}
		for _, b := range p.blocks[lo/blockRows] {
			sums := p.gather(b, x.matrix(), spare.data)
			b.spread(block, sums, l.Weight.matrix().Slice(b.kind*in, (b.kind+1)*in), spare.data[blockRows*in:])
		}
		l.Act.apply(out.Data[lo*cols : hi*cols])
	})
	out.backward = func(grad []float32) {
		t.revert(out, l.Act, l.Bias)
		t.revertConvolution(c, x, l, out.shaped(grad))
	}
	return out
}

// revertConvolution passes back grad, the gradient before the activation. With S the sums of grad against the edges
// of a kind, x gains S·Weightᵀ and the weight gains xᵀ·S, so one pass over the edges serves both. When x needs no
// gradient, the sums of x along the edges serve the weight as well, and are usually narrower.
func (t *Tape) revertConvolution(c convolution, x *Tensor, l *SAGE, grad kernel.Matrix) {
	in, cols := x.Cols, grad.Cols
	var p *plan
	var xGrad, xInit kernel.Matrix
	var turned []kernel.Matrix // the transposed weight in each slot, and the root's after them
	if x.learns {
		p = c.against()
		xGrad, xInit = t.gradMatrix(x)
		turned = t.transposeWeights(l, in, p.kinds)
	} else {
		p = c.along()
	}
	root, size := len(p.kinds), in*cols
	// Each shard zeroes and sums a gradient for every kind, which must stay small beside its share of the products.
	least := 1 + 32*len(p.kinds)*len(p.blocks)/max(1, p.sums.Rows()+x.Rows)
	sum := t.reduce(len(p.blocks), least, (root+1)*size, func(first, end int, sum []float32) {
		spare := borrow(blockRows * (in + cols))
		defer spare.release()
		narrow, wide := spare.data[:blockRows*in], spare.data[blockRows*in:]
		addToSlot := func(slot int, inputs, grads kernel.Matrix) {
			w := kernel.Dense(sum[slot*size:], in, cols)
			kernel.Mul(w, w, inputs.T(), grads)
		}
		for i := first; i < end; i++ {
			lo, hi := i*blockRows, min((i+1)*blockRows, x.Rows)
			inputs, grads, block := x.matrix().Slice(lo, hi), grad.Slice(lo, hi), xGrad.Slice(lo, hi)
			if l.Root != nil {
				addToSlot(root, inputs, grads)
			}
			if x.learns && l.Root != nil {
				kernel.Mul(block, xInit.Slice(lo, hi), grads, turned[root])
			} else if x.learns {
				kernel.Copy(block, xInit.Slice(lo, hi))
			}
			for _, b := range p.blocks[i] {
				if !x.learns {
					addToSlot(b.slot, p.gather(b, x.matrix(), narrow), b.pick(grads, wide))
					continue
				}
				sums := p.gather(b, grad, wide)
				addToSlot(b.slot, b.pick(inputs, narrow), sums)
				b.spread(block, sums, turned[b.slot], narrow)
			}
		}
	})
	if weightGrad := t.Grad(l.Weight); weightGrad != nil {
		for slot, kind := range p.kinds {
			part := weightGrad[kind*size:][:size]
			kernel.Add.Apply(part, part, sum[slot*size:], 0)
		}
	}
	t.addGrad(l.Root, sum[root*size:], 1)
	t.arena.give(sum)
	for _, w := range turned {
		t.arena.give(w.Data)
	}
}

func (t *Tape) transposeWeights(l *SAGE, in int, kinds []int) (turned []kernel.Matrix) {
	for _, kind := range kinds {
		turned = append(turned, t.dense(l.Weight.matrix().Slice(kind*in, (kind+1)*in).T()))
	}
	if l.Root != nil {
		turned = append(turned, t.dense(l.Root.matrix().T()))
	}
	return turned
}
