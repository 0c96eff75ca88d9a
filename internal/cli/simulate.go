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
		Short: "Send simulated intruders against the plan of decoys and against simpler ones",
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
	wordFlag(cmd, &q.Intruder, "intruder", "`kind` of intruder for the sweeps and for capture_rate", "chance", "likeliest", "wary")
	cmd.Flags().BoolVar(&q.NoSweeps, "no-sweeps", false, "leave out the sweeps over the budget and Δ")
	outputFlag(cmd, &svg, "svg", "draw the sweeps in this SVG `file`", ".svg")
	cmd.MarkFlagsMutuallyExclusive("svg", "no-sweeps")
	return cmd
}
