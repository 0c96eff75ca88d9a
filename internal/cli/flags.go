package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

// checked is a flag whose text is checked as it is parsed, so that a bad value is a usage error.
type checked struct {
	text string
	set  func(string) error
}

func (c *checked) String() string { return c.text }
func (c *checked) Type() string   { return "value" }
func (c *checked) Set(text string) error {
	c.text = text
	return c.set(strings.TrimSpace(text))
}

func endsFlags(cmd *cobra.Command, q *workspace.Question) {
	cmd.Flags().StringVar(&q.From, "from", "", "start at this `node` (a name, id or address) instead of at every entry")
	cmd.Flags().StringVar(&q.To, "to", "", "aim at this `node` instead of at every target")
}

func topFlag(cmd *cobra.Command, top *int, usual int, what string) {
	*top = usual
	cmd.Flags().Var(&checked{strconv.Itoa(usual), func(text string) (err error) {
		if *top, err = strconv.Atoi(text); err != nil || *top < 0 {
			return errors.New("give a whole number, or 0 for all")
		}
		return nil
	}}, "top", "show this `number` of "+what+"; 0 for all")
}

func budgetFlag(cmd *cobra.Command, budget *float64) {
	*budget = workspace.DefaultBudget
	cmd.Flags().Var(&checked{strconv.Itoa(workspace.DefaultBudget), func(text string) (err error) {
		if *budget, err = strconv.ParseFloat(text, 64); err != nil || !(0 <= *budget && *budget <= workspace.MostBudget) {
			return fmt.Errorf("give a number from 0 to %d", workspace.MostBudget)
		}
		return nil
	}}, "budget", "total `cost` of the fixes; each costs 1 unless the site file says otherwise")
}

// readFlags are those of the commands that read files.
func (a *app) readFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.options.Site, "site", "", "`name` of the site that the files' addresses belong to")
	timeFlag(cmd, &a.options.Collected, "collected-at", "`time` of collection, such as 2027-01-31 or 2027-01-31T09:00:00Z (default: the time in the file's name)")
}

func timeFlag(cmd *cobra.Command, t *time.Time, name, usage string) {
	cmd.Flags().Var(&checked{set: func(text string) (err error) {
		for _, layout := range []string{time.RFC3339, "2006-1-2T15:04:05", "2006-1-2 15:04:05", "2006-1-2T15:04", "2006-1-2 15:04", "2006-1-2", "20060102150405", "20060102"} {
			if *t, err = time.Parse(layout, text); err == nil {
				return nil
			}
		}
		return errors.New("write the year first, as in 2027-01-31 or 2027-01-31T09:00:00Z")
	}}, name, usage)
}

// thresholds are what a scheduled run must not pass. They are +Inf unless set.
type thresholds struct{ risk, path float64 }

func failOverFlag(cmd *cobra.Command) *thresholds {
	t := &thresholds{math.Inf(1), math.Inf(1)}
	cmd.Flags().Var(&checked{set: func(text string) error {
		for part := range strings.SplitSeq(strings.ToLower(text), ",") {
			name, number, named := strings.Cut(part, "=")
			if !named {
				name, number = "risk", part
			}
			number, percent := strings.CutSuffix(number, "%")
			value, err := strconv.ParseFloat(number, 64)
			switch {
			case err == nil && name == "risk" && 0 <= value && value <= 100:
				t.risk = value
			case err == nil && name == "path" && percent && 0 <= value && value <= 100:
				t.path = value / 100
			case err == nil && name == "path" && 0 <= value && value <= 1:
				t.path = value
			default:
				return errors.New("give a risk from 0 to 100, or path=L with a likelihood from 0 to 1")
			}
		}
		return nil
	}}, "fail-over", "exit with status 3 if the risk is over this `limit` (0 to 100), or with path=L if any target's worst path is likelier than L (0 to 1)")
	return t
}

func (t *thresholds) set() bool { return !math.IsInf(min(t.risk, t.path), 1) }

// check fails if a threshold is passed, or if there is too little data to tell.
func (t *thresholds) check(risk *float64, targets []workspace.Target) error {
	switch {
	case !t.set():
		return nil
	case risk == nil:
		return errors.New("--fail-over cannot be judged, since nothing could be assessed")
	case *risk > t.risk:
		return exitError{fmt.Errorf("the risk is %s, over the limit of %v", look.Risk(*risk), t.risk), exitOver}
	}
	for _, target := range targets {
		if target.Worst != nil && *target.Worst > t.path {
			return exitError{fmt.Errorf("the worst path to %s has a likelihood of %.3g, over the limit of %v", target.Name, *target.Worst, t.path), exitOver}
		}
	}
	return nil
}

// choiceFlag is a flag with one of a few values, in any letter case. Unless it has one already, the first is the default.
func choiceFlag(cmd *cobra.Command, value *string, name, usage string, choices ...string) {
	*value = cmp.Or(*value, choices[0])
	list := strings.Join(choices, ", ")
	cmd.Flags().Var(&checked{*value, func(text string) error {
		if *value = strings.ToLower(text); !slices.Contains(choices, *value) {
			return errors.New("give one of " + list)
		}
		return nil
	}}, name, usage+": "+list)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

// rangeFlag is a number within limits. Its default is the value that it has.
func rangeFlag[T int | float64](cmd *cobra.Command, value *T, name string, least, most T, usage string) {
	cmd.Flags().Var(&checked{fmt.Sprint(*value), func(text string) error {
		x, err := strconv.ParseFloat(text, 64)
		if *value = T(x); err != nil || float64(*value) != x || *value < least || *value > most {
			if _, whole := any(least).(int); whole {
				return fmt.Errorf("give a whole number from %v to %v", least, most)
			}
			return fmt.Errorf("give a number from %v to %v", least, most)
		}
		return nil
	}}, name, usage)
}
