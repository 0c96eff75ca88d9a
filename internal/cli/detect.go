package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"time"
	_ "time/tzdata" // for --timezone on systems that have no database of zones

	"github.com/spf13/cobra"

	"glacis/internal/generate/plant"
	"glacis/internal/report"
	"glacis/internal/report/look"
	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func (a *app) recordingFlags(cmd *cobra.Command, q *workspace.DetectQuestion) {
	cmd.Flags().StringVar(&a.options.Site, "site", "", "`name` of the site, each of which has a model of its own")
	choiceFlag(cmd, &q.DateOrder, "date-order", "`way` to read a date such as 01/02/2027", "from-data", "day-first", "month-first")
	cmd.Flags().Var(&checked{"UTC", func(text string) (err error) {
		if q.Zone, err = time.LoadLocation(text); err != nil {
			offset, badOffset := time.Parse("Z07:00", text)
			if q.Zone, err = offset.Location(), nil; badOffset != nil {
				return errors.New("give a zone such as Europe/Berlin, or an offset such as +08:00")
			}
		}
		return err
	}}, "timezone", "`zone` of the times that name none")
	rangeFlag(cmd, &q.FalseAlarms, "false-alarms", 1e-6, 1e4, "`number` of false incidents a week to aim at")
	cmd.Flags().DurationVar(&q.Learning, "learning", q.Learning, "`time` after which a write from a new source alerts, where no model knows the traffic")
}

func detectCommand(a *app) *cobra.Command {
	q := workspace.NewDetectQuestion()
	var lines, forward bool
	var nats workspace.NATS
	var page string
	var top int
	cmd := &cobra.Command{
		Use:   "detect FILE...",
		Short: "Find and name attacks in a plant's traffic and process values",
		Long: `Find and name attacks in captures, Zeek's logs and exports of process values. FILE may be a folder, or - for
standard input. Files of indicators among them count beside those that were imported.`,
		Example: `  glacis train detect normal.pcap history.csv && glacis detect today.pcap today.csv --report incidents.html
  tcpdump -i eth1 -U -w - | glacis detect - --lines`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, files []string) error {
			ctx, stop := interruptible(cmd)
			defer stop()
			if nats.URL != "" {
				sensed, err := workspace.Sense(ctx, a.options, nats, files, q, forward, logFault)
				if err != nil {
					return err
				}
				return a.answer(sensed, sensed.Warnings, func(s *terminal.Screen) { s.Line("Published %s.", look.Count(sensed.Published, "message", "messages")) })
			} else if forward {
				return usageError("--forward needs --nats")
			}
			var raise func(workspace.Detected) error
			switch out := json.NewEncoder(os.Stdout); {
			case lines:
				raise = func(alert workspace.Detected) error { return out.Encode(alert) }
			case slices.Contains(files, "-") && !a.json && page == "":
				raise = func(alert workspace.Detected) error {
					screen := terminal.New(os.Stdout)
					screen.Detected(alert)
					return screen.Flush()
				}
			}
			found, err := workspace.Detect(ctx, a.options, files, q, raise)
			if err != nil {
				return err
			} else if raise != nil {
				warn(found.Warnings)
				return nil
			}
			if top > 0 && top < len(found.Alerts) {
				slices.SortStableFunc(found.Alerts, func(a, b workspace.Detected) int { return cmp.Compare(b.Score, a.Score) })
				found.Alerts = found.Alerts[:top]
			}
			return errors.Join(a.answer(found, found.Warnings, func(s *terminal.Screen) { s.Detection(found) }),
				save(page, func(w io.Writer) error { return report.IncidentsHTML(w, found) }))
		},
	}
	a.recordingFlags(cmd, &q)
	choiceFlag(cmd, &q.Method, "method", "`way` to name classes", "best", "forest", "gcn-lstm")
	topFlag(cmd, &top, 0, "incidents, the highest scores first")
	cmd.Flags().BoolVar(&lines, "lines", false, "write each incident as a line of JSON as it opens, and again as it ends")
	outputFlag(cmd, &page, "report", "write the incidents with their plots to this HTML `file`", ".html", ".htm")
	natsFlags(cmd, &nats)
	cmd.Flags().BoolVar(&forward, "forward", false, "publish the files themselves, for a worker to judge")
	cmd.MarkFlagsMutuallyExclusive("lines", "report", "nats")
	return cmd
}

func workerCommand(a *app) *cobra.Command {
	q := workspace.NewDetectQuestion()
	var nats workspace.NATS
	cmd := &cobra.Command{
		Use:     "worker",
		Short:   "Judge the recordings that sensors forward through NATS",
		Long:    "Judge the recordings that sensors forward, each by its site's model in this workspace. Workers share the sites between them.",
		Example: "  glacis worker --nats tls://nats.example.org --nats-creds worker.creds",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if nats.URL == "" {
				return usageError("a worker needs --nats")
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			return workspace.Work(ctx, a.options, nats, q, logFault)
		},
	}
	a.recordingFlags(cmd, &q)
	natsFlags(cmd, &nats)
	cmd.Flags().Lookup("site").Hidden = true // each recording has its own
	return cmd
}

type detectRun = func(context.Context, workspace.Options, []string, workspace.DetectTraining, workspace.Progress) (*workspace.Evaluation, error)

func (a *app) detectTraining(t *workspace.DetectTraining, run detectRun, cmd *cobra.Command) *cobra.Command {
	t.DetectQuestion, cmd.Use, cmd.Args = workspace.NewDetectQuestion(), "detect FILE...", cobra.MinimumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		_, err := a.learn(cmd, func(ctx context.Context, progress workspace.Progress) (*workspace.Evaluation, error) {
			return run(ctx, a.options, files, *t, progress)
		})
		return err
	}
	a.recordingFlags(cmd, &t.DetectQuestion)
	cmd.Flags().StringArrayVar(&t.Labels, "labels", nil, "CSV `file` of attacks with start, end and class (default: a label column, if there is one)")
	cmd.Flags().Uint64Var(&t.Seed, "seed", 1, "`number` that picks the samples and the starting weights")
	rangeFlag(cmd, &t.Trials, "search", 0, 1000, "try this `number` of shapes for the GCN-LSTM by TPE, on held-out attacks")
	return cmd
}

func trainDetectCommand(a *app) *cobra.Command {
	return a.detectTraining(&workspace.DetectTraining{}, workspace.TrainDetect, &cobra.Command{
		Short:   "Learn a plant's normal operation and, from labels, its attacks",
		Long:    "Learn a plant's normal operation and, from labels, its attacks. It replaces the site's model, so give traffic and\nprocess values together if you have both.",
		Example: "  glacis train detect normal.pcap history.csv --site north\n  glacis train detect exercise.pcapng --labels attacks.csv",
	})
}

func evalDetectCommand(a *app) *cobra.Command {
	var t workspace.DetectTraining
	cmd := a.detectTraining(&t, workspace.EvalDetect, &cobra.Command{
		Short: "Score detection on labelled recordings",
		Long: `Score detection on labelled recordings: after training on the files given with --train, or else with the site's
model, or without one on the last 40% after training on the rest.`,
		Example: "  glacis eval detect march.csv --train january.csv --labels attacks.csv",
	})
	cmd.Flags().StringArrayVar(&t.Learn, "train", nil, "`file` or folder to train on; may be repeated")
	rangeFlag(cmd, &t.First, "first", 0, 1<<30, "train on this `number` of readings at the start of each file, and score the rest of it")
	cmd.MarkFlagsMutuallyExclusive("train", "first")
	return cmd
}

func generatePlantCommand(a *app) *cobra.Command {
	var o plant.Options
	cmd := &cobra.Command{
		Use:   "plant [FOLDER]",
		Short: "Write the traffic and process values of a simulated water treatment plant under attack",
		Long: "Write the traffic, process values, labels and indicators of a simulated water treatment plant in SWaT's layouts, by\n" +
			"default into the folder \"plant\". The same flags give the same bytes. No file is ever replaced.",
		Example: "  glacis generate plant one && glacis generate plant two --seed 2\n  glacis train detect one --labels one/labels.csv && glacis detect two",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir, done := append(args, "plant")[0], busy("Simulating")
			made, err := plant.Write(dir, o)
			if done(); err != nil {
				return err
			}
			return a.answer(made, nil, func(s *terminal.Screen) {
				s.Line("Wrote a simulated plant to %s: %s and %s, with %s.", dir, look.Count(made.Readings, "reading", "readings"),
					look.Count(made.Messages, "message", "messages"), look.Count(made.Attacks, "attack", "attacks"))
			})
		},
	}
	cmd.Flags().DurationVar(&o.Length, "length", 6*time.Hour, "`time` to simulate")
	cmd.Flags().BoolVar(&o.Quiet, "no-attacks", false, "simulate normal operation only")
	cmd.Flags().Uint64Var(&o.Seed, "seed", 1, "`number` that picks the run")
	return cmd
}
