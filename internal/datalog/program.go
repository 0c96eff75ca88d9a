package datalog

import (
	"fmt"
	"strings"
)

// Role says how a predicate appears in a Proof.
type Role uint8

// The roles, with the declarations that give them.
const (
	Primitive Role = iota // primitive(p(_)): a premise that is not explained further, even if rules derive it
	Derived               // derived(p(_)): explained by its derivations
	Meta                  // meta(p(_)): must hold, but is left out
)

// Pred is a predicate: a name with a number of arguments, and its facts.
type Pred struct {
	Name string
	Role Role

	// OnDemand lets Run skip facts that no rule could use, unless a fact of the Goal predicate asks for them.
	OnDemand bool

	relation

	number   int32 // in Program.preds
	declared bool
	given    int32 // rows that were there before Run
	rules    []*Rule
	stratum  int
	stated   Place // of the first clause for it in a text
	used     Place // of the first condition on it
	goalsOf  *Pred // for the rows of goal(p(…)): p
}

// Arity returns the number of arguments.
func (p *Pred) Arity() int { return p.arity }

// Len returns the number of facts: those given and, after Run, those derived.
func (p *Pred) Len() int {
	if p.known > 0 {
		return int(p.known)
	}
	return int(p.rows)
}

// Fact returns the arguments of a fact, which the caller must not change.
func (p *Pred) Fact(row int) []Term { return p.row(int32(row)) }

// Every returns the atom that matches all facts of the predicate.
func (p *Pred) Every() Atom {
	args := make([]Term, p.arity)
	for i := range args {
		args[i] = Any
	}
	return Atom{p, args}
}

func (p *Pred) String() string { return fmt.Sprintf("%s/%d", Quote(p.Name), p.arity) }

// Atom is a predicate with arguments.
type Atom struct {
	Pred *Pred
	Args []Term
}

type predKey struct {
	name  string
	arity int
	goal  bool
}

// Program is a set of facts and rules. Fill it, Run it once, then Explain it once. It is not safe for concurrent use.
type Program struct {
	Limits Limits

	// Goal names a predicate whose one argument is itself an atom, as in goal(reaches(a, _)). See Goals.
	Goal string

	// Lenient accepts a named variable that appears only in a rule's conclusion, after the first argument, with a
	// warning. It then stands for every value, as it does in Prolog.
	Lenient bool

	symbols
	preds    []*Pred
	byName   map[predKey]*Pred
	rules    []*Rule
	numbered int
	warnings []*Error
}

// New returns an empty program with the default limits.
func New() *Program {
	return &Program{Limits: DefaultLimits, symbols: newSymbols(), byName: map[predKey]*Pred{}}
}

// Pred returns a predicate, which need not have been mentioned before. Its arity is at most MaxArity.
func (p *Program) Pred(name string, arity int) *Pred {
	return p.pred(predKey{name: name, arity: arity})
}

func (p *Program) pred(key predKey) *Pred {
	pred := p.byName[key]
	if pred == nil {
		pred = &Pred{Name: key.name, number: int32(len(p.preds)), relation: relation{arity: key.arity}}
		p.byName[key] = pred
		p.preds = append(p.preds, pred)
		if key.goal {
			pred.goalsOf, pred.Role = p.Pred(key.name, key.arity), Meta
		}
	}
	return pred
}

// Preds returns the predicates in order of first mention.
func (p *Program) Preds() (preds []*Pred) {
	for _, pred := range p.preds {
		if pred.goalsOf == nil {
			preds = append(preds, pred)
		}
	}
	return preds
}

// Rules returns the rules in the order they were loaded.
func (p *Program) Rules() []*Rule { return p.rules }

// Add states a fact and returns its row. The rows of a predicate count up from 0, and a fact stated twice keeps its
// first row.
func (p *Program) Add(pred *Pred, args ...Term) int {
	if len(args) != pred.arity {
		panic(fmt.Sprintf("datalog: %d arguments for %v", len(args), pred))
	}
	var buffer [MaxArity]Term
	fact := buffer[:copy(buffer[:], args)]
	if openColumns(fact) != 0 {
		numberVariables(fact)
	}
	row, _ := pred.insert(fact)
	return int(row)
}

// Goals returns the atoms named by facts of the Goal predicate. After Run these include the derived ones.
func (p *Program) Goals() (goals []Atom) {
	for _, pred := range p.preds {
		for row := 0; pred.goalsOf != nil && row < pred.Len(); row++ {
			goals = append(goals, Atom{pred.goalsOf, pred.Fact(row)})
		}
	}
	return goals
}

// Format writes an atom as it is written in a program, with "_" for each variable.
func (p *Program) Format(a Atom) string { return string(p.AppendFormat(nil, a)) }

// AppendFormat appends what Format returns.
func (p *Program) AppendFormat(b []byte, a Atom) []byte {
	b = append(b, Quote(a.Pred.Name)...)
	if len(a.Args) == 0 {
		return b
	}
	separator := byte('(')
	for _, t := range a.Args {
		b, separator = append(append(b, separator), p.Text(t)...), ','
	}
	return append(b, ')')
}

// Warnings returns what is legal but probably a slip, since a misspelt fact or condition silently derives nothing.
func (p *Program) Warnings() []*Error {
	warnings := append([]*Error(nil), p.warnings...)
	read := map[string]*Pred{}
	for _, pred := range p.preds {
		if name := strings.ToLower(pred.Name); pred.used.Line > 0 && read[name] == nil {
			read[name] = pred
		}
	}
	for _, pred := range p.Preds() {
		like := read[strings.ToLower(pred.Name)]
		switch {
		case pred.declared:
		case pred.used.Line > 0 && pred.rows == 0 && len(pred.rules) == 0:
			warnings = append(warnings, pred.used.errorf("%v has no facts, rules or declaration, so it never holds", pred))
		case pred.used.Line == 0 && pred.stated.Line > 0 && like != nil:
			warnings = append(warnings, pred.stated.errorf("no rule reads %v; did you mean %v?", pred, like))
		}
	}
	return warnings
}
