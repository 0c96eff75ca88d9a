package cli

import (
	"cmp"
	"errors"
	"slices"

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
		known, err := workspace.KnowledgeSources(cmd.Context(), a.options)
		if err != nil {
			return err
		}
		advice := a.options.Advice(cmd.Context())
		status, err := ask(a, cmd, func(e *workspace.Estate) (*workspace.Status, error) { return e.Status(), nil })
		if errors.Is(err, workspace.ErrEmpty) && len(known) > 0 && !cmd.Flags().Changed("fail-over") {
			return a.knowledgeStatus(known, advice)
		} else if err != nil {
			return err
		}
		status.Knowledge, status.Warnings = known, append(slices.Clip(status.Warnings), advice...)
		return cmp.Or(a.answer(status, status.Warnings, func(s *terminal.Screen) { s.Status(status) }), limits.check(status.Risk, status.Targets))
	}
	return cmd
}
