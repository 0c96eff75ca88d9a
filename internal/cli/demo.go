package cli

import (
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"glacis/internal/web"
	"glacis/internal/workspace"
)

func demoCommand(a *app) *cobra.Command {
	q := workspace.Question{Decoys: workspace.NewDecoyQuestion().Options.Budget}
	var out files
	var seed uint64
	var keep string
	var serve bool
	var pause time.Duration
	var config *web.Config
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Analyse a generated company and write its report",
		Example: `  glacis demo
  glacis demo --serve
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
			if serve {
				return a.serveDemo(cmd, dir, *config, func(ctx context.Context, desk *workspace.Desk) error { return desk.ReplayDemo(ctx, seed, pause) })
			}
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
	cmd.Flags().BoolVar(&serve, "serve", false, "open the company in the web app instead, and replay an intrusion from a phished account to the plant")
	cmd.Flags().DurationVar(&pause, "pause", 4*time.Second, "`time` between the alerts of that intrusion")
	config = serveFlags(cmd)
	return cmd
}

// serveDemo serves a workspace of its own, which ends with it.
func (a *app) serveDemo(cmd *cobra.Command, company string, config web.Config, replay func(context.Context, *workspace.Desk) error) (err error) {
	ctx, stop := interruptible(cmd)
	defer stop()
	if a.options.Dir, err = os.MkdirTemp("", "glacis-demo-"); err != nil {
		return err
	}
	defer os.RemoveAll(a.options.Dir)
	if err := workspace.ImportDemo(ctx, company, a.options); err != nil {
		return err
	}
	config.Simulated = true
	return a.serve(ctx, config, workspace.Service{}, replay)
}
