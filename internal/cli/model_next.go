package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"glacis/internal/workspace"
)

func nextTrainingFlags(cmd *cobra.Command, t *workspace.NextTraining) {
	cmd.Flags().Uint64Var(&t.Seed, "seed", 1, "`number` that picks the samples and the starting weights")
	choiceFlag(cmd, &t.Decoder, "decoder", "`name` of the network's decoder", workspace.NextDecoders...)
}

func trainNextCommand(a *app) *cobra.Command {
	var t workspace.NextTraining
	var out string
	cmd := &cobra.Command{
		Use:     "next",
		Short:   "Learn the next technique from the imported flows, reports and ATT&CK",
		Example: "  glacis import attack/ corpus/ reports.json our-flows/ && glacis train next",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var file []byte
			if _, err := a.learn(cmd, func(ctx context.Context, progress workspace.Progress) (e *workspace.Evaluation, err error) {
				e, file, err = workspace.TrainNext(ctx, a.options, t, progress)
				return e, err
			}); err != nil {
				return err
			}
			return save(out, func(w io.Writer) error {
				_, err := w.Write(file)
				return err
			})
		},
	}
	nextTrainingFlags(cmd, &t)
	outputFlag(cmd, &out, "out", "also write the model to this `file`", ".model")
	return cmd
}

func evalNextCommand(a *app) *cobra.Command {
	var t workspace.NextTraining
	var task string
	cmd := &cobra.Command{
		Use:   "next [FLOW...]",
		Short: "Score the prediction of the next technique",
		Long: `Score the prediction of the next technique, of a report's hidden techniques, and of the paper's pairs.
With files, only their flows are predicted; the workspace's other flows still teach.`,
		Example: `  glacis eval next
  glacis eval next --task next our-flows/`,
		RunE: func(cmd *cobra.Command, files []string) error {
			if t.Flows = files; task != "all" {
				t.Tasks = []string{task}
			}
			_, err := a.learn(cmd, func(ctx context.Context, progress workspace.Progress) (*workspace.Evaluation, error) {
				return workspace.EvalNext(ctx, a.options, t, progress)
			})
			return err
		},
	}
	nextTrainingFlags(cmd, &t)
	choiceFlag(cmd, &task, "task", "`name` of what to score", append([]string{"all"}, workspace.NextTasks...)...)
	return cmd
}
