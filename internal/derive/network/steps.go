package network

import (
	"cmp"
	"fmt"
	"slices"

	"glacis/internal/attack"
	"glacis/internal/datalog"
	"glacis/internal/derive/logic"
	"glacis/internal/twin"
)

// addSteps makes a state of each derived fact and a step of each derivation.
func (d *derivation) addSteps(proof *datalog.Proof) error {
	states, stepless := d.statesOf(proof)
	moves := d.moves()
	d.b.Grow(proof.Len()-countTrue(stepless), 0)
	var needs []attack.State
	var fixes []attack.FixID
	for n := range datalog.Node(proof.Nodes()) {
		first, end := proof.Steps(n)
		for s := first; s < end && !stepless[n]; s++ {
			rule := proof.Rule(s)
			m, factor := moves[rule], 1.0
			needs, fixes = needs[:0], fixes[:0]
			for _, premise := range proof.Premises(s) {
				if states[premise] != attack.NoState {
					needs = append(needs, states[premise])
				} else {
					e := d.evidence.of(proof, premise)
					factor, m.note, fixes = factor*cmp.Or(e.factor, 1), cmp.Or(e.note, m.note), append(fixes, e.fixes...)
				}
			}
			if len(needs) == 0 {
				return fmt.Errorf("%s: this rule gives the intruder something for nothing: add a condition that says where "+
					"the intruder is, such as execCode, netAccess or attackerLocated", rule.Place)
			}
			d.b.Add(attack.Step{
				From: needs[0], Also: needs[1:], To: states[n], Kind: m.kind,
				Probability: min(m.probability*factor, max(likeliest, m.probability)), Fixes: fixes, Note: m.note,
			})
		}
	}
	return nil
}

// likeliest caps what a vulnerability's factors can make of a step.
const likeliest = 0.95

// statesOf returns the state of each fact that an intruder holds, and NoState for the rest. Two kinds of derived fact
// need no steps: one that holds without any intruder, such as logInService, and access to a host's port that comes
// only with access to its zone, whose state it shares.
func (d *derivation) statesOf(proof *datalog.Proof) (states []attack.State, stepless []bool) {
	states, stepless = slices.Repeat([]attack.State{attack.NoState}, proof.Nodes()), make([]bool, proof.Nodes())
	d.zoneState, d.footholds = map[datalog.Term]attack.State{}, map[twin.NodeID]attack.State{}
	held := d.heldPredicates()
	for n := range datalog.Node(proof.Nodes()) {
		pred, args := proof.Pred(n), proof.Args(n)
		host, onHost := twin.None, false
		if (pred == d.execCode || pred == d.attackerLocated) && len(args) > 0 {
			host, onHost = d.nodeOf[args[0]]
		}
		switch {
		case onHost && (pred == d.attackerLocated || args[1] == d.root):
			states[n] = attack.Holds(host)
		case onHost:
			if states[n] = d.b.State(host); args[1] == d.user && proof.Source(n) >= 0 {
				d.footholds[host] = states[n]
			}
		case pred.Role != datalog.Derived:
		case !held[pred]:
			stepless[n] = true
		case pred == d.netAccess && d.throughOneZone(proof, n):
			stepless[n] = true
		default:
			switch states[n] = d.b.State(twin.None); pred {
			case d.inZone:
				d.zoneState[args[0]] = states[n]
			case d.zoneAccess:
				d.access[access{args[0], args[1], args[2]}] = states[n]
			}
		}
	}
	for n := range datalog.Node(proof.Nodes()) {
		if stepless[n] && proof.Pred(n) == d.netAccess {
			first, _ := proof.Steps(n)
			states[n] = states[proof.Premises(first)[0]]
		}
	}
	return states, stepless
}

func (d *derivation) throughOneZone(proof *datalog.Proof, n datalog.Node) bool {
	first, end := proof.Steps(n)
	if end != first+1 {
		return false
	}
	premises := proof.Premises(first)
	return len(premises) == 2 && proof.Pred(premises[0]) == d.zoneAccess && proof.Pred(premises[1]) == d.listens
}

func countTrue(list []bool) (n int) {
	for _, b := range list {
		if b {
			n++
		}
	}
	return n
}

// heldPredicates returns those that depend on where the intruder is.
func (d *derivation) heldPredicates() map[*datalog.Pred]bool {
	held := map[*datalog.Pred]bool{d.attackerLocated: true, d.execCode: true}
	for grown := true; grown; {
		grown = false
		for _, rule := range d.p.Rules() {
			for pred := range held {
				if !held[rule.Head] && rule.Reads(pred) {
					held[rule.Head], grown = true, true
				}
			}
		}
	}
	return held
}

// move is what all the steps of one rule share.
type move struct {
	kind        attack.KindID
	probability float64
	note        string
}

// moves describes each rule's steps. Mere connections are not printed, and a site's own rule explains itself.
func (d *derivation) moves() map[*datalog.Rule]move {
	moves := map[*datalog.Rule]move{}
	for i, rule := range d.p.Rules() {
		var m move
		m.kind, m.probability = logic.Kind(d.b.Table, rule)
		if i >= d.builtIn {
			m.note = cmp.Or(rule.Text, fmt.Sprint(rule.Place))
		} else if rule.Name == "Connect" || rule.Name == "ReachLogon" {
			m.kind = attack.Silent
		}
		moves[rule] = m
	}
	return moves
}
