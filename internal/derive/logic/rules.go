// Package logic derives attack steps from rules. It holds the base rules, which say how an intruder moves between
// hosts, accounts and files, and turns the derivations that the datalog engine finds into states and steps.
package logic

import (
	_ "embed"
	"slices"

	"glacis/internal/datalog"
	"glacis/internal/twin"
)

// BaseRules is the text of the built-in rules.
//
//go:embed base.P
var BaseRules string

const baseFile = "base rules"

func empty() *datalog.Program {
	p := datalog.New()
	// Its rules pair every person with every host, but it is read only where the person has an account.
	p.Pred("accessMaliciousInput", 3).OnDemand = true
	return p
}

// New returns a program that holds the base rules.
func New() *datalog.Program {
	p := empty()
	if err := p.Load(baseFile, BaseRules); err != nil {
		panic(err) // the text is embedded and tested
	}
	return p
}

// Load reads files in MulVAL's dialect, in order, after the base rules unless the files bring a whole rule set.
func Load(withBase bool, files ...twin.LogicFile) (*datalog.Program, error) {
	p := empty()
	if withBase {
		p = New()
	}
	p.Goal, p.Lenient = "attackGoal", true
	for _, f := range files {
		if err := p.Load(f.Name, f.Text); err != nil {
			return nil, err
		}
	}
	ownRuleReads := func(pred *datalog.Pred) bool {
		return slices.ContainsFunc(p.Rules(), func(r *datalog.Rule) bool { return r.File != baseFile && r.Reads(pred) })
	}
	// Rule files written for MulVAL rely on two facts that it supplies itself.
	if advances := p.Pred("advances", 2); ownRuleReads(advances) {
		advances.Role = datalog.Meta
		p.Add(advances, datalog.Any, datalog.Any)
	}
	if cvss := p.Pred("cvss", 2); ownRuleReads(cvss) {
		p.Add(cvss, datalog.Any, p.Symbol("none"))
	}
	return p, nil
}

// Prove runs a loaded program and returns the graph that MulVAL would draw for its goals.
func Prove(p *datalog.Program) (*datalog.Proof, error) {
	if err := p.Run(); err != nil {
		return nil, err
	}
	return p.Explain(datalog.Query{Goals: p.Goals(), StopAtGiven: true, AsCalled: true})
}
