package cli

import (
	"github.com/spf13/cobra"

	"glacis/internal/generate/intrusion"
	"glacis/internal/report/look"
	"glacis/internal/report/terminal"
)

func generateIntrusionsCommand(a *app) *cobra.Command {
	var o intrusion.Options
	cmd := &cobra.Command{
		Use:   "intrusions [FOLDER]",
		Short: "Write estates, and the paths that simulated intruders take through them",
		Long: `Write small estates and the paths of simulated intruders, by default into the new folder "intrusions".
The defaults are the setting of the paper behind "train path". The same flags give the same bytes.`,
		Example: `  glacis generate intrusions
  glacis generate intrusions large --estates 2 --nodes 20000 --paths 200 --seed 2`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.Check(); err != nil {
				return usageError("%w", err)
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			done := busy("Generating")
			made, err := intrusion.Write(ctx, append(args, "intrusions")[0], o)
			if done(); err != nil {
				return err
			}
			return a.answer(made, nil, func(s *terminal.Screen) {
				s.Line("Wrote %s of %s nodes, and %s in %s.", look.Count(made.Estates, "estate", "estates"), look.Number(made.Nodes),
					look.Count(made.Paths, "simulated path", "simulated paths"), made.Examples)
			})
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&o.Estates, "estates", intrusion.PaperEstates, "`number` of estates")
	flags.IntVar(&o.Nodes, "nodes", intrusion.PaperNodes, "`number` of nodes in each, roughly")
	flags.IntVar(&o.Paths, "paths", intrusion.UsualPaths, "`number` of paths in each, at most")
	flags.Uint64Var(&o.Seed, "seed", 1, "`number` that picks the estates")
	return cmd
}
