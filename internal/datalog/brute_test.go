package datalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The reference tries every assignment of constants to variables until nothing changes.

var universe = []string{"a", "b", "c"}

type literal struct {
	pred    string // or an operator
	args    []string
	negated bool
}

type clause struct {
	head literal
	body []literal
}

func (l literal) text(values map[string]string) string {
	args := slices.Clone(l.args)
	for i, a := range args {
		if v, ok := values[a]; ok {
			args[i] = v
		}
	}
	if l.pred == "=" || l.pred == `\=` {
		return args[0] + " " + l.pred + " " + args[1]
	}
	return l.pred + "(" + strings.Join(args, ",") + ")"
}

func (c clause) String() string {
	body := []string{"true"}
	for _, l := range c.body {
		if body = append(body, l.text(nil)); l.negated {
			body[len(body)-1] = `\+ ` + l.text(nil)
		}
	}
	if len(c.body) == 0 && c.head.pred < "p" {
		return c.head.text(nil) + "."
	}
	return fmt.Sprintf("interaction_rule((%s :- %s), text).", c.head.text(nil), strings.Join(body, ", "))
}

var variables = []string{"_X", "_Y", "_Z"}

func assignments(visit func(map[string]string)) {
	for n := range 27 {
		visit(map[string]string{"_X": universe[n%3], "_Y": universe[n/3%3], "_Z": universe[n/9]})
	}
}

// bruteForce returns the ground facts, and the ground steps by conclusion.
func bruteForce(strata ...[]clause) (facts map[string]bool, steps map[string]map[string]bool) {
	facts, steps = map[string]bool{}, map[string]map[string]bool{}
	for _, clauses := range strata {
		for before := -1; before < len(facts); {
			before = len(facts)
			for _, c := range clauses {
				assignments(func(values map[string]string) {
					var premises []string
					for _, l := range c.body {
						text := l.text(values)
						holds := facts[text] != l.negated
						if parts := strings.Fields(text); len(parts) == 3 {
							holds = (parts[0] == parts[2]) == (l.pred == "=")
						} else if !l.negated {
							premises = append(premises, text)
						}
						if !holds {
							return
						}
					}
					head := c.head.text(values)
					if facts[head] = true; steps[head] == nil {
						steps[head] = map[string]bool{}
					}
					steps[head][strings.Join(premises, " ")] = true
				})
			}
		}
	}
	return facts, steps
}

func drawClauses(t *rapid.T, heads, positive, negative []string) []clause {
	term := rapid.SampledFrom(slices.Concat(universe, variables, variables))
	pair := rapid.SliceOfN(term, 2, 2)
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) clause {
		c := clause{head: literal{pred: rapid.SampledFrom(heads).Draw(t, "head"), args: pair.Draw(t, "args")}}
		if positive == nil {
			return c
		}
		var bound []string
		for range rapid.IntRange(1, 3).Draw(t, "conditions") {
			l := literal{pred: rapid.SampledFrom(positive).Draw(t, "pred"), args: pair.Draw(t, "args")}
			c.body, bound = append(c.body, l), append(bound, l.args...)
		}
		if test := rapid.SampledFrom(append([]string{"", "", "", "=", `\=`}, negative...)).Draw(t, "test"); test != "" {
			args := rapid.SliceOfN(rapid.SampledFrom(bound), 2, 2).Draw(t, "tested")
			c.body = append(c.body, literal{test, args, slices.Contains(negative, test)})
		}
		return c
	}), 2, 7).Draw(t, "clauses")
}

// ground lists the ground instances of an atom.
func ground(p *Program, a Atom) map[string]bool {
	l := literal{pred: a.Pred.Name}
	for _, t := range a.Args {
		if t.IsVariable() {
			l.args = append(l.args, variables[^t])
		} else {
			l.args = append(l.args, p.Name(t))
		}
	}
	all := map[string]bool{}
	assignments(func(values map[string]string) { all[l.text(values)] = true })
	return all
}

func TestFactsAndStepsAgreeWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		given := drawClauses(t, []string{"e", "f"}, nil, nil)
		lower := drawClauses(t, []string{"p", "q"}, []string{"e", "f", "p", "q"}, []string{"e"})
		upper := drawClauses(t, []string{"r"}, []string{"e", "p", "r"}, []string{"p", "q"})
		var text strings.Builder
		text.WriteString("universe(a, b, c).\n")
		for _, c := range slices.Concat(upper, given, lower) {
			fmt.Fprintln(&text, c)
		}
		p := run(t, text.String())
		wantFacts, wantSteps := bruteForce(given, lower, upper)

		facts := map[string]bool{}
		var goals []Atom
		for _, name := range []string{"e", "f", "p", "q", "r"} {
			pred := p.Pred(name, 2)
			for row := range pred.Len() {
				maps.Copy(facts, ground(p, Atom{pred, pred.Fact(row)}))
			}
			for n := range 9 {
				goals = append(goals, Atom{pred, []Term{p.Symbol(universe[n%3]), p.Symbol(universe[n/3])}})
			}
		}
		if !maps.Equal(facts, wantFacts) {
			t.Fatalf("%s\nfacts %v\nwant  %v", &text, facts, wantFacts)
		}

		g, err := p.Explain(Query{Goals: goals})
		if err != nil || len(g.Goals) != len(facts) {
			t.Fatalf("%s\n%d goals for %d facts: %v", &text, len(g.Goals), len(facts), err)
		}
		for _, n := range g.Goals {
			if want := wantSteps[p.Format(g.Atom(n))]; g.Pred(n).Role == Derived {
				checkSteps(t, g, n, want)
			}
		}
	})
}

// checkSteps wants each true step to be an instance of a found one, and each found one to have a true instance.
func checkSteps(t *rapid.T, g *Proof, n Node, want map[string]bool) {
	covered := map[string]bool{}
	for s, end := g.Steps(n); s < end; s++ {
		sound := false
		for step := range want {
			premises := strings.Fields(step)
			if slices.EqualFunc(g.Premises(s), premises, func(n Node, text string) bool {
				return ground(g.Program, g.Atom(n))[text]
			}) {
				sound, covered[step] = true, true
			}
		}
		if !sound {
			t.Fatalf("a step of %s by line %d is false", g.Program.Format(g.Atom(n)), g.Rule(s).Line)
		}
	}
	if !maps.Equal(covered, want) {
		t.Fatalf("steps of %s: found %v, want %v", g.Program.Format(g.Atom(n)), covered, want)
	}
}
