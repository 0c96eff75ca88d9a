package cli

import (
	"io"

	"github.com/spf13/cobra"

	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func nextFlags(cmd *cobra.Command, q *workspace.NextQuestion) {
	cmd.Flags().StringVar(&q.Asset, "asset", "", "`node` at which the intruder is")
	rangeFlag(cmd, &q.Depth, "depth", 0, workspace.MostDepth, "unroll likely chains of this `number` of techniques")
}

func nextCommand(a *app) *cobra.Command {
	var q workspace.NextQuestion
	var method string
	cmd := &cobra.Command{
		Use:   "next TECHNIQUE...",
		Short: "Predict the intruder's next technique, and which assets it could hit",
		Long: `Predict the ATT&CK techniques that follow those given, the oldest first, by id or by name.
With --asset, the techniques that were recorded there come before them.`,
		Example: `  glacis next T1566.001 T1204.002 PowerShell
  glacis next T0886 --asset ews01 --depth 3
  glacis next "Program Download" --asset ews01 --record`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if q.Techniques = args; q.Asset == "" && (len(args) == 0 || q.Record) {
				return usageError("name the techniques that were seen; --record needs --asset too")
			}
			if method != "best" {
				q.Method = method
			}
			done := busy("Predicting")
			paceCollector()
			forecast, err := workspace.Next(cmd.Context(), a.options, q)
			if done(); err != nil {
				return err
			}
			return a.answer(forecast, forecast.Warnings, func(s *terminal.Screen) { s.Forecast(forecast) })
		},
	}
	nextFlags(cmd, &q)
	topFlag(cmd, &q.Top, workspace.DefaultTop, "techniques")
	choiceFlag(cmd, &method, "method", "`way` to predict", "best", "blend", "rgcn")
	cmd.Flags().BoolVar(&q.Record, "record", false, "keep these techniques as observed at the asset, and the answer as predicted")
	timeFlag(cmd, &q.At, "at", "`time` at which they were observed (default now)")
	return cmd
}

func assetsCommand(a *app) *cobra.Command {
	var q workspace.Question
	var forget bool
	cmd := &cobra.Command{
		Use:     "assets [NODE]",
		Short:   "Show each host's ATT&CK asset type, what it runs in the plant, its data flows and recorded techniques",
		Example: "  glacis assets\n  glacis assets plc01",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				q.From = args[0]
			} else if forget {
				return usageError("--forget needs a node")
			}
			list, err := ask(a, cmd, func(e *workspace.Estate) (*workspace.Assets, error) {
				if forget {
					if _, err := e.ForgetSightings(cmd.Context(), q.From); err != nil {
						return nil, err
					}
				}
				return e.Assets(cmd.Context(), q)
			})
			if err != nil {
				return err
			}
			return a.answer(list, list.Warnings, func(s *terminal.Screen) { s.Assets(list) })
		},
	}
	topFlag(cmd, &q.Top, 4*workspace.DefaultTop, "hosts")
	cmd.Flags().BoolVar(&forget, "forget", false, "first remove the techniques that were recorded at the node")
	return cmd
}

func mitigationsCommand(a *app) *cobra.Command {
	var top int
	cmd := &cobra.Command{
		Use:     "mitigations",
		Short:   "List the mitigations of ATT&CK and D3FEND that plans choose from, with their estimates",
		Example: "  glacis mitigations --top 0",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := ask(a, cmd, func(e *workspace.Estate) (*workspace.Controls, error) { return e.Controls(top), nil })
			if err != nil {
				return err
			}
			return a.answer(list, list.Warnings, func(s *terminal.Screen) { s.Controls(list) })
		},
	}
	topFlag(cmd, &top, 2, "places for each")
	return cmd
}

func exportAttackFlowCommand(a *app) *cobra.Command {
	return a.storyExport(&cobra.Command{
		Use:     "attack-flow [FILE]",
		Short:   "Write paths or predicted chains as an Attack Flow in STIX 2.1",
		Example: "  glacis export attack-flow paths.json --to plc01\n  glacis export attack-flow chains.json --next T1566.001,T1204.002 --depth 4",
	}, func(s *workspace.Story) func(io.Writer) error { return s.AttackFlow })
}

func exportNavigatorCommand(a *app) *cobra.Command {
	var domain string
	cmd := a.storyExport(&cobra.Command{
		Use:     "navigator [FILE]",
		Short:   "Write the techniques of paths or predictions as a layer for the ATT&CK Navigator",
		Example: "  glacis export navigator layer.json\n  glacis export navigator layer.json --next T0886 --asset ews01",
	}, func(s *workspace.Story) func(io.Writer) error {
		return s.Navigator(map[string]string{"ics": "ics", "enterprise": "enterprise"}[domain])
	})
	choiceFlag(cmd, &domain, "domain", "`matrix` of the layer", "fuller", "enterprise", "ics")
	return cmd
}

func (a *app) storyExport(cmd *cobra.Command, writer func(*workspace.Story) func(io.Writer) error) *cobra.Command {
	var paths workspace.Question
	var q workspace.NextQuestion
	endsFlags(cmd, &paths)
	topFlag(cmd, &paths.Top, workspace.DefaultTop, "paths or techniques")
	cmd.Flags().StringArrayVar(&q.Techniques, "next", nil, "export what follows these `techniques`, the oldest first, in place of paths")
	nextFlags(cmd, &q)
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var story *workspace.Story
		switch predicted := len(q.Techniques) > 0 || q.Asset != ""; {
		case predicted && paths.From+paths.To != "", !predicted && q.Depth > 0:
			return usageError("--from and --to choose paths, and --next, --asset and --depth predictions; give one or the other")
		case predicted:
			q.Top = paths.Top
			story, err = workspace.NextStory(cmd.Context(), a.options, q)
		default:
			story, err = ask(a, cmd, func(e *workspace.Estate) (*workspace.Story, error) { return e.PathStory(cmd.Context(), paths) })
		}
		if err != nil {
			return err
		}
		write := writer(story)
		if warn(story.Warnings); len(args) == 0 || args[0] == "-" {
			return write(cmd.OutOrStdout())
		}
		if err := save(args[0], write); err != nil || !a.json {
			return err
		}
		return a.answer(map[string]string{"file": args[0]}, nil, nil)
	}
	return cmd
}
