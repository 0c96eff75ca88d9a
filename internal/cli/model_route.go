package cli

import (
	"context"

	"github.com/spf13/cobra"

	"glacis/internal/workspace"
)

func trainRouteCommand(a *app) *cobra.Command {
	return a.routeCommand(`Learn the attack graph's routes, for "decoys --weights network"; it needs no examples`, &workspace.RouteTraining{Keep: true})
}

func evalRouteCommand(a *app) *cobra.Command {
	var t workspace.RouteTraining
	cmd := a.routeCommand("Score the route model on hidden edges, and its decoys on simulated intruders", &t)
	cmd.Example = "  glacis eval route"
	cmd.Flags().StringVar(&t.Citations, "cora", "", "also try a network trained on this `file` of citations, such as cora.cites")
	return cmd
}

func (a *app) routeCommand(short string, t *workspace.RouteTraining) *cobra.Command {
	cmd := &cobra.Command{Use: "route", Short: short, Example: "  glacis train route", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		_, err := a.learn(cmd, func(ctx context.Context, progress workspace.Progress) (*workspace.Evaluation, error) {
			e, err := workspace.Open(ctx, a.options)
			if err != nil {
				return nil, err
			}
			return e.Route(ctx, *t, progress)
		})
		return err
	}}
	cmd.Flags().Uint64Var(&t.Seed, "seed", 1, "`number` that picks the split, the starting weights and the intruders")
	return cmd
}
