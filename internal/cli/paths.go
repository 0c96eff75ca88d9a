package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func pathsCommand(a *app) *cobra.Command {
	var q workspace.Question
	var out files
	var chart string
	cmd := &cobra.Command{
		Use:   "paths",
		Short: "Show the likeliest paths from entries to targets",
		Example: `  glacis paths
  glacis paths --from helpdesk01 --to "Domain Admins" --svg paths.svg`,
		Args: cobra.NoArgs,
	}
	endsFlags(cmd, &q)
	topFlag(cmd, &q.Top, workspace.DefaultTop, "paths")
	out.pathFlags(cmd)
	a.rankFlag(cmd)
	cmd.Flags().StringVar(&chart, "chart", "", "draw what the model went by for the first path in this SVG `file`")
	cmd.Flags().Uint64Var(&q.Seed, "seed", 1, "`number` that picks the samples behind the chart")
	limits := failOverFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		summary := &workspace.Summary{}
		q.Explain = chart != ""
		found, err := ask(a, cmd, func(e *workspace.Estate) (_ *workspace.Paths, err error) {
			if limits.set() {
				if summary, err = e.Summary(q); err != nil {
					return nil, err
				}
			}
			return e.Paths(q)
		})
		if err != nil {
			return err
		}
		return cmp.Or(a.answer(found, found.Warnings, func(s *terminal.Screen) {
			s.RankedBy(found.Model)
			s.Paths(found.Paths)
		}),
			out.savePaths(found.Paths), saveExplanation(chart, found), limits.check(summary.Risk, summary.Targets))
	}
	return cmd
}
