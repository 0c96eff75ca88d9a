package datalog

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func run(t rapid.TB, text string) *Program {
	t.Helper()
	p := New()
	p.Goal = "goal"
	if err := p.Load("test.P", text); err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	if err := p.Run(); err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return p
}

func TestLanguage(t *testing.T) {
	const numbers = "n(1). n(2.5). n(10). n(x). n('3').\n"
	for text, want := range map[string]string{
		numbers + "out(X) :- n(X), X > 2.":                          "out(10) out(2.5)",
		numbers + "out(X) :- X =< 2.5, n(X).":                       "out(1) out(2.5)",
		numbers + `out(X) :- n(X), \+ X < 2.5.`:                     "out(10) out(2.5)",
		numbers + "out(X) :- n(X), not(X >= 10), X \\== 1.":         "out(2.5)",
		"a(1). b(2). c(2). out(X) :- (a(X) ; b(X)), c(X) ; X = 7.":  "out(2) out(7)",
		"out(X) :- member(X, [a, 'B']).":                            "out('B') out(a)",
		"a(1). a(2). b(1, z). out(X) :- a(X), not b(X, _).":         "out(2)",
		"out('abc'). out(abc). out(\"abc\"). out(80). out('80').":   "out('80') out(80) out(abc)",
		`out('it''s'). out('it\'s'). out('C:\Users'). out(f(a,1)).`: `out('C:\\Users') out('it''s') out(f(a,1))`,
		":- table out/1.\r% note\r/* a\nb */ out( a ).out(müller).": "out('müller') out(a)",
		"out('\x1b[31m').": `out('\x1b\[31m')`,
	} {
		p := run(t, text)
		var got []string
		for out, row := p.Pred("out", 1), 0; row < out.Len(); row++ {
			got = append(got, p.Format(Atom{out, out.Fact(row)}))
		}
		if slices.Sort(got); strings.Join(got, " ") != want {
			t.Errorf("%s\n got %v\nwant %s", text, got, want)
		}
	}
}

func TestErrorsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"a(1).\nb(2)\nc(3).":                          ":2: syntax error: expected a full stop",
		"a(1).\nb(2, \n\n":                            ":2: syntax error: expected a name",
		"a(1).\r\n\r\nb(10.0.0.1).":                   ":3: syntax error: expected \",\" or \")\"",
		"a(1).\nb('x).\nc('y').":                      ":2: syntax error: the quote",
		"\n/* a(1).\n":                                ":2: syntax error: the comment",
		"a(1),\nb(1).":                                ":1: syntax error: a comma",
		"\nHost(a).":                                  ":2: syntax error: the predicate",
		"\nv(h, CVE-2021-1).":                         ":2: syntax error: expected",
		"\nv(h, Web-server).":                         ":2: a variable inside",
		"\n\np(X, Y) :- q(X).":                        ":3: unsafe rule: Y is in the conclusion",
		"p(X) :- q(X) ; r(_).":                        ":1: unsafe rule: X",
		"p(X) :- q(X), \\+ r(Y).":                     ":1: unsafe rule: Y is tested",
		"p(_X) :- q(a), \\+ r(_X).":                   ":1: unsafe rule: _X is tested",
		"p(X) :- q(X), X < Y.":                        ":1: unsafe rule: Y is tested",
		"q(a).\np(X) :- q(X), \\+ p(X).":              ":2: unsafe rule: it negates",
		"p(X) :- q(Y),\n X is Y + 1.":                 `:2: "is" is not supported`,
		"p(X) :- q(X), !.":                            `:1: "!" is not supported`,
		"\n:- consult(other).":                        `:2: the directive "consult"`,
		"interaction_rule(p).":                        ":1: expected interaction_rule",
		"p(" + strings.Repeat("(", 100_000):           ":1: terms are nested",
		"p(" + strings.Repeat("a,", 32) + "a).":       ":1: p has more than 32",
		"p :- " + strings.Repeat("q,", 70) + "q.":     ":1: the rule has more than 64 conditions",
		"p :- " + strings.Repeat("(q;r),", 40) + "q.": ":1: the rule has more than 1024 alternatives",
	} {
		p := New()
		err := p.Load("f", text)
		if err == nil {
			err = p.Run()
		}
		if err == nil || !strings.HasPrefix(err.Error(), "f"+want) {
			t.Errorf("%.60q\n got %v\nwant f%s", text, err, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	p := New()
	p.Lenient = true
	if err := p.Load("f", "primitive(link(_,_)).\np(X, Y) :- link(X, _), absent(X).\nlink(a).\nother(a)."); err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(p.Warnings())
	for _, want := range []string{"f:2: Y is in the conclusion", "f:2: absent/1 has no facts", "f:3: no rule reads link/1"} {
		if !strings.Contains(got, want) || len(p.Warnings()) != 3 {
			t.Errorf("want %q among three, got %s", want, got)
		}
	}
	if p.Load("f", "p(X, a) :- link(_, _).") == nil {
		t.Error("a conclusion about nothing in particular was accepted")
	}
}

func TestLimits(t *testing.T) {
	for want, limits := range map[string]Limits{
		"100 derived facts": {Facts: 100, Steps: 1e6, Work: 1e6},
		"100 steps":         {Facts: 1e6, Steps: 100, Work: 1e6},
		"100 combinations":  {Facts: 1e6, Steps: 1e6, Work: 100},
	} {
		p := New()
		p.Limits = limits
		err := p.Load("f", "\ninteraction_rule((pair(X, Y) :- n(X), n(Y)), all).")
		for i := range 50 {
			p.Add(p.Pred("n", 1), p.Int(i))
		}
		if err == nil {
			err = p.Run()
		}
		if err == nil {
			_, err = p.Explain(Query{Goals: []Atom{p.Pred("pair", 2).Every()}})
		}
		if err == nil || !strings.HasPrefix(err.Error(), "f:2:") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a stop at %s", err, want)
		}
	}
}

// The work limit counts rows tried, so it shows that evaluation is semi-naive and indexed without timing anything.
func TestWorkIsLinearOnAChain(t *testing.T) {
	const links = 50_000
	p := New()
	p.Limits.Work = 4 * links
	if err := p.Load("f", "interaction_rule((at(Y) :- link(X, Y), at(X)), hop). at(0)."); err != nil {
		t.Fatal(err)
	}
	for i := range links {
		p.Add(p.Pred("link", 2), p.Int(i), p.Int(i+1))
	}
	if err := p.Run(); err != nil {
		t.Fatal(err)
	}
	g, err := p.Explain(Query{Goals: []Atom{{p.Pred("at", 1), []Term{p.Int(links)}}}})
	if err != nil || g.Len() != links {
		t.Fatal(g, err)
	}
	if first := g.Premises(0); g.Source(first[0]) != links-1 || g.Source(first[1]) != -1 {
		t.Errorf("sources %d and %d", g.Source(first[0]), g.Source(first[1]))
	}
}

func TestOnDemandDerivesOnlyWhatIsRead(t *testing.T) {
	const rules = `person(ann). person(bob). host(a). host(b). uses(ann, b).
		pair(P, H) :- person(P), host(H).
		out(P, H) :- pair(P, H), host(H), uses(P, H).`
	for added, want := range map[string]int{"": 1, "other(P) :- pair(P, a).": 3, "goal(pair(_, _)).": 4} {
		p := New()
		p.Goal, p.Pred("pair", 2).OnDemand = "goal", true
		if err := errors.Join(p.Load("f", rules+added), p.Run()); err != nil {
			t.Fatal(err)
		}
		if pairs, out := p.Pred("pair", 2).Len(), p.Pred("out", 2).Len(); pairs != want || out != 1 {
			t.Errorf("with %q: %d pairs, want %d; %d results", added, pairs, want, out)
		}
	}
}

func TestGoalsMayBeDerived(t *testing.T) {
	p := run(t, "goal(at(H, _)) :- vital(H). vital(db). goal(up).")
	var got []string
	for _, goal := range p.Goals() {
		got = append(got, p.Format(goal))
	}
	if want := []string{"at(db,_)", "up"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestQuotedNamesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.OneOf(rapid.String(), rapid.StringMatching(`[a'"\\x1\n]*`)).Draw(t, "name")
		if e, err := ParseTerm(Place{}, Quote(name)); err != nil || e.Name != name {
			t.Fatalf("%s read back as %q: %v", Quote(name), e.Name, err)
		}
	})
}

func TestNoTextCausesAPanic(t *testing.T) {
	words := strings.Fields(`p q X _ 1 -2 ' ( ( ) ) [ ] , , ; . . :- \+ not = \= < goal interaction_rule derived member true %`)
	rapid.Check(t, func(t *rapid.T) {
		p := New()
		p.Goal = "goal"
		if p.Load("f", strings.Join(rapid.SliceOf(rapid.SampledFrom(words)).Draw(t, "words"), " ")) == nil && p.Run() == nil {
			if _, err := p.Explain(Query{Goals: p.Goals(), AsCalled: true}); err != nil {
				t.Fatal(err)
			}
		}
	})
}
