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
	cmd := &cobra.Command{
		Use:   "paths",
		Short: "Show the likeliest paths from entries to targets",
		Example: `  glacis paths
  glacis paths --from helpdesk01 --to "Domain Admins" --svg paths.svg`,
		Args: cobra.NoArgs,
	}
	endsFlags(cmd, &q)
	topFlag(cmd, &q.Top, defaultTop, "paths")
	out.pathFlags(cmd)
	limits := failOverFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		summary := &workspace.Summary{}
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
		return cmp.Or(a.answer(found, found.Warnings, func(s *terminal.Screen) { s.Paths(found.Paths) }),
			out.savePaths(found.Paths), limits.check(summary.Risk, summary.Targets))
	}
	return cmd
}
