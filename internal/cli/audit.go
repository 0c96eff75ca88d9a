package cli

import (
	"time"

	"github.com/spf13/cobra"

	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func auditCommand(a *app) *cobra.Command {
	var top int
	cmd := &cobra.Command{
		Use:     "audit",
		Short:   "Show who changed what, newest first",
		Example: "  glacis audit --top 0 --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			log, err := workspace.ReadAudit(cmd.Context(), a.options, 0, top)
			if err != nil {
				return err
			}
			return a.answer(log, nil, func(s *terminal.Screen) {
				var rows [][]string
				for _, e := range log.Entries {
					rows = append(rows, []string{e.Time.Format(time.DateTime), e.Who, e.Address, e.Action, e.Detail})
				}
				if len(rows) == 0 {
					s.Line("No change has been recorded.")
					return
				}
				s.Table("llll", []string{"Time (UTC)", "Who", "From", "Action", "Detail"}, rows)
			})
		},
	}
	topFlag(cmd, &top, 5*workspace.DefaultTop, "entries")
	return cmd
}
