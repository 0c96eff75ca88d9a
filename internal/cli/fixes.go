package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func fixesCommand(a *app) *cobra.Command {
	var q workspace.Question
	cmd := &cobra.Command{
		Use:   "fixes",
		Short: "Choose the set of fixes that lowers risk most",
		Long:  "Choose the set of fixes that lowers risk most within a budget, and say how to make, confirm and undo each.\nGlacis never makes a fix itself.",
		Example: `  glacis fixes --budget 5
  glacis fixes --to sql01 --csv fixes.csv`,
		Args: cobra.NoArgs,
	}
	budgetFlag(cmd, &q.Budget)
	topFlag(cmd, &q.Top, 0, "the chosen fixes")
	a.answerWithPlan(cmd, &q, func(e *workspace.Estate, _ []string) (*workspace.Plan, error) { return e.Fixes(q) },
		func(p *workspace.Plan, limits *thresholds) error { return limits.check(p.Risk, p.Targets) })
	return cmd
}

func whatifCommand(a *app) *cobra.Command {
	var q workspace.Question
	cmd := &cobra.Command{
		Use:     "whatif FIX...",
		Short:   "Show the risk that would be left after these fixes",
		Long:    "Show the risk that would be left after the fixes with these ids, which fixes, findings and paths show.\nNothing is stored. --fail-over judges the risk that is left.",
		Example: "  glacis whatif f-3a91c07be2 f-0c44d1e9a7",
		Args:    cobra.MinimumNArgs(1),
	}
	a.answerWithPlan(cmd, &q, func(e *workspace.Estate, ids []string) (*workspace.Plan, error) { return e.WhatIf(ids, q) },
		func(p *workspace.Plan, limits *thresholds) error { return limits.check(p.RiskAfter, p.TargetsAfter) })
	return cmd
}

func (a *app) answerWithPlan(cmd *cobra.Command, q *workspace.Question,
	question func(*workspace.Estate, []string) (*workspace.Plan, error), judge func(*workspace.Plan, *thresholds) error) {
	var out files
	endsFlags(cmd, q)
	out.fixFlags(cmd)
	limits := failOverFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		plan, err := ask(a, cmd, func(e *workspace.Estate) (*workspace.Plan, error) { return question(e, args) })
		if err != nil {
			return err
		}
		return cmp.Or(a.answer(plan, plan.Warnings, func(s *terminal.Screen) { s.Plan(plan) }), out.saveFixes(plan.Fixes), judge(plan, limits))
	}
}
