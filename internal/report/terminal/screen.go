// Package terminal words answers for a person at a terminal. Colour adds nothing that the words do not say, and is
// left out in pipes and under NO_COLOR. Every value passes through look.Line, so a name cannot drive the terminal.
package terminal

import (
	"fmt"
	"os"
	"strings"

	"charm.land/lipgloss/v2"
	"golang.org/x/term"

	"glacis/internal/report/look"
)

// Screen collects an answer.
type Screen struct {
	out   *os.File
	text  strings.Builder
	width int // 0 if lines are not to be wrapped
}

const widest = 120

// New returns a screen that writes to a file when it is flushed.
func New(out *os.File) *Screen {
	s := &Screen{out: out}
	if width, _, err := term.GetSize(int(out.Fd())); err == nil {
		s.width = min(max(width, 40), widest)
	}
	return s
}

// Flush writes the answer.
func (s *Screen) Flush() error {
	_, err := lipgloss.Fprint(s.out, s.text.String())
	return err
}

// styled is text that is safe to print as it is.
type styled string

// sprint formats, cleaning every string that is not styled already.
func sprint(format string, a ...any) styled {
	for i, value := range a {
		if text, ok := value.(string); ok {
			a[i] = look.Line(text)
		}
	}
	return styled(fmt.Sprintf(format, a...))
}

func painter(style func(lipgloss.Style) lipgloss.Style) func(string, ...any) styled {
	return func(format string, a ...any) styled {
		return styled(style(lipgloss.NewStyle()).Render(string(sprint(format, a...))))
	}
}

var (
	bold   = painter(func(s lipgloss.Style) lipgloss.Style { return s.Bold(true) })
	faint  = painter(func(s lipgloss.Style) lipgloss.Style { return s.Faint(true) })
	red    = painter(func(s lipgloss.Style) lipgloss.Style { return s.Foreground(lipgloss.Red) })
	green  = painter(func(s lipgloss.Style) lipgloss.Style { return s.Foreground(lipgloss.Green) })
	yellow = painter(func(s lipgloss.Style) lipgloss.Style { return s.Foreground(lipgloss.Yellow) })
	cyan   = painter(func(s lipgloss.Style) lipgloss.Style { return s.Foreground(lipgloss.Cyan) })
)

// Line prints a line.
func (s *Screen) Line(format string, a ...any) { s.hang("", sprint(format, a...)) }

// Verbatim prints a label and, unbroken however long, something to be copied, such as a link.
func (s *Screen) Verbatim(label, text string) {
	s.text.WriteString(string(sprint("%s %s", label, cyan("%s", text))) + "\n")
}

// hang prints text after a lead, and wraps it under its own first letter.
func (s *Screen) hang(lead, text styled) {
	indent := lipgloss.Width(string(lead))
	if room := s.width - indent; s.width > 0 && room >= 20 {
		text = styled(strings.ReplaceAll(lipgloss.Wrap(string(text), room, ""), "\n", "\n"+strings.Repeat(" ", indent)))
	}
	s.text.WriteString(strings.TrimRight(string(lead+text), " ") + "\n")
}

// gap leaves one empty line, unless nothing or an empty line stands above.
func (s *Screen) gap() {
	if s.text.Len() > 0 && !strings.HasSuffix(s.text.String(), "\n\n") {
		s.text.WriteByte('\n')
	}
}

// Heading starts a section.
func (s *Screen) Heading(format string, a ...any) {
	s.gap()
	s.hang("", bold(format, a...))
}

// table prints rows in columns. The layout has l or r for each column but the last, which wraps.
func (s *Screen) table(layout string, rows [][]styled) {
	widths := make([]int, len(layout))
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], lipgloss.Width(string(row[i])))
		}
	}
	for _, row := range rows {
		lead := styled("  ")
		for i, width := range widths {
			if pad := styled(strings.Repeat(" ", width-lipgloss.Width(string(row[i])))); layout[i] == 'r' {
				lead += pad + row[i] + "  "
			} else {
				lead += row[i] + pad + "  "
			}
		}
		s.hang(lead, row[len(widths)])
	}
}

// Table prints rows of plain text under a header. The layout has l or r for each column but the last.
func (s *Screen) Table(layout string, header []string, rows [][]string) {
	cells := make([][]styled, len(rows)+1)
	for _, name := range header {
		cells[0] = append(cells[0], faint("%s", name))
	}
	for i, row := range rows {
		for _, cell := range row {
			cells[i+1] = append(cells[i+1], sprint("%s", cell))
		}
	}
	s.table(layout, cells)
}

// Warnings prints what the data lacks, ahead of the answer that it qualifies.
func (s *Screen) Warnings(warnings []string) {
	for _, w := range warnings {
		s.hang(yellow("! "), sprint("%s", w))
	}
	s.gap()
}

// more says how much a list leaves out.
func (s *Screen) more(total, shown int, where string) {
	if total > shown {
		s.hang("  ", faint("and %s more%s", look.Number(total-shown), where))
	}
}
