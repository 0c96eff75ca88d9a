package cli

import (
	"github.com/spf13/cobra"

	"glacis/internal/generate/network"
	"glacis/internal/report/look"
	"glacis/internal/report/terminal"
)

func generateNetworkCommand(a *app) *cobra.Command {
	var o network.Options
	cmd := &cobra.Command{
		Use:   "network [FOLDER]",
		Short: "Write the scan, inventory, zones and flows of a generated network with a plant",
		Long: "Write the Nessus scan, inventory, zones and flows of a generated network with a plant, by default into the\n" +
			"folder \"network\". The same flags give the same bytes. No file is ever replaced.",
		Example: `  glacis generate network lab --hosts 5000 && glacis analyze lab`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir, done := append(args, "network")[0], busy("Generating")
			made, err := network.Write(dir, o)
			if done(); err != nil {
				return err
			}
			return a.answer(made, nil, func(s *terminal.Screen) {
				s.Line("Wrote a simulated network to %s: %s in %s, with %s and %s.", dir, look.Count(made.Hosts, "host", "hosts"),
					look.Count(made.Zones, "zone", "zones"), look.Count(made.Controllers, "controller", "controllers"),
					look.Count(made.Findings, "finding", "findings"))
			})
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&o.Hosts, "hosts", 1000, "`number` of hosts, controllers included")
	flags.IntVar(&o.Findings, "findings", 10, "average `number` of findings on a scanned host")
	flags.Uint64Var(&o.Seed, "seed", 1, "`number` that picks the network")
	return cmd
}
