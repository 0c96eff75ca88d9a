package cli

import (
	"github.com/spf13/cobra"

	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func diffCommand(a *app) *cobra.Command {
	var since, until, top int
	cmd := &cobra.Command{
		Use:   "diff",
		Short: "Show what changed between two imports",
		Long:  "Show the paths that are new, fixed or merely not seen again, and how the risk changed.\nImports are numbered as \"glacis status\" shows them.",
		Example: `  glacis diff
  glacis diff --since 1`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().IntVar(&since, "since", 0, "`number` of the earlier import (default: the one before the later)")
	cmd.Flags().IntVar(&until, "until", 0, "`number` of the later import (default: the latest)")
	topFlag(cmd, &top, workspace.DefaultTop, "paths of each sort")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		done := busy("Comparing")
		d, err := workspace.Compare(cmd.Context(), since, until, top, a.options)
		if done(); err != nil {
			return err
		}
		return a.answer(d, d.Warnings, func(s *terminal.Screen) { s.Diff(d, top) })
	}
	return cmd
}
