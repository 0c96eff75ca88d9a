package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

type linkRun = func(context.Context, workspace.Options, workspace.LinkTraining, workspace.Progress) (*workspace.Evaluation, error)

func linkCommand(a *app, t *workspace.LinkTraining, run linkRun, cmd *cobra.Command) *cobra.Command {
	cmd.Use, cmd.Args = "link", cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if t.Method = strings.ToLower(t.Method); t.Method != "" && t.Method != "linear" && t.Method != "network" {
			return usageError("--method must be linear or network, not %q", t.Method)
		}
		_, err := a.learn(cmd, func(ctx context.Context, progress workspace.Progress) (*workspace.Evaluation, error) {
			return run(ctx, a.options, *t, progress)
		})
		return err
	}
	cmd.Flags().Uint64Var(&t.Seed, "seed", 1, "`number` that picks the samples and the starting weights")
	return cmd
}

func trainLinkCommand(a *app) *cobra.Command {
	var t workspace.LinkTraining
	cmd := linkCommand(a, &t, workspace.TrainLink, &cobra.Command{
		Short:   "Learn a CVE's weaknesses and techniques from the imported threat knowledge",
		Example: "  glacis import nvd/ cwe/ attack/ ctid/ && glacis train link",
	})
	cmd.Flags().StringVar(&t.Method, "method", "", "`name` of the method: linear or network (default whichever wins on held-out CVEs)")
	return cmd
}

func evalLinkCommand(a *app) *cobra.Command {
	return linkCommand(a, &workspace.LinkTraining{}, workspace.EvalLink, &cobra.Command{
		Short:   "Score the prediction of missing links in the threat knowledge",
		Example: "  glacis eval link",
	})
}

func intelPredictCommand(a *app) *cobra.Command {
	var top int
	var text string
	cmd := &cobra.Command{
		Use:   "predict FILE...",
		Short: "Predict the weaknesses and techniques of new CVEs",
		Long: `Predict the weaknesses and techniques of CVEs, with the model that "glacis train link" made.
A file is NVD or CVE JSON, or one description in English as plain text.`,
		Example: `  glacis intel predict CVE-2026-1234.json
  glacis intel predict --text "SQL injection in the login form lets a remote attacker read the database"`,
		RunE: func(cmd *cobra.Command, files []string) error {
			if len(files) == 0 && text == "" {
				return usageError("predict needs a file or --text")
			}
			done := busy("Predicting")
			p, err := workspace.PredictLinks(cmd.Context(), a.options, files, text, top)
			if done(); err != nil {
				return err
			}
			return a.answer(p, p.Warnings, func(s *terminal.Screen) { s.LinkPredictions(p) })
		},
	}
	topFlag(cmd, &top, 5, "predicted links of each kind")
	cmd.Flags().StringVar(&text, "text", "", "a `description` to read, beside any files")
	return cmd
}
