// Package datalog derives everything that follows from facts and rules, and says why each conclusion holds.
//
// A [Program] is filled from text ([Program.Load]) or from code ([Program.Add]). [Program.Run] computes its least
// model bottom-up and semi-naively: each round joins only what the round before found. Terms are interned integers,
// a predicate is one flat array of rows, and a hash index is built for each set of columns that a join asks for.
//
// A fact may hold variables, as in link(hub, _) or link(X, X). Such a fact stays one row and is matched by
// unification, so "everything reaches everything" costs one row and not a square. Negation is stratified.
//
// Provenance is not recorded while the model grows. [Program.Explain] recovers it afterwards by joining each rule
// backwards from the goals against the finished model, which yields every derivation of every fact that matters, with
// variables filled in as far as the goal fixes them, and spends no memory on the rest.
//
// The text form is the subset of Prolog that docs/rules.md describes.
package datalog

import "fmt"

// Limits on what is read. All lie far above what rules written by people need.
const (
	MaxArity        = 32   // arguments of a predicate: a set of columns is one uint32
	MaxNesting      = 500  // depth of a term, each condition of a rule counting as one level
	MaxConditions   = 64   // conditions of a rule
	MaxAlternatives = 1024 // ways to satisfy one rule through ";" and member/2
)

// Limits bound an evaluation, so that a rule which pairs everything with everything ends in a message.
type Limits struct {
	Facts int   // facts derived by Run, and instances of facts named by Explain
	Steps int   // derivations in one Proof
	Work  int64 // rows tried by the joins of one Run or Explain
}

// DefaultLimits keep an evaluation within about 2 GB and half a minute.
var DefaultLimits = Limits{Facts: 20_000_000, Steps: 30_000_000, Work: 1_000_000_000}

// Place is a line of a file.
type Place struct {
	File string
	Line int
}

func (at Place) String() string { return fmt.Sprintf("%s:%d", at.File, at.Line) }

// Error is a fault in a program, or a warning about one.
type Error struct {
	Place
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%v: %s", e.Place, e.Message) }

func (at Place) errorf(format string, args ...any) *Error {
	return &Error{at, fmt.Sprintf(format, args...)}
}
