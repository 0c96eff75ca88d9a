// Package next predicts the ATT&CK technique that an intruder uses next, from those seen so far.
//
// Public intrusions with a known order are few: some 800 transitions among as many techniques. So the default method, the
// blend, learns only some thirty weights from them. What it weighs comes from richer sources: which techniques keep
// company in thousands of reports, how ATT&CK describes them, and the order of tactics. The paper's relational graph
// network is trained beside it and can be selected. Only observations go in: a chain is unrolled as a supposition, and
// nothing predicted is ever kept as evidence.
package next
