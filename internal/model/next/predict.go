package next

import (
	"cmp"
	"fmt"
	"slices"

	"glacis/internal/nn"
	"glacis/internal/nn/metric"
)

// Question is what has been seen, and where.
type Question struct {
	Observed []int // oldest first; at least one
	Method   Method
	// Plant is the chance that the next technique is of ICS, where the intruder's place says more than the last
	// technique does. If it is nil, the flows decide.
	Plant *float64
}

// Guess is a technique with its probability.
type Guess struct {
	Technique int
	Score     float64
	Reason    string
}

// Chain is a way that an intrusion may go on. Each guess supposes those before it.
type Chain struct {
	Guesses []Guess
	Score   float64
}

// outlook is the prediction after one history.
type outlook struct {
	*Model
	history []int
	x       *nn.Tensor // nil for the network
	chances []float32
}

func (m *Model) outlook(q Question) outlook {
	o := outlook{Model: m, history: slices.Clone(q.Observed[max(0, len(q.Observed)-longestHistory):])}
	slices.Reverse(o.history)
	last := o.history[0]
	var logits []float32
	if cmp.Or(q.Method, m.Best) == RGCN {
		logits = m.decoder.after(m.vectors, last, len(m.Techniques))
	} else {
		o.x = m.Background.features(o.history)
		m.Habits.fill(m.Vocabulary, o.history, o.x)
		logits = m.Weights.logits(o.x)
	}
	ics := m.Habits.icsShare(m.Vocabulary, last)
	if q.Plant != nil {
		ics = float32(*q.Plant)
	}
	o.chances = m.chances(logits, last, ics)
	return o
}

// Next ranks the techniques that may follow. top is 0 for all.
func (m *Model) Next(q Question, top int) (guesses []Guess) {
	o := m.outlook(q)
	for _, c := range metric.Order(o.chances) {
		if o.chances[c] == 0 || top > 0 && len(guesses) == top {
			break
		}
		guesses = append(guesses, o.guess(c))
	}
	return guesses
}

// Chains unrolls the likeliest ways to go on for some steps, by beam search. A chain takes no technique twice, and
// none that was seen, since repeats would fill it and tell nothing.
func (m *Model) Chains(q Question, depth, count int) []Chain {
	chains := []Chain{{Score: 1}}
	for range depth {
		var longer []Chain
		for _, chain := range chains {
			supposed := q
			for _, g := range chain.Guesses {
				supposed.Observed = append(slices.Clip(supposed.Observed), g.Technique)
			}
			o := m.outlook(supposed)
			fresh := slices.DeleteFunc(metric.Order(o.chances), func(c int) bool { return slices.Contains(supposed.Observed, c) })
			for _, c := range fresh[:min(count, len(fresh))] {
				longer = append(longer, Chain{append(slices.Clip(chain.Guesses), o.guess(c)), chain.Score * float64(o.chances[c])})
			}
		}
		slices.SortStableFunc(longer, func(a, b Chain) int { return cmp.Compare(b.Score, a.Score) })
		chains = chains[:0]
		for _, chain := range longer { // of those with the same techniques, only the likeliest order
			if len(chains) < count && !slices.ContainsFunc(chains, func(kept Chain) bool { return slices.Equal(kept.set(), chain.set()) }) {
				chains = append(chains, chain)
			}
		}
	}
	return chains
}

func (c Chain) set() (techniques []int) {
	for _, g := range c.Guesses {
		techniques = append(techniques, g.Technique)
	}
	return distinct(techniques)
}

// Unseen ranks what the intruder has probably used as well, in whatever order, without being noticed.
func (m *Model) Unseen(observed []int, top int) (guesses []Guess) {
	chances := m.Background.company.chances([][]int{distinct(observed)}, 0).Data
	for _, c := range metric.Order(chances) {
		if chances[c] > 0 && len(guesses) < top && slices.ContainsFunc(observed, func(t int) bool { return m.domain(t) == m.domain(c) }) {
			guesses = append(guesses, Guess{c, float64(chances[c]), m.keepsCompany(observed, c)})
		}
	}
	return guesses
}

func (m *Model) keepsCompany(history []int, c int) string {
	with := slices.MaxFunc(history, func(a, b int) int { return cmp.Compare(m.Background.With.of(a, c), m.Background.With.of(b, c)) })
	if m.Background.With.of(with, c) == 0 {
		return "It fits what reports name together with these techniques."
	}
	return fmt.Sprintf("Reports name it together with %s.", m.Techniques[with].Name)
}

// guess gives the reason that is the most direct, and otherwise the group of features that lifts the technique most
// above the others.
func (o outlook) guess(c int) Guess {
	g, last := Guess{Technique: c, Score: float64(o.chances[c])}, o.history[0]
	switch n := o.Habits.Follows[last][c]; {
	case n > 1:
		g.Reason = fmt.Sprintf("It followed %s in %d unrelated intrusions.", o.Techniques[last].Name, n)
	case o.x == nil:
		g.Reason = fmt.Sprintf("Its tactics, users and data in ATT&CK are like those of what follows %s.", o.Techniques[last].Name)
	case slices.Contains(o.history, c):
		g.Reason = "It was used before, and intruders repeat what works."
	case n == 1:
		g.Reason = fmt.Sprintf("It followed %s in one recorded intrusion.", o.Techniques[last].Name)
	default:
		g.Reason = o.weightiest(c)
	}
	return g
}

func (o outlook) weightiest(c int) string {
	last, recently := o.history[0], o.history[:min(len(o.history), recent)]
	// The yardstick is the candidates as they are weighed, so that a reason says why this one rather than the next.
	var t nn.Tape
	usual, row := t.MatMul(nn.NewTensor(1, len(o.chances), o.chances), o.x).Data, o.x.Row(c)
	lift := func(g group) (total float32) {
		for f := g.from; f < g.to; f++ {
			total += o.Weights[f] * (row[f] - usual[f])
		}
		return total
	}
	switch best := slices.MaxFunc(groups[1:len(groups)-1], func(a, b group) int { return cmp.Compare(lift(a), lift(b)) }); {
	case best.from == inFlows && o.Habits.Present[c] > 0:
		return fmt.Sprintf("It is in %.0f of the recorded intrusions.", o.Habits.Present[c])
	case best.from == stageLift && row[stageLift] > 0:
		return fmt.Sprintf("%s often comes after %s.", o.Tactics[o.Techniques[c].Tactics[0]].Name, o.Tactics[o.Techniques[last].Tactics[0]].Name)
	case best.from == likeLast:
		like := slices.MaxFunc(recently, func(a, b int) int { return cmp.Compare(o.Background.Like.of(a, c), o.Background.Like.of(b, c)) })
		return fmt.Sprintf("ATT&CK describes it in the same terms as %s.", o.Techniques[like].Name)
	}
	return o.keepsCompany(recently, c)
}
