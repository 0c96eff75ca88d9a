package cli

import (
	"context"

	"github.com/spf13/cobra"

	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func importCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Add files, folders, zip or gzip archives to the workspace",
		Long: `Add files, folders, zip or gzip archives to the workspace. Each file is recognised by its content.
Either all are added or none. A newer collection replaces only what it could have seen.`,
		Example: `  glacis import 20270131090000_BloodHound.zip
  glacis import scans/ --site rotterdam --collected-at 2027-01-31`,
		Args: cobra.MinimumNArgs(1),
		RunE: a.change(workspace.Import),
	}
	a.readFlags(cmd)
	return cmd
}

func removeCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "remove SOURCE...",
		Short:   "Take imported sources out of the workspace again",
		Long:    `Take sources out of the workspace, by the numbers or names that "glacis status" shows. What they had replaced holds again.`,
		Example: "  glacis remove 3",
		Args:    cobra.MinimumNArgs(1),
		RunE:    a.change(workspace.Remove),
	}
}

func (a *app) change(do func(context.Context, []string, workspace.Options) (*workspace.Change, error)) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		ctx, stop := interruptible(cmd)
		defer stop()
		paceCollector()
		done := busy("Updating the workspace")
		c, err := do(ctx, args, a.options)
		if done(); err != nil {
			return err
		}
		return a.answer(c, c.Warnings, func(s *terminal.Screen) { s.Change(c) })
	}
}
