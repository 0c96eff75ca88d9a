package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"glacis/internal/report"
	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

const mostDecoys = 200

func planFlags(cmd *cobra.Command, q *workspace.DecoyQuestion) {
	endsFlags(cmd, &q.Question)
	rangeFlag(cmd, &q.Options.Budget, "budget", 0, mostDecoys, "greatest `number` of decoys")
	rangeFlag(cmd, &q.Required, "cover", 0, 1000, "`number` of the heaviest routes that must have a decoy")
	rangeFlag(cmd, &q.Penalty, "penalty", 0, 1, "`share` of all routes that a decoy of cost 1 must intercept to be worth it")
	rangeFlag(cmd, &q.Moves, "moves", 0, mostDecoys, "greatest `number` of decoys that move after an alert")
	rangeFlag(cmd, &q.Delta, "delta", 0, 10, "`amount` by which an alert amplifies the routes around it")
	choiceFlag(cmd, &q.Expect, "expect", "`kind` of intruder to plan for", "mixed", "chance", "likeliest")
	choiceFlag(cmd, &q.Weights, "weights", "`way` to weight routes", workspace.ByLikelihood, workspace.ByNetwork)
	cmd.Flags().Uint64Var(&q.Seed, "seed", q.Seed, "`number` that picks the routes and intruders")
}

// askAtLength is ask for a question that reports its progress.
func askAtLength[Q, T any](a *app, cmd *cobra.Command, q Q,
	question func(*workspace.Estate, context.Context, Q, workspace.Progress) (T, error)) (answer T, err error) {
	e, err := ask(a, cmd, func(e *workspace.Estate) (*workspace.Estate, error) { return e, nil })
	if err != nil {
		return answer, err
	}
	var m meter
	defer m.clear()
	return question(e, cmd.Context(), q, m.show)
}

func decoysCommand(a *app) *cobra.Command {
	q := workspace.NewDecoyQuestion()
	var lp, svg string
	var top int
	cmd := &cobra.Command{
		Use:   "decoys",
		Short: "Choose where decoys intercept the most intruders, and move them after an alert",
		Long: "Choose where decoy hosts, honey accounts and planted credentials intercept the most intruders.\n" +
			"The workspace keeps the plan as a proposal. Glacis never sets a decoy up itself.",
		Example: `  glacis decoys --budget 6 --svg decoys.svg
  glacis export opencanary decoys/ && glacis decoys deploy
  glacis decoys --alert web01 --alert jump01 --moves 1`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if q.Limits.Time <= 0 {
				return usageError("give a --time-limit above zero, such as 30s")
			}
			q.KeepCount = !cmd.Flags().Changed("budget")
			plan, err := askAtLength(a, cmd, q, (*workspace.Estate).Decoys)
			if err != nil {
				return err
			}
			workspace.Propose(cmd.Context(), a.options, plan)
			saved := errors.Join(save(lp, plan.WriteLP), save(svg, func(w io.Writer) error { return report.DecoysSVG(w, plan) }))
			if top > 0 {
				plan.Decoys = plan.Decoys[:min(top, len(plan.Decoys))]
			}
			return errors.Join(saved, a.answer(plan, plan.Warnings, func(s *terminal.Screen) { s.Decoys(plan) }))
		},
	}
	planFlags(cmd, &q)
	topFlag(cmd, &top, 0, "the decoys")
	cmd.Flags().StringArrayVar(&q.Alerts, "alert", nil, "`node` at which an intruder was seen, or a decoy that fired; repeat it, oldest first")
	cmd.Flags().BoolVar(&q.Anticipate, "anticipate", false, "also value the alerts of intruders who pass beside a decoy, for a plan that you will move")
	cmd.Flags().DurationVar(&q.Limits.Time, "time-limit", q.Limits.Time, "`time` after which the solver gives its best plan and the gap left")
	outputFlag(cmd, &lp, "lp", "write the program to this LP `file`, for any MIP solver", ".lp")
	outputFlag(cmd, &svg, "svg", "draw the decoys on the paths that they cover in this SVG `file`", ".svg")
	cmd.AddCommand(
		a.keptCommand("list", "List the deployed and the proposed decoys", cobra.NoArgs,
			func(ctx context.Context, o workspace.Options, _ []string) (*workspace.KeptDecoys, error) {
				return workspace.ListDecoys(ctx, o)
			}),
		a.keptCommand("deploy [DECOY...]", "Record that you have set up these proposed decoys, or all", cobra.ArbitraryArgs, workspace.DeployDecoys),
		a.keptCommand("retire DECOY...", "Record that you have taken these decoys away", cobra.MinimumNArgs(1), workspace.RetireDecoys))
	return cmd
}

func (a *app) keptCommand(use, short string, args cobra.PositionalArgs,
	run func(context.Context, workspace.Options, []string) (*workspace.KeptDecoys, error)) *cobra.Command {
	return &cobra.Command{Use: use, Example: "  glacis decoys " + strings.NewReplacer("[DECOY...]", "web02", "DECOY...", "web02").Replace(use), Short: short, Args: args, RunE: func(cmd *cobra.Command, names []string) error {
		kept, err := run(cmd.Context(), a.options, names)
		if err != nil {
			return err
		}
		return a.answer(kept, nil, func(s *terminal.Screen) { s.KeptDecoys(kept) })
	}}
}
