package datalog

import (
	"slices"
	"strconv"
)

// Load adds the facts, rules and declarations of a text. An error names the file and line.
func (p *Program) Load(file, text string) error {
	return Parse(file, text, func(e Expr) error {
		at := Place{file, e.Line}
		switch {
		case e.is(":-", 1):
			return directive(at, e.Args[0].Name)
		case e.is("primitive", 1):
			return p.declare(at, e.Args[0], Primitive)
		case e.is("derived", 1):
			return p.declare(at, e.Args[0], Derived)
		case e.is("meta", 1):
			return p.declare(at, e.Args[0], Meta)
		case e.Kind == Compound && e.Name == "interaction_rule":
			return p.describedRule(at, e)
		case e.is(":-", 2):
			return p.addRule(&Rule{Place: at, Number: -1, Weight: 1}, e.Args[0], e.Args[1])
		}
		fact, err := p.Atom(at, e)
		if err == nil {
			p.Add(fact.Pred, fact.Args...)
			if fact.Pred.stated.Line == 0 {
				fact.Pred.stated = at
			}
		}
		return err
	})
}

// directive accepts the hints that a Prolog system needs and this engine does not. Any other directive would have
// run code or read a file, and passing over it would change the answer.
func directive(at Place, word string) error {
	hints := []string{"table", "auto_table", "dynamic", "discontiguous", "multifile", "import", "export", "index",
		"use_module", "style_check", "set_prolog_flag", "use_subsumptive_tabling", "use_variant_tabling"}
	if slices.Contains(hints, word) {
		return nil
	}
	return at.errorf("the directive %q is not supported: a file holds only facts, rules and declarations", word)
}

func (p *Program) declare(at Place, e Expr, role Role) error {
	if err := checkAtom(at, e); err != nil {
		return err
	}
	pred := p.Pred(e.Name, len(e.Args))
	if !pred.declared || pred.Role != Derived {
		pred.Role = role
	}
	pred.declared = true
	return nil
}

// describedRule reads interaction_rule((Conclusion :- Conditions), rule_desc(Text, Weight, Name)). Weight and Name
// may be left out, and the description may be a bare text.
func (p *Program) describedRule(at Place, e Expr) error {
	if len(e.Args) != 2 {
		return at.errorf("expected interaction_rule((Conclusion :- Conditions), rule_desc(Text, Weight))")
	}
	rule := &Rule{Place: at, Number: p.numbered, Weight: 1, Text: e.Args[1].Name}
	p.numbered++
	if about := e.Args[1].Args; len(about) > 0 {
		rule.Text = about[0].Name
		if len(about) > 1 && about[1].Kind == Number {
			rule.Weight, _ = strconv.ParseFloat(about[1].Name, 64) // the lexer has checked the digits
		}
		if len(about) > 2 {
			rule.Name = about[2].Name
		}
	}
	head, conditions := e.Args[0], Expr{Name: "true"}
	if head.is(":-", 2) {
		head, conditions = head.Args[0], head.Args[1]
	}
	if err := p.addRule(rule, head, conditions); err != nil {
		return err
	}
	if !rule.Head.declared {
		rule.Head.Role = Derived
	}
	return nil
}

// Atom interns a parsed fact or goal.
func (p *Program) Atom(at Place, e Expr) (Atom, error) {
	s := scope{program: p, file: at.File}
	return s.atom(e)
}

func checkAtom(at Place, e Expr) error {
	switch {
	case e.Kind != Compound:
		return at.errorf("expected a predicate, found %v", token{kind: tokenName, text: e.String()})
	case len(e.Args) > MaxArity:
		return at.errorf("%s has more than %d arguments", Quote(e.Name), MaxArity)
	case e.is(",", 2):
		return at.errorf("syntax error: a comma joins two facts; end each with a full stop")
	case e.Name == "!" || len(e.Args) == 2 && infixPriority(token{kind: tokenSign, text: e.Name}) > 0:
		return at.errorf("%q is not supported here", e.Name)
	}
	return nil
}

// scope numbers the variables of one clause.
type scope struct {
	program *Program
	file    string
	names   []string
	numbers map[string]Term
}

func (s *scope) atom(e Expr) (Atom, error) {
	at := Place{s.file, e.Line}
	goal := s.program.Goal != "" && e.is(s.program.Goal, 1)
	if goal {
		e = e.Args[0]
	}
	if err := checkAtom(at, e); err != nil {
		return Atom{}, err
	}
	args, err := s.terms(e.Args)
	return Atom{s.program.pred(predKey{e.Name, len(e.Args), goal}), args}, err
}

func (s *scope) terms(exprs []Expr) ([]Term, error) {
	terms := make([]Term, len(exprs))
	for i, e := range exprs {
		switch {
		case e.Kind == Variable:
			terms[i] = s.variable(e.Name)
		case e.Kind == Compound && len(e.Args) == 0:
			terms[i] = s.program.Symbol(e.Name)
		case hasVariable(e):
			return nil, Place{s.file, e.Line}.errorf(
				"a variable inside %v is not supported (a name that holds a dash or slash needs single quotes)",
				token{kind: tokenName, text: e.String()})
		default:
			terms[i] = s.program.intern(s.program.literals, e.String(), true)
		}
	}
	return terms, nil
}

func (s *scope) variable(name string) Term {
	if t, ok := s.numbers[name]; ok {
		return t
	}
	t := ^Term(len(s.names))
	s.names = append(s.names, name)
	if name != "_" {
		if s.numbers == nil {
			s.numbers = map[string]Term{}
		}
		s.numbers[name] = t
	}
	return t
}

func hasVariable(e Expr) bool { return e.Kind == Variable || slices.ContainsFunc(e.Args, hasVariable) }
