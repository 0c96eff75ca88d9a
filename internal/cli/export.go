package cli

import (
	"github.com/spf13/cobra"

	"glacis/internal/report/look"
	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func exportCommand(a *app) *cobra.Command {
	return group("export", "Write what is known in another tool's format", exportOpenGraphCommand(a), exportIntelCommand(a), exportNeo4jCommand(a), exportOpenCanaryCommand(a),
		exportAttackFlowCommand(a), exportNavigatorCommand(a))
}

func exportOpenGraphCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "opengraph [FILE]",
		Short: "Write the directory and other collectors' nodes as BloodHound OpenGraph",
		Long: `Write the directory and other collectors' nodes as one BloodHound OpenGraph file, or to standard output.
Importing it into another workspace gives the same paths. It holds names, but no descriptions or passwords.`,
		Example: `  glacis export opengraph graph.json
  glacis export opengraph | gzip > graph.json.gz`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			export, err := ask(a, cmd, (*workspace.Estate).OpenGraph)
			if err != nil {
				return err
			}
			if len(args) == 0 || args[0] == "-" {
				warn(export.Warnings)
				return export.Write(cmd.OutOrStdout())
			}
			if err := save(args[0], export.Write); err != nil {
				return err
			}
			return a.answer(export, export.Warnings, func(s *terminal.Screen) {
				s.Line("Exported %s and %s.", look.Count(export.Nodes, "node", "nodes"), look.Count(export.Edges, "edge", "edges"))
			})
		},
	}
}
