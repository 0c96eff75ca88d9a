package report

import (
	"io"
	"strconv"
	"strings"

	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

// FixesCSV writes one row for each fix, in their order, for a spreadsheet or a ticket system.
func FixesCSV(w io.Writer, fixes []workspace.Fix) error {
	var out strings.Builder
	out.WriteString("\uFEFF") // without the byte-order mark, Excel reads UTF-8 as the local code page
	out.WriteString("order,id,action,cost,risk_after,accounts_cut_off,accounts,who,where,how,confirm,loses,undo,cautions,with_next\r\n")
	for i, f := range fixes {
		var accounts []string
		for _, n := range f.Accounts {
			accounts = append(accounts, n.Name)
		}
		row := []string{
			strconv.Itoa(i + 1), cell(f.ID), cell(f.Action),
			strconv.FormatFloat(f.Cost, 'f', -1, 64), strconv.FormatFloat(f.RiskAfter, 'g', 6, 64),
			strconv.Itoa(f.CutOff), cell(accounts...), cell(nameOf(f.Who)), cell(nameOf(f.Where)),
			cell(f.How), cell(f.Confirm), cell(f.Loses), cell(f.Undo), cell(strings.Join(f.Cautions, " ")),
			strconv.FormatBool(f.WithNext),
		}
		out.WriteString(strings.Join(row, ",") + "\r\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func nameOf(n *workspace.Node) string {
	if n == nil {
		return ""
	}
	return n.Name
}

// cell makes one cell of texts, such that no spreadsheet takes any of it for a formula. Where the list separator is
// a semicolon, Excel starts a cell after each one, whatever the quotes around it, so those places are guarded as well.
func cell(texts ...string) string {
	parts := strings.Split(look.Line(strings.Join(texts, " | ")), ";")
	for i, part := range parts {
		if strings.IndexAny(strings.TrimLeft(part, ` "`), "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return `"` + strings.ReplaceAll(strings.Join(parts, ";"), `"`, `""`) + `"`
}
