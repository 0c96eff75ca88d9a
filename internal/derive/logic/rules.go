// Package logic derives attack steps from rules. It holds the base rules, which say how an intruder moves between
// hosts, accounts and files, and turns the derivations that the datalog engine finds into states and steps.
package logic

import (
	_ "embed"

	"glacis/internal/datalog"
)

// BaseRules is the text of the built-in rules.
//
//go:embed base.P
var BaseRules string

// New returns a program that holds the base rules.
func New() *datalog.Program {
	p := datalog.New()
	if err := p.Load("base rules", BaseRules); err != nil {
		panic(err) // the text is embedded and tested
	}
	return p
}
