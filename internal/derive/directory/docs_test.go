package directory

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"glacis/internal/attack"
)

func readText(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// directoryKinds returns the kinds of step that stand under the directory's headings in the table.
func directoryKinds(t *testing.T) (names []string) {
	ours, _, _ := strings.Cut(readText(t, "../../attack/steps.yaml"), "# Network and plant")
	for _, m := range regexp.MustCompile(`(?m)^  (\w+):\s*$`).FindAllStringSubmatch(ours, -1) {
		names = append(names, m[1])
	}
	return names
}

func TestDocsListEveryKind(t *testing.T) {
	var want, got []string
	table := attack.NewTable()
	for _, name := range directoryKinds(t) {
		kind := table.Kinds[table.Kind(name)]
		if want = append(want, fmt.Sprint(name, " ", kind.Technique, " ", kind.Probability)); kind.Remedy != "" {
			table.Remedy(kind.Remedy)
		}
	}
	rows := regexp.MustCompile("(?m)^\\| `(\\w+)`[^|]*\\|[^|]+\\| (T[\\d.]+) \\| ([\\d.]+) \\|")
	for _, m := range rows.FindAllStringSubmatch(readText(t, "../../../docs/steps.md"), -1) {
		if got = append(got, strings.Join(m[1:], " ")); !slices.Contains(want, got[len(got)-1]) {
			t.Errorf("docs/steps.md has %s, but steps.yaml does not", m[1:])
		}
	}
	for _, row := range want {
		if !slices.Contains(got, row) {
			t.Errorf("docs/steps.md lacks %s", row)
		}
	}
}

func TestEveryKindHasACase(t *testing.T) {
	claimed := map[string]bool{}
	for _, c := range slices.Concat(stepCases, falsePathCases, trustCases, certificateCases, relayCases) {
		for _, claim := range regexp.MustCompile(`[;\n]`).Split(c.claims, -1) {
			if w := strings.Fields(claim); len(w) > 2 && w[0] != "no" {
				claimed[w[1]] = true
			}
		}
	}
	for _, name := range directoryKinds(t) {
		if !claimed[name] {
			t.Errorf("no case shows a %s step", name)
		}
	}
}
