package detect

import "slices"

// unknownClass stands for Unknown among the numbers of classes, where 0 is normal.
const unknownClass = -1

// opinion is a classifier's on a step or on one of its acts.
type opinion struct {
	class  int
	chance float32 // that it is an attack
}

// classifier follows one stream with one method.
type classifier struct {
	*Model
	method   Method
	follower *follower
	smoothed []float32
}

func (m *Model) classifier(method Method) *classifier {
	c := &classifier{Model: m, method: method}
	if method == GCNLSTM {
		c.follower = &follower{network: m.net}
	}
	return c
}

// opinionOf takes the likeliest attack if any attack is likelier than none.
func opinionOf(chances []float32) opinion {
	if chances[0] >= 0.5 {
		return opinion{0, 1 - chances[0]}
	}
	return opinion{1 + slices.Index(chances[1:], slices.Max(chances[1:])), 1 - chances[0]}
}

// classify returns an opinion on the step as a whole, and one on each act. excused is set if the process departs from
// normal in a way that it did without an attack in training.
func (c *classifier) classify(v *view) (whole opinion, acts []opinion, excused bool) {
	acts = make([]opinion, len(v.acts))
	switch {
	case c.method == counts:
		return opinionOf(c.ofCounts.votes(v.counts)), acts, false
	case c.method == GCNLSTM:
		whole = opinionOf(c.follower.chances(v.graph))
	case v.plant != nil && c.OfPlant != nil:
		votes := c.OfPlant.votes(v.plant)
		for class := range c.smoothed {
			votes[class] = (2*votes[class] + c.smoothed[class]) / 3
		}
		c.smoothed, whole = votes, opinionOf(votes)
	}
	// Where the process is seen, a source's past is no reason to go on: only what it does now counts.
	for k := 0; c.method == Forest && c.OfActs != nil && k < len(acts); k++ {
		if o := opinionOf(c.OfActs.votes(v.acts[k])); o.class != 0 && (v.plant == nil || c.OfPlant == nil || doesMoreThanRead(v.acts[k])) {
			if acts[k] = o; c.ActsLike.likeness(o.class, actSignature(v.acts[k])) < alikeEnough {
				acts[k].class = unknownClass
			}
		}
	}
	if v.plant != nil && c.OfPlant != nil && (whole.class != 0 || v.departs) {
		signature := c.plantSignature(v.plant)
		like := c.PlantLike.likeness(whole.class, signature) >= alikeEnough
		if excused = whole.class == 0 && like; whole.class != 0 && !like {
			whole.class = unknownClass
		}
	} else if whole.class != 0 && !slices.ContainsFunc(v.acts, func(x []float32) bool { return c.ActsLike.likeness(whole.class, actSignature(x)) >= alikeEnough }) {
		whole.class = unknownClass
	}
	return whole, acts, excused
}

func doesMoreThanRead(x []float32) bool {
	return slices.Max(x[writes:probes+1]) > 0 || x[freshReads] > 0 || x[largestRead] > log1p(harmless[largestRead])
}
