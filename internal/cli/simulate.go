package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"glacis/internal/report"
	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func simulateCommand(a *app) *cobra.Command {
	q := workspace.NewSimulationQuestion()
	var svg string
	cmd := &cobra.Command{
		Use:   "simulate",
		Short: "Send simulated intruders against the plan of decoys or, with \"fixes\", against a plan of fixes",
		Long: "Send the same simulated intruders against the plan of decoys and against simpler ways to place them.\n" +
			"Passing next to a decoy raises an alert, and entering one before any target is a capture.",
		Example: "  glacis simulate --budget 6 --svg capture.svg",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := askAtLength(a, cmd, q, (*workspace.Estate).Simulate)
			if err != nil {
				return err
			}
			return errors.Join(save(svg, func(w io.Writer) error { return report.CaptureSVG(w, result) }),
				a.answer(result, result.Warnings, func(s *terminal.Screen) { s.Simulation(result) }))
		},
	}
	planFlags(cmd, &q.DecoyQuestion)
	rangeFlag(cmd, &q.Episodes, "episodes", 1, 100_000, "`number` of intruders of each kind")
	rangeFlag(cmd, &q.MostAlerts, "alerts", 0, 20, "greatest `number` of alerts that a method acts on in one attempt")
	choiceFlag(cmd, &q.Intruder, "intruder", "`kind` of intruder for the sweeps and for capture_rate", "chance", "likeliest", "wary")
	cmd.Flags().BoolVar(&q.NoSweeps, "no-sweeps", false, "leave out the sweeps over the budget and Δ")
	outputFlag(cmd, &svg, "svg", "draw the sweeps in this SVG `file`", ".svg")
	cmd.MarkFlagsMutuallyExclusive("svg", "no-sweeps")
	cmd.AddCommand(simulateFixesCommand(a))
	return cmd
}

func simulateFixesCommand(a *app) *cobra.Command {
	q := workspace.NewValidationQuestion()
	cmd := &cobra.Command{
		Use:   "fixes [FIX...]",
		Short: "Send simulated intruders against the estate with and without a plan of fixes",
		Long: "Send the same simulated intruders against the estate as it is, with a plan of fixes, and with the same budget\n" +
			"spent in the usual ways. After a failed step an intruder looks for another route or technique.\n" +
			"The plan is the fixes with these ids, or else the best within the budget.",
		Example: "  glacis simulate fixes --budget 5\n  glacis simulate fixes f-3a91c07be2 f-0c44d1e9a7",
		RunE: func(cmd *cobra.Command, ids []string) error {
			q.Fixes = ids
			result, err := askAtLength(a, cmd, q, (*workspace.Estate).Validate)
			if err != nil {
				return err
			}
			return a.answer(result, result.Warnings, func(s *terminal.Screen) { s.Validation(result) })
		},
	}
	endsFlags(cmd, &q.Question)
	budgetFlag(cmd, &q.Budget)
	rangeFlag(cmd, &q.Episodes, "episodes", 1, 100_000, "`number` of intruders")
	rangeFlag(cmd, &q.Patience, "patience", 0, 100, "`number` of failed steps after which an intruder still goes on")
	cmd.Flags().Uint64Var(&q.Seed, "seed", q.Seed, "`number` that picks the intruders and their luck")
	return cmd
}
