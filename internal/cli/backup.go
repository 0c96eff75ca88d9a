package cli

import (
	"io"

	"github.com/spf13/cobra"

	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func backupCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "backup FILE.zip",
		Short:   "Write the whole workspace to one file, even while it is served",
		Example: "  glacis backup glacis-2027-01.zip",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := replace(args[0], func(w io.Writer) error { return workspace.Backup(cmd.Context(), a.options, w) }); err != nil {
				return err
			}
			return a.answer(map[string]string{"backup": args[0]}, nil, func(s *terminal.Screen) {
				s.Line("Wrote %s. It shows how to break in, so keep it as safe as the workspace.", args[0])
			})
		},
	}
}

func restoreCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "restore FILE.zip",
		Short:   "Make a new workspace of a backup",
		Example: "  glacis restore glacis-2027-01.zip --workspace restored",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := workspace.Restore(cmd.Context(), a.options, args[0]); err != nil {
				return err
			}
			return a.answer(map[string]string{"workspace": a.options.Dir}, nil, func(s *terminal.Screen) { s.Line("Restored the workspace %s.", a.options.Dir) })
		},
	}
}
