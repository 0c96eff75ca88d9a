package traffic

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// Counts say how much was read, and how much of the recording is at fault.
type Counts struct {
	Packets   int64 `json:"packets"`   // or rows of a log
	Messages  int64 `json:"messages"`  // of industrial protocols
	Lost      int64 `json:"lost"`      // gaps in a TCP stream, each of one packet or more
	Repeated  int64 `json:"repeated"`  // segments that had been seen already
	Reordered int64 `json:"reordered"` // segments that came after later ones
	Cut       int64 `json:"cut"`       // packets of which only the start was recorded
	Damaged   int64 `json:"damaged"`   // packets, messages or rows that cannot be understood
}

// Add adds the counts of another input.
func (c *Counts) Add(o Counts) {
	c.Packets += o.Packets
	c.Messages += o.Messages
	c.Lost += o.Lost
	c.Repeated += o.Repeated
	c.Reordered += o.Reordered
	c.Cut += o.Cut
	c.Damaged += o.Damaged
}

// Warning is a sentence on the faults, or "" if there are none.
func (c Counts) Warning() string {
	var faults []string
	add := func(n int64, word string) {
		if n > 0 {
			faults = append(faults, humanize.Comma(n)+" "+word)
		}
	}
	add(c.Lost, "lost")
	add(c.Repeated, "repeated")
	add(c.Reordered, "reordered")
	add(c.Cut, "cut short")
	add(c.Damaged, "damaged")
	if faults == nil {
		return ""
	}
	return fmt.Sprintf("Among %s packets or rows: %s.", humanize.Comma(c.Packets), strings.Join(faults, ", "))
}
