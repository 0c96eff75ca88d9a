package datalog

import (
	"strconv"
	"strings"
)

// Kind says what an Expr is.
type Kind uint8

// The kinds of Expr.
const (
	Compound Kind = iota // a name, with arguments or without
	Variable
	Number
	List
)

// Expr is a term as it was written. An operator is a Compound named after it.
type Expr struct {
	Kind Kind
	Name string
	Args []Expr
	Line int
}

func (e Expr) is(name string, arity int) bool {
	return e.Kind == Compound && e.Name == name && len(e.Args) == arity
}

// String writes the term without spaces or operators.
func (e Expr) String() string {
	if e.Kind == Variable || e.Kind == Number {
		return e.Name
	}
	args := make([]string, len(e.Args))
	for i, a := range e.Args {
		args[i] = a.String()
	}
	switch {
	case e.Kind == List:
		return "[" + strings.Join(args, ",") + "]"
	case len(args) == 0:
		return Quote(e.Name)
	}
	return Quote(e.Name) + "(" + strings.Join(args, ",") + ")"
}

// Operators have the priorities of ISO Prolog: a higher one binds more loosely.
const (
	clausePriority   = 1200
	argumentPriority = 999
)

func infixPriority(t token) int {
	if t.kind != tokenSign && t.kind != tokenPunct && t.kind != tokenName {
		return 0
	}
	switch t.text {
	case ":-":
		return clausePriority
	case ";":
		return 1100
	case "->":
		return 1050
	case ",":
		return 1000
	case "=", `\=`, "==", `\==`, "<", ">", "=<", ">=", "=:=", `=\=`, "is":
		return 700
	case "+", "-", "*", "/", ":":
		return 500
	}
	return 0
}

type parser struct {
	lexer
	ahead    token
	lastLine int // of the token before ahead
}

// Parse calls visit for each clause of a text. Directives, the clauses that begin with ":-", are passed as a
// Compound named ":-" whose one argument is the directive's first word.
func Parse(file, text string, visit func(Expr) error) error {
	p := parser{lexer: lexer{Place{file, 1}, text}}
	if err := p.advance(); err != nil {
		return err
	}
	for p.ahead.kind != tokenEOF {
		e, err := p.clause()
		if err != nil {
			return err
		}
		if p.ahead.kind != tokenEnd {
			return Place{file, p.lastLine}.errorf("syntax error: expected a full stop, found %v", p.ahead)
		}
		if err := visit(e); err != nil {
			return err
		}
		if err := p.advance(); err != nil {
			return err
		}
	}
	return nil
}

// ParseTerm reads one term, with or without a full stop.
func ParseTerm(at Place, text string) (Expr, error) {
	p := parser{lexer: lexer{at, text}}
	if err := p.advance(); err != nil {
		return Expr{}, err
	}
	e, err := p.term(argumentPriority, 0)
	if err == nil && p.ahead.kind == tokenEnd {
		err = p.advance()
	}
	if err == nil && p.ahead.kind != tokenEOF {
		err = p.expected("the end of the term")
	}
	return e, err
}

func (p *parser) advance() (err error) {
	p.lastLine = p.ahead.line
	p.ahead, err = p.next()
	return err
}

func (p *parser) at(punct string) bool { return p.ahead.kind == tokenPunct && p.ahead.text == punct }

func (p *parser) expected(what string) error {
	at, hint := Place{p.File, p.ahead.line}, ""
	if p.ahead.kind == tokenEOF {
		at.Line = max(p.lastLine, 1)
	} else if p.ahead.kind != tokenPunct && p.ahead.line == p.lastLine {
		hint = " (a name that holds a dot, dash or space needs single quotes)"
	}
	return at.errorf("syntax error: expected %s, found %v%s", what, p.ahead, hint)
}

func (p *parser) clause() (Expr, error) {
	if p.ahead.kind != tokenSign || p.ahead.text != ":-" {
		return p.term(clausePriority, 0)
	}
	line := p.ahead.line
	err := p.advance()
	word := Expr{Name: p.ahead.text, Line: line}
	for err == nil && p.ahead.kind != tokenEnd && p.ahead.kind != tokenEOF {
		err = p.advance()
	}
	return Expr{Name: ":-", Args: []Expr{word}, Line: line}, err
}

// term reads operators up to a priority. All group to the right, so that depth bounds the height of the result.
func (p *parser) term(limit, depth int) (Expr, error) {
	if depth > MaxNesting {
		return Expr{}, p.errorf("terms are nested more than %d deep", MaxNesting)
	}
	left, err := p.primary(depth)
	for err == nil {
		op := p.ahead
		priority := infixPriority(op)
		if priority == 0 || priority > limit {
			break
		}
		if err = p.advance(); err != nil {
			break
		}
		var right Expr
		right, err = p.term(priority, depth+1)
		left = Expr{Name: op.text, Args: []Expr{left, right}, Line: left.Line}
	}
	return left, err
}

func (p *parser) primary(depth int) (Expr, error) {
	t := p.ahead
	e := Expr{Name: t.text, Line: t.line}
	opens := p.at("(") || p.at("[")
	negates := t.kind == tokenSign && t.text == `\+` || t.kind == tokenName && (t.text == "not" || t.text == "tnot")
	if !opens && !negates && !p.at("!") && (t.kind < tokenName || t.kind > tokenNumber) {
		return e, p.expected("a name, number or variable")
	}
	err := p.advance()
	switch {
	case err != nil:
	case t.kind == tokenVariable:
		e.Kind = Variable
		if p.at("(") {
			err = p.errorf("syntax error: the predicate %v must start with a small letter", t)
		}
	case t.kind == tokenNumber:
		e.Kind = Number
		if n, err := strconv.Atoi(t.text); err == nil && t.text[0] == '0' {
			e.Name = strconv.Itoa(n)
		}
	case opens && t.text == "(":
		if e, err = p.term(clausePriority, depth+1); err == nil {
			err = p.close(")")
		}
	case opens:
		e.Kind = List
		if p.at("]") {
			return e, p.advance()
		}
		e.Args, err = p.arguments("]", depth)
	case p.at("("):
		if err = p.advance(); err == nil {
			e.Args, err = p.arguments(")", depth)
		}
	case negates && p.ahead.kind >= tokenName && p.ahead.kind <= tokenNumber:
		e.Args = make([]Expr, 1)
		e.Args[0], err = p.term(900, depth+1)
	}
	return e, err
}

func (p *parser) arguments(closer string, depth int) ([]Expr, error) {
	args := make([]Expr, 0, 4)
	for {
		a, err := p.term(argumentPriority, depth+1)
		if err != nil {
			return nil, err
		}
		args = append(args, a)
		if !p.at(",") {
			return args, p.close(closer)
		}
		if err := p.advance(); err != nil {
			return nil, err
		}
	}
}

func (p *parser) close(closer string) error {
	if !p.at(closer) {
		return p.expected(`"," or "` + closer + `"`)
	}
	return p.advance()
}
