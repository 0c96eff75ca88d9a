package network

import (
	"glacis/internal/attack"
	"glacis/internal/datalog"
)

// evidence is what a fact adds to each step that rests on it.
type evidence struct {
	remark
	fixes []attack.FixID
}

// remark is the part of evidence that many facts share.
type remark struct {
	factor float64 // on the step's probability; 0 leaves it
	note   string
}

// ledger keeps the evidence of a million facts in flat arrays.
type ledger struct {
	rows     map[*datalog.Pred][]entry
	remarks  []remark
	remarkAt map[remark]int32
	fixes    []attack.FixID
}

type entry struct{ remark, firstFix, endFix int32 }

func newLedger() ledger {
	return ledger{rows: map[*datalog.Pred][]entry{}, remarks: []remark{{}}, remarkAt: map[remark]int32{{}: 0}}
}

// state adds a fact with its evidence.
func (d *derivation) state(e evidence, pred *datalog.Pred, args ...datalog.Term) {
	l := &d.evidence
	row, rows := d.p.Add(pred, args...), l.rows[pred]
	if row < len(rows) {
		return
	}
	at, known := l.remarkAt[e.remark]
	if !known {
		at = int32(len(l.remarks))
		l.remarks, l.remarkAt[e.remark] = append(l.remarks, e.remark), at
	}
	first := len(l.fixes)
	l.fixes = append(l.fixes, e.fixes...)
	rows = append(rows, make([]entry, row-len(rows))...) // the site's own facts have none
	l.rows[pred] = append(rows, entry{at, int32(first), int32(len(l.fixes))})
}

// of returns the evidence of a fact in a proof.
func (l *ledger) of(proof *datalog.Proof, fact datalog.Node) evidence {
	rows, row := l.rows[proof.Pred(fact)], proof.Source(fact)
	if row < 0 || row >= len(rows) {
		return evidence{}
	}
	return evidence{l.remarks[rows[row].remark], l.fixes[rows[row].firstFix:rows[row].endFix]}
}
