package cli

import (
	"context"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

// atDesk makes a command of one question or change about alerts. Its first argument, if it is a number, is given as id.
func atDesk[T any](a *app, cmd *cobra.Command, do func(ctx context.Context, d *workspace.Desk, id int64, args []string) (T, error), show func(*terminal.Screen, T)) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		desk, err := workspace.OpenDesk(cmd.Context(), a.options, nil)
		if err != nil {
			return err
		}
		defer desk.Close()
		id, _ := strconv.ParseInt(append(args, "")[0], 10, 64) // nothing has the number 0
		answer, err := do(cmd.Context(), desk, id, args)
		if err != nil {
			return err
		}
		return a.answer(answer, nil, func(s *terminal.Screen) { show(s, answer) })
	}
	return cmd
}

func incidentsCommand(a *app) *cobra.Command {
	status, note, top := "open", "", 0
	cmd := atDesk(a, &cobra.Command{Use: "incidents", Short: "List, show and close the incidents that alerts add up to", Args: cobra.NoArgs,
		Example: "  glacis import eve.json && glacis incidents\n  glacis incidents show 3\n  glacis incidents false 3 --note \"the yearly test\""},
		func(ctx context.Context, d *workspace.Desk, _ int64, _ []string) (*workspace.Incidents, error) {
			return d.Incidents(ctx, status, 0, top)
		}, (*terminal.Screen).Incidents)
	choiceFlag(cmd, &status, "status", "`status` of those to list", "open", "closed", "false", "all")
	topFlag(cmd, &top, 2*workspace.DefaultTop, "incidents")
	cmd.AddCommand(atDesk(a, &cobra.Command{Use: "show NUMBER", Short: "Show where the intruder is, what they can reach and what to cut", Example: "  glacis incidents show 3", Args: cobra.ExactArgs(1)},
		func(ctx context.Context, d *workspace.Desk, id int64, _ []string) (*workspace.Case, error) {
			return d.Case(ctx, id)
		}, (*terminal.Screen).Case))
	for _, verdict := range [][3]string{{"close", "closed", "Close an incident"}, {"false", "false", "Mark an incident as a false alarm"}, {"reopen", "open", "Open an incident again"}} {
		judge := atDesk(a, &cobra.Command{Use: verdict[0] + " NUMBER", Short: verdict[2], Example: "  glacis incidents " + verdict[0] + " 3", Args: cobra.ExactArgs(1)},
			func(ctx context.Context, d *workspace.Desk, id int64, _ []string) (*workspace.Incident, error) {
				return d.Judge(ctx, actor(), id, verdict[1], note)
			}, func(s *terminal.Screen, in *workspace.Incident) {
				s.Line("Incident %d is now %s.", in.ID, string(in.Status))
			})
		judge.Flags().StringVar(&note, "note", "", "`text` to keep with it")
		cmd.AddCommand(judge)
	}
	return cmd
}

func suppressCommand(a *app) *cobra.Command {
	var s workspace.Suppression
	var length time.Duration
	show := func(screen *terminal.Screen, s *workspace.Suppression) {
		screen.Line("Suppression %d quiets %s until %s UTC.", s.ID, s.Scope(), s.Until.Format(time.DateTime))
	}
	cmd := atDesk(a, &cobra.Command{Use: "suppress", Short: "Quiet a known scanner or a maintenance window, for a time", Args: cobra.NoArgs,
		Long: "Quiet the alerts that fit all that is named. They are kept, but join no incident. \"glacis sensors\" lists the suppressions.",
		Example: "  glacis suppress --source 10.0.5.20 --for 720h --reason \"our scanner\"\n" +
			"  glacis suppress --site north --from 2027-03-06T06:00:00Z --for 8h --reason \"yearly shutdown\""},
		func(ctx context.Context, d *workspace.Desk, _ int64, _ []string) (*workspace.Suppression, error) {
			if s.Until = time.Now().Add(length); !s.From.IsZero() {
				s.Until = s.From.Add(length)
			}
			return d.Suppress(ctx, actor(), s)
		}, show)
	flags := cmd.Flags()
	flags.StringVar(&s.Source, "source", "", "address, network or `name` that acts")
	flags.StringVar(&s.Target, "target", "", "address, network or `name` that is acted on")
	flags.StringVar(&s.Sensor, "sensor", "", "`name` of the sensor")
	flags.StringVar(&s.Rule, "rule", "", "the sensor's `id` for the kind of alert")
	flags.StringVar(&s.Site, "site", "", "`name` of the site, or * for all")
	flags.StringVar(&s.Reason, "reason", "", "`text` that says why")
	flags.DurationVar(&length, "for", 24*time.Hour, "`time` until it ends, a year at most")
	timeFlag(cmd, &s.From, "from", "`time` at which a window starts")
	cmd.AddCommand(atDesk(a, &cobra.Command{Use: "lift NUMBER", Short: "End a suppression now", Example: "  glacis suppress lift 2", Args: cobra.ExactArgs(1)},
		func(ctx context.Context, d *workspace.Desk, id int64, _ []string) (*workspace.Suppression, error) {
			return d.Lift(ctx, actor(), id)
		}, show))
	return cmd
}

func sensorsCommand(a *app) *cobra.Command {
	cmd := atDesk(a, &cobra.Command{Use: "sensors", Short: "List the sensors that report, and the suppressions", Example: "  glacis sensors", Args: cobra.NoArgs},
		func(ctx context.Context, d *workspace.Desk, _ int64, _ []string) (*workspace.Quiet, error) {
			return d.Quiet(ctx)
		}, (*terminal.Screen).Quiet)
	expect := atDesk(a, &cobra.Command{Use: "expect NAME TIME", Short: "Raise an alert when a sensor is silent for this long; 0 for never", Args: cobra.ExactArgs(2),
		Example: "  glacis sensors expect suricata 10m --site north"},
		func(ctx context.Context, d *workspace.Desk, _ int64, args []string) (*workspace.Sensor, error) {
			patience, err := time.ParseDuration(args[1])
			if err != nil {
				return nil, usageError("give a time such as 10m or 24h, not %q", args[1])
			}
			return d.Expect(ctx, actor(), a.options.Site, args[0], patience)
		}, func(s *terminal.Screen, sensor *workspace.Sensor) {
			s.Quiet(&workspace.Quiet{Sensors: []workspace.Sensor{*sensor}})
		})
	expect.Flags().StringVar(&a.options.Site, "site", "", "`name` of its site")
	cmd.AddCommand(expect)
	return cmd
}
