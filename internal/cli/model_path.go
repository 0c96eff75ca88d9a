package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"glacis/internal/model/path"
	"glacis/internal/report"
	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

const examplesHelp = `The file of examples has one recorded path a line, with its estate relative to that file:

  {"estate": "2026-03.zip", "path": ["jdoe", "Helpdesk", "WS0042", "adm_smith", "Domain Admins"]}`

func trainPathCommand(a *app) *cobra.Command {
	var forget bool
	cmd := a.pathModelCommand(&cobra.Command{
		Short: "Learn which paths intruders take, from recorded ones",
		Long: "Learn which paths intruders take, from red-team exercises and incidents. Where the model beats the default\n" +
			"probabilities on held-out paths, it then ranks paths, analyze, origin and impact.\n\n" + examplesHelp,
		Example: "  glacis train path --examples exercises.jsonl --chart habits.svg",
	}, &workspace.PathTraining{}, workspace.TrainPath)
	cmd.Flags().BoolVar(&forget, "forget", false, "remove the workspace's path models instead")
	cmd.MarkFlagsMutuallyExclusive("examples", "forget")
	train := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !forget && cmd.Flag("examples").Value.String() == "" {
			return usageError("name the recorded paths with --examples FILE")
		} else if !forget {
			return train(cmd, args)
		} else if err := workspace.ForgetPath(cmd.Context(), a.options); err != nil {
			return err
		}
		return a.answer(map[string]string{"removed": "path"}, nil, func(s *terminal.Screen) { s.Line("Removed the path model.") })
	}
	return cmd
}

func evalPathCommand(a *app) *cobra.Command {
	var t workspace.PathTraining
	cmd := a.pathModelCommand(&cobra.Command{
		Short: "Score the path model beside searches, and with and without its physics losses",
		Long: "Train every method on part of the examples and score it on the rest, split by estate. With --test alone,\n" +
			"score the stored model. With neither, use the paper's setting with simulated intruders, which takes minutes.\n\n" + examplesHelp,
		Example: "  glacis eval path --examples exercises.jsonl\n  glacis eval path --test this-year.jsonl",
	}, &t, workspace.EvalPath)
	cmd.Flags().StringArrayVar(&t.Tests, "test", nil, "also test on the examples in this `file`; may be repeated")
	return cmd
}

func (a *app) pathModelCommand(cmd *cobra.Command, t *workspace.PathTraining,
	run func(context.Context, workspace.Options, workspace.PathTraining) (*workspace.Evaluation, error)) *cobra.Command {
	const mostEpochs = 10_000
	var chart string
	flags := cmd.Flags()
	flags.StringVar(&t.Examples, "examples", "", "JSON Lines `file` of recorded paths")
	flags.BoolVar(&t.SkipMissing, "skip-missing", false, "leave out the paths that their estates do not have")
	flags.Var(oneOf(&t.Method, path.Methods...), "method", "`name` of the method: kinds, paper or network (default: the best on the validation data)")
	flags.Var(&checked{set: func(text string) (err error) {
		if t.Epochs, err = strconv.Atoi(text); err != nil || t.Epochs < 1 || t.Epochs > mostEpochs {
			return errors.New("give a whole number from 1 to " + strconv.Itoa(mostEpochs))
		}
		return nil
	}}, "epochs", "`number` of passes over the paths (default 20, more for few paths)")
	flags.Uint64Var(&t.Seed, "seed", 1, "`number` that picks the split and the starting weights")
	flags.StringVar(&chart, "chart", "", "draw what the model goes by in this SVG `file`")
	cmd.Use, cmd.Args = "path", cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		e, err := a.learn(cmd, func(ctx context.Context, progress workspace.Progress) (*workspace.Evaluation, error) {
			t.Progress, t.Explain = progress, chart != ""
			return run(ctx, a.options, *t)
		})
		if err != nil {
			return err
		}
		about := "Mean over held-out paths"
		if e.Simulated {
			about += " of simulated intruders"
		}
		return saveAttribution(chart, about, e.Attribution)
	}
	return cmd
}

func saveAttribution(file, about string, values []workspace.Attribution) error {
	return save(file, func(w io.Writer) error { return report.AttributionSVG(w, about, values) })
}

// saveExplanation draws why the model ranks the first path first.
func saveExplanation(file string, found *workspace.Paths) error {
	about := "No path is known"
	if len(found.Paths) > 0 {
		p := found.Paths[0]
		about = "The predicted path from " + cmp.Or(p.From.Short, p.From.Name) + " to " + cmp.Or(p.To.Short, p.To.Name)
		if len(found.Attribution) == 0 {
			about += " has no close rival, so there was nothing to choose"
		}
	}
	return saveAttribution(file, about, found.Attribution)
}

func oneOf[T ~string](value *T, choices ...T) *checked {
	return &checked{set: func(text string) error {
		if *value = T(strings.ToLower(text)); slices.Contains(choices, *value) {
			return nil
		}
		var names []string
		for _, c := range choices {
			names = append(names, string(c))
		}
		return errors.New("give one of " + strings.Join(names, ", "))
	}}
}

func (a *app) rankFlag(cmd *cobra.Command) {
	cmd.Flags().Var(oneOf(&a.options.Rank, workspace.RankAuto, workspace.RankTable, workspace.RankModel, workspace.RankSimulated), "rank",
		"`what` orders the answer: table, model, simulated, or auto for a trained model where it has beaten the table (default auto)")
}
