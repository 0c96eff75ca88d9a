package flows

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"glacis/internal/table"
	"glacis/internal/twin"
)

// grid is a table with a zone on each row and column, and what the one may open to the other where they cross.
type grid struct {
	labels     int  // the column of the rows' zones
	transposed bool // the rows are the destinations
}

// grids are known by the signature of their header.
type grids map[string]grid

func signature(h table.Header) string { return strings.Join(h.Names, "\x00") }

func (g grids) has(h table.Header) bool {
	_, ok := g[signature(h)]
	return ok
}

var corner = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(from|source|src)(?:zones?)?(to|destination|dest|dst)?|(to|destination|dest|dst)(?:zones?)?(from|source|src)|)(?:zones?)?$`)
})

// findGrids looks through the first rows of a file or of each sheet. A grid's header has no fixed names: it is a row
// whose corner reads like "from \ to", or whose corner is vague and whose other cells come again at the start of rows.
func findGrids(head []byte) grids {
	var rows []table.Header
	table.Sniff(head, func(h table.Header) bool {
		rows = append(rows, h)
		return false
	})
	found := grids{}
	for i, h := range rows {
		first := slices.IndexFunc(h.Names, func(name string) bool { return name != "" })
		if first < 0 || isListed(h) || HasEnds(h) {
			continue
		}
		g := grid{labels: max(first, slices.IndexFunc(h.Names, func(name string) bool {
			m := corner().FindStringSubmatch(table.Key(name))
			return m != nil && m[2]+m[3] != ""
		}))}
		m := corner().FindStringSubmatch(table.Key(h.Names[g.labels]))
		if m == nil {
			g.labels, m = first-1, make([]string, 5)
		}
		if g.labels < 0 {
			continue
		}
		g.transposed = m[3] != ""
		zones := g.zones(h)
		again := 0
		for _, zone := range zones[:min(len(zones), table.MaxTitleRows)] {
			if slices.ContainsFunc(rows[i+1:min(len(rows), i+1+table.MaxTitleRows)], func(row table.Header) bool {
				return g.labels < len(row.Names) && strings.EqualFold(row.Names[g.labels], zone)
			}) {
				again++
			}
		}
		if explicit := m[2] != "" || g.transposed; explicit && len(zones) > 0 || again >= 2 && 2*again >= min(len(zones), table.MaxTitleRows) {
			found[signature(h)] = g
		}
	}
	return found
}

func (g grid) zones(h table.Header) []string {
	return slices.DeleteFunc(slices.Concat(h.Names[:g.labels], h.Names[g.labels+1:]), isRemark)
}

func isRemark(name string) bool {
	return slices.Contains([]string{"", "note", "notes", "comment", "comments", "remarks", "description", "no", "id"}, table.Key(name))
}

func readGrid(t *table.Table, g grid, facts *twin.Facts) {
	t.FillMerged()
	s := &facts.Segmentation
	declare := func(name string) {
		// A zone that may reach nothing is still a known one.
		if a, err := twin.ParseAddresses([]string{name}); err == nil && len(a.Names) > 0 && !twin.MeansInternet(name) {
			s.Zones = append(s.Zones, twin.Zone{Name: name})
		}
	}
	for _, name := range g.zones(t.Header) {
		declare(name)
	}
	var vague []int
	for t.Next() {
		label := t.Text(g.labels)
		for column := range t.Names {
			items, control, open := readCell(t.List(column))
			from, to := label, t.Names[column]
			if column == g.labels || isRemark(to) || !open || strings.EqualFold(from, to) {
				continue
			}
			if label == "" {
				t.Fail(-1, errors.New("the row names no zone"))
			}
			if g.transposed {
				from, to = to, from
			}
			f, err := twin.ParseFlow([]string{from}, []string{to}, "", items)
			if errors.Is(err, twin.ErrUnknownService) {
				vague = append(vague, t.Line())
				f, err = twin.ParseFlow([]string{from}, []string{to}, "", nil)
			}
			if err != nil {
				t.Fail(column, err)
			}
			f.Control, f.Place = control, t.Place()
			s.Flows = append(s.Flows, f)
		}
		if label != "" && t.Column(label) < 0 && len(s.Flows) > 0 && s.Flows[len(s.Flows)-1].Place == t.Place() {
			declare(label)
		}
	}
	warnVague(facts, vague)
}

// readCell returns the services that a cell allows, which are all if it lists none.
func readCell(cell []string) (items []string, control, open bool) {
	for _, item := range cell {
		item, marked := strings.CutSuffix(strings.ToLower(item), "(control)")
		item, control = strings.TrimSpace(item), control || marked
		yes, stated := table.ParseBool(item)
		switch {
		case item == "" && marked, yes, slices.Contains([]string{"allow", "allowed", "permit", "permitted", "accept", "open", "ok"}, item):
			open = true
		case stated, slices.Contains([]string{"deny", "denied", "drop", "block", "blocked", "closed", "none", "n/a", "-", "--", "–", "—"}, item):
		default:
			items, open = append(items, item), true
		}
	}
	return items, control, open
}
