package terminal

import (
	"fmt"
	"strings"

	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

// Evaluation prints a model beside its baselines.
func (s *Screen) Evaluation(e *workspace.Evaluation) {
	if e.Simulated {
		s.Line("Data: %s. %s", e.Data, yellow("It is simulated, so these figures say nothing about real intruders."))
	} else {
		s.Line("Data: %s.", e.Data)
	}
	for _, t := range e.Tables {
		s.Heading("%s", t.Title)
		header, rows := []string{"Method"}, make([][]string, len(t.Rows))
		for _, m := range t.Measures {
			header = append(header, m.Label)
		}
		for i, row := range t.Rows {
			rows[i] = []string{row.Method}
			for _, m := range t.Measures {
				cell := "-"
				if score, ok := row.Scores[m.Key]; ok && m.Count {
					cell = look.Number(int(score))
				} else if ok {
					cell = fmt.Sprintf("%.3f", score)
				}
				rows[i] = append(rows[i], cell)
			}
			rows[i] = append(rows[i], string(row.Role))
		}
		s.Table("l"+strings.Repeat("r", len(t.Measures)), append(header, ""), rows)
	}
	s.gap()
	for _, sentence := range e.Conclusions {
		s.Line("%s", sentence)
	}
}
