package cli

import (
	"github.com/spf13/cobra"

	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func findingsCommand(a *app) *cobra.Command {
	var q workspace.Question
	cmd := &cobra.Command{
		Use:     "findings",
		Short:   "List everything that crosses into Tier Zero, by cause",
		Long:    "List every step that crosses into Tier Zero, or into a tier of the site file, grouped by cause,\nand every attribute that appears to hold a password.",
		Example: "  glacis findings --top 20",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			found, err := ask(a, cmd, func(e *workspace.Estate) (*workspace.Findings, error) { return e.Findings(q), nil })
			if err != nil {
				return err
			}
			return a.answer(found, found.Warnings, func(s *terminal.Screen) { s.Findings(found) })
		},
	}
	topFlag(cmd, &q.Top, 0, "findings")
	return cmd
}
