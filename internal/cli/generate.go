package cli

import (
	"github.com/spf13/cobra"

	"glacis/internal/generate/estate"
	"glacis/internal/report/look"
	"glacis/internal/report/terminal"
)

func generateCommand(a *app) *cobra.Command {
	return group("generate", "Write synthetic input of any size", generateEstateCommand(a), generateIntrusionsCommand(a), generateNetworkCommand(a),
		generatePlantCommand(a))
}

func generateEstateCommand(a *app) *cobra.Command {
	var o estate.Options
	cmd := &cobra.Command{
		Use:   "estate [FOLDER | FILE.zip]",
		Short: "Write the SharpHound files of a generated company",
		Long:  "Write the SharpHound files of a generated company, by default into the folder \"estate\".\nThe same flags give the same bytes. No file is ever replaced.",
		Example: `  glacis generate estate company --users 5000 --domains 3
  glacis generate estate company.zip --seed 7`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			path, done := append(args, "estate")[0], busy("Generating")
			made, err := estate.Write(path, o)
			if done(); err != nil {
				return err
			}
			return a.answer(made, nil, func(s *terminal.Screen) {
				s.Line("Wrote a simulated company to %s: %s, %s, %s and %s.", path, look.Count(len(made.Domains), "domain", "domains"),
					look.Count(made.Users, "user", "users"), look.Count(made.Computers, "computer", "computers"), look.Count(made.Rights, "right", "rights"))
			})
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&o.Users, "users", 1000, "`number` of users, over all domains")
	flags.IntVar(&o.Computers, "computers", 0, "`number` of computers (default half the users)")
	flags.IntVar(&o.Domains, "domains", 1, "`number` of domains")
	flags.Uint64Var(&o.Seed, "seed", 1, "`number` that picks the company")
	flags.BoolVar(&o.DeepNesting, "deep-nesting", false, "add long chains and cycles of groups")
	flags.BoolVar(&o.OpenTemplate, "open-template", false, "add a certificate template that is open to everyone")
	timeFlag(cmd, &o.CollectedAt, "collected-at", "`time` of the simulated collection")
	return cmd
}
