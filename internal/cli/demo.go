package cli

import (
	"os"

	"github.com/spf13/cobra"

	"glacis/internal/workspace"
)

func demoCommand(a *app) *cobra.Command {
	q := workspace.Question{Decoys: workspace.NewDecoyQuestion().Options.Budget}
	var out files
	var seed uint64
	var keep string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Analyse a generated company and write its report",
		Example: `  glacis demo
  glacis demo --keep company && glacis import company`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			dir := keep
			if dir == "" {
				if dir, err = os.MkdirTemp("", "glacis-demo-"); err != nil {
					return err
				}
				defer os.RemoveAll(dir)
			}
			if err := workspace.WriteDemo(dir, seed); err != nil {
				return err
			}
			a.options.Rank = workspace.RankTable // the demo is the same in any workspace
			analysis, err := a.analyze(cmd.Context(), []string{dir}, q, false)
			if err != nil {
				return err
			}
			analysis.Simulated = true
			if analysis.Detection, err = workspace.DemoDetection(cmd.Context(), seed, analysis.Sources[0].Collected); err != nil {
				return err
			}
			return a.showAnalysis(analysis, out)
		},
	}
	analysisFlags(cmd, &q, &out, "glacis-demo.html")
	cmd.Flags().Uint64Var(&seed, "seed", 1, "`number` that picks the company")
	cmd.Flags().StringVar(&keep, "keep", "", "keep the company's files in this `folder`, to try other commands on")
	return cmd
}
