package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func statusCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show what the workspace knows, and what is missing",
		Example: "  glacis status",
		Args:    cobra.NoArgs,
	}
	limits := failOverFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		status, err := ask(a, cmd, func(e *workspace.Estate) (*workspace.Status, error) { return e.Status(), nil })
		if err != nil {
			return err
		}
		return cmp.Or(a.answer(status, status.Warnings, func(s *terminal.Screen) { s.Status(status) }), limits.check(status.Risk, status.Targets))
	}
	return cmd
}
