package cover

import (
	"bytes"
	"fmt"
	"io"
	"slices"
)

// WriteLP writes the program, unreduced, in the CPLEX LP format: x<j> chooses place j, and q<k> counts set k.
// If some required sets have to be missed, it asks for all but that many of them.
func (p *Problem) WriteLP(w io.Writer, missed int) error {
	var out bytes.Buffer
	terms := 0
	put := func(format string, a ...any) {
		if terms++; terms%8 == 0 { // some readers limit the length of a line
			out.WriteString("\n ")
		}
		fmt.Fprintf(&out, format, a...)
	}
	line := func(format string, a ...any) {
		terms = 0
		fmt.Fprintf(&out, "\n"+format, a...)
	}
	// "none" is fixed at zero, and keeps every sum from being empty.
	out.WriteString("Maximize\n value: 0 none")
	for k, set := range p.Sets {
		put(" + %v q%d", set.Weight, k)
	}
	for j, cost := range p.Costs {
		put(" - %v x%d", cost, j)
	}
	atMost := func(name string, limit int, except []int32) {
		line(" %s: none", name)
		for j := range int32(len(p.Costs)) {
			if !slices.Contains(except, j) {
				put(" + x%d", j)
			}
		}
		put(" <= %d", limit)
	}
	line("Subject To")
	if atMost("budget", p.Budget, nil); len(p.Current) > 0 {
		atMost("moves", p.New, p.Current)
	}
	var required []int
	for k, set := range p.Sets {
		line(" cover%d: q%[1]d", k)
		for _, j := range set.Places {
			put(" - x%d", j)
		}
		if put(" <= 0"); set.Required {
			required = append(required, k)
		}
	}
	line(" required: none")
	for _, k := range required {
		put(" + q%d", k)
	}
	put(" >= %d", len(required)-missed)
	line("Bounds\n none = 0\nBinary\n")
	for j := range p.Costs {
		put(" x%d", j)
	}
	for k := range p.Sets {
		put(" q%d", k)
	}
	line("End\n")
	_, err := out.WriteTo(w)
	return err
}
