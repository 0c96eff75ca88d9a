package attack

import (
	"maps"
	"slices"
)

// Overlay is a graph's steps as they would be after some fixes. Nil changes nothing.
type Overlay struct {
	changed bitset
	weaker  map[StepID]cost // what a changed step costs extra; one that is not here is removed
}

// With returns an overlay in which these fixes are made too.
func (g *Graph) With(o *Overlay, fixes ...FixID) *Overlay {
	o = g.copyOverlay(o)
	for _, f := range fixes {
		leaves := g.Fixes[f].Left()
		for _, id := range g.StepsOf(f) {
			if leaves == 0 {
				o.remove(id)
			} else if extra := o.extra(id); extra != never {
				o.changed.set(int32(id))
				o.weaker[id] = extra + costOf(leaves)
			}
		}
	}
	return o
}

func (g *Graph) copyOverlay(o *Overlay) *Overlay {
	if o == nil {
		return &Overlay{newBitset(g.Steps()), map[StepID]cost{}}
	}
	return &Overlay{slices.Clone(o.changed), maps.Clone(o.weaker)}
}

func (o *Overlay) remove(id StepID) {
	o.changed.set(int32(id))
	delete(o.weaker, id)
}

// extra returns what the overlay adds to a step's cost: never if it removes the step.
func (o *Overlay) extra(id StepID) cost {
	if o == nil || !o.changed.has(int32(id)) {
		return 0
	}
	return o.changedBy(id)
}

func (o *Overlay) changedBy(id StepID) cost {
	if extra, ok := o.weaker[id]; ok {
		return extra
	}
	return never
}
