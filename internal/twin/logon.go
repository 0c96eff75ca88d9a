package twin

import (
	"strconv"
	"strings"
	"time"
)

// LogonAges returns a function that gives the age of a HasSession edge: the whole days between its source and the
// newest collection of logons in its domain; one that did not look for them ages none.
// A logon that was already old when its file was written has those days
// as its Detail.
func (t *Twin) LogonAges() func(*Edge) int {
	domain := func(n *Node) string { return n.ID[:max(0, strings.LastIndexByte(n.ID, '-'))] } // of a SID
	newest := map[string]time.Time{}
	for i := range t.Nodes {
		if n := &t.Nodes[i]; n.Seen&Logons != 0 && t.Sources[n.LogonSource].Collected.After(newest[domain(n)]) {
			newest[domain(n)] = t.Sources[n.LogonSource].Collected
		}
	}
	return func(e *Edge) int {
		days := max(0, int(newest[domain(&t.Nodes[e.From])].Sub(t.Sources[e.Source].Collected).Hours()/24))
		if e.Detail != 0 {
			before, _ := strconv.Atoi(t.Words[e.Detail])
			days += before
		}
		return days
	}
}
