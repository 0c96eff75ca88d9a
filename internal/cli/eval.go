package cli

import "github.com/spf13/cobra"

func evalCommand(a *app) *cobra.Command {
	return group("eval", "Score a model beside its baselines and ablations, and keep nothing", evalPathCommand(a), evalLinkCommand(a), evalRouteCommand(a),
		evalNextCommand(a), evalDetectCommand(a))
}
