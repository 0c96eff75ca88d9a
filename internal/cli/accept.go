package cli

import (
	"github.com/spf13/cobra"

	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func acceptCommand(a *app) *cobra.Command {
	var given workspace.Acceptance
	var withdraw bool
	cmd := &cobra.Command{
		Use:   "accept FIX",
		Short: "Accept the risk that a fix would remove, until a date",
		Long:  "Accept the risk that a fix would remove. The fix is not proposed until the date has passed, and the risk still counts.",
		Example: `  glacis accept f-3a91c07be2 --owner "Service desk" --until 2030-06-30 --reason "Replaced in June"
  glacis accept f-3a91c07be2 --withdraw`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if given.ID = args[0]; withdraw {
				if err := workspace.Withdraw(cmd.Context(), a.options, given.ID); err != nil {
					return err
				}
				return a.answer(given.FixRef, nil, func(s *terminal.Screen) { s.Withdrawn(given.ID) })
			}
			accepted, err := ask(a, cmd, func(e *workspace.Estate) (*workspace.Acceptance, error) { return e.Accept(cmd.Context(), given) })
			if err != nil {
				return err
			}
			return a.answer(accepted, nil, func(s *terminal.Screen) { s.Accepted(accepted) })
		},
	}
	cmd.Flags().StringVar(&given.Owner, "owner", "", "`name` of who answers for the risk")
	cmd.Flags().StringVar(&given.Expires, "until", "", "last `day` of the acceptance")
	cmd.Flags().StringVar(&given.Reason, "reason", "", "`text` that says why")
	cmd.Flags().BoolVar(&withdraw, "withdraw", false, "take an acceptance back")
	cmd.MarkFlagsRequiredTogether("owner", "until")
	cmd.MarkFlagsOneRequired("owner", "withdraw")
	cmd.MarkFlagsMutuallyExclusive("owner", "withdraw")
	return cmd
}
