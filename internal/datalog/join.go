package datalog

// join finds the ways to satisfy a body. A variable ^i is bound in values[i], to a constant or to another variable,
// and holds itself while it is free. It may stay free after a match, if the fact had a variable there.
type join struct {
	program *Program
	values  []Term
	trail   []Term // variables to free when backing up
	order   []*condition
	fresh   int                      // the condition held to the last round's rows, or a negative number
	matched [MaxConditions + 1]int32 // by condition.position, a guard included: the row in use
	found   func()                   // called for each way
	work    int64                    // rows that may still be tried; below zero, the join unwinds
}

func (j *join) reset(variables int) {
	j.values, j.trail = j.values[:0], j.trail[:0]
	for i := range variables {
		j.values = append(j.values, ^Term(i))
	}
}

func (j *join) value(t Term) Term {
	for t < 0 && j.values[^t] != t {
		t = j.values[^t]
	}
	return t
}

func (j *join) unify(a, b Term) bool {
	a, b = j.value(a), j.value(b)
	if a >= 0 {
		a, b = b, a
	}
	if a == b || a >= 0 {
		return a == b
	}
	j.values[^a] = b
	j.trail = append(j.trail, a)
	return true
}

func (j *join) undo(mark int) {
	for _, v := range j.trail[mark:] {
		j.values[^v] = v
	}
	j.trail = j.trail[:mark]
}

// match unifies arguments with a row. A variable of the row constrains them only where it appears again.
func (j *join) match(args, row []Term) bool {
	nextNew := ^Term(0)
	for i, t := range row {
		if t == nextNew {
			nextNew--
			continue
		}
		if t < 0 {
			first := 0
			for row[first] != t {
				first++
			}
			t = args[first]
		}
		if !j.unify(args[i], t) {
			return false
		}
	}
	return true
}

// instance writes arguments as they are now bound, in the form of a row.
func (j *join) instance(args []Term, into *[MaxArity]Term) []Term {
	row, open := into[:len(args)], false
	for i, t := range args {
		row[i] = j.value(t)
		open = open || row[i] < firstConstant
	}
	if open {
		numberVariables(row)
	}
	return row
}

// solve satisfies the conditions from depth on.
func (j *join) solve(depth int) {
	if depth == len(j.order) {
		j.found()
		return
	}
	c := j.order[depth]
	switch {
	case c.op == opSame:
		mark := len(j.trail)
		if j.unify(c.args[0], c.args[1]) {
			j.solve(depth + 1)
		}
		j.undo(mark)
	case c.op != opHolds:
		j.test(c, depth)
	case c.position == j.fresh:
		for row := c.pred.old; row < c.pred.known && j.try(c, row, depth); row++ {
		}
	case c.position < j.fresh:
		// Combinations with a new row here are found when this condition has its own turn.
		j.lookUp(c, c.pred.old, depth)
	default:
		j.lookUp(c, c.pred.known, depth)
	}
}

// try goes on with one row for a condition, and reports whether to look at further rows. For a negated condition
// the first match settles the matter.
func (j *join) try(c *condition, row int32, depth int) bool {
	j.work--
	mark := len(j.trail)
	matches := j.match(c.args, c.pred.row(row))
	if matches && c.op == opHolds {
		j.matched[c.position] = row
		j.solve(depth + 1)
	}
	j.undo(mark)
	return j.work >= 0 && (c.op == opHolds || !matches)
}

// lookUp tries the rows below limit that may match, and reports whether it got through them all.
func (j *join) lookUp(c *condition, limit int32, depth int) bool {
	var buffer [MaxArity]Term
	var bound columns
	r, want := &c.pred.relation, buffer[:len(c.args)]
	for i, t := range c.args {
		if want[i] = j.value(t); want[i] >= 0 {
			bound |= 1 << i
		}
	}
	j.work -= int64(len(r.shapes) / 2)
	for _, s := range r.shapes {
		switch key := bound &^ s.open; key {
		case 0:
			for _, row := range s.rows {
				if row < limit && !j.try(c, row, depth) {
					return false
				}
			}
		case r.all():
			if row := r.find(want); row >= 0 && row < limit && !j.try(c, row, depth) {
				return false
			}
		default:
			x := r.index(s, key)
			last := *x.slot(r, s, want) - 1
			for at, more := last, last >= 0; more; more = at != last {
				at = x.next[at]
				if row := s.rows[at]; row < limit && !j.try(c, row, depth) {
					return false
				}
			}
		}
	}
	return true
}

// test decides a comparison or a negation. A fact that holds for every value cannot say "every value but this
// one", so a variable that is still free here runs through the program's constants.
func (j *join) test(c *condition, depth int) {
	for _, t := range c.needs {
		if free := j.value(t); free < 0 {
			for k := firstConstant; int(k) < len(j.program.text) && j.work >= 0; k++ {
				j.work--
				j.values[^free] = k
				j.test(c, depth)
			}
			j.values[^free] = free
			return
		}
	}
	if j.passes(c, depth) {
		j.solve(depth + 1)
	}
}

func (j *join) passes(c *condition, depth int) bool {
	if c.op == opFails {
		return j.lookUp(c, c.pred.known, depth)
	}
	left, right := j.value(c.args[0]), j.value(c.args[1])
	if c.op == opDiffers {
		return left != right
	}
	a, aIsNumber := j.program.number(left)
	b, bIsNumber := j.program.number(right)
	return aIsNumber && bIsNumber && (a < b || a == b && c.op == opAtMost)
}
