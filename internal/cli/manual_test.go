package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var (
	shownCommand = regexp.MustCompile(`(?m)(?:^\s*(?:\$ )?|&& |\| )(?:glacis|go run \./cmd/glacis) ((?:"[^"]*"|[^#|&>\n])*)`)
	shownWord    = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
	shownLink    = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
)

// accepts checks that each command in a text exists, and takes the flags and the number of arguments that are shown.
func accepts(t *testing.T, where, text string) (commands int) {
	for _, shown := range shownCommand.FindAllStringSubmatch(text, -1) {
		words := shownWord.FindAllString(shown[1], -1)
		for i := range words {
			words[i] = strings.Trim(words[i], `"'`)
		}
		cmd, rest, err := (&app{}).root().Find(words)
		if err == nil {
			if err = cmd.ParseFlags(rest); err == nil {
				err = cmd.ValidateArgs(cmd.Flags().Args())
			}
		}
		if commands++; err != nil {
			t.Errorf("%s: glacis %s: %v", where, shown[1], err)
		}
	}
	return commands
}

func TestEveryCommandHasAnExampleThatItAccepts(t *testing.T) {
	var walk func(*cobra.Command)
	walk = func(cmd *cobra.Command) {
		if accepts(t, cmd.CommandPath(), cmd.Example) == 0 {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for _, child := range cmd.Commands() {
			walk(child)
		}
	}
	walk((&app{}).root())
}

func TestTheManualShowsRealCommandsAndLinks(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	commands := 0
	for _, page := range append(pages, "../../README.md") {
		text, _ := os.ReadFile(page)
		commands += accepts(t, page, string(text))
		for _, link := range shownLink.FindAllStringSubmatch(string(text), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			linked, err := os.ReadFile(target)
			heading := regexp.MustCompile(`(?mi)^#+ \W*` + strings.ReplaceAll(regexp.QuoteMeta(link[2]), "-", `\W+`))
			if err != nil || link[2] != "" && !heading.Match(linked) {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
	if commands < 50 {
		t.Errorf("only %d commands were found", commands)
	}
}
