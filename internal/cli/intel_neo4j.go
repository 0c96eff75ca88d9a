package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"glacis/internal/report/look"
	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func exportNeo4jCommand(a *app) *cobra.Command {
	var software []string
	cmd := &cobra.Command{
		Use:   "neo4j FOLDER",
		Short: "Write the twin and the threat knowledge for Neo4j",
		Long: `Write the twin and the threat knowledge as one graph for Neo4j 5, in two forms: nodes.csv and relationships.csv
for "neo4j-admin database import", and graph.cypher for a running database.`,
		Example: `  glacis export neo4j graph --software "Apache 2.4.29"
  neo4j-admin database import full --nodes=graph/nodes.csv --relationships=graph/relationships.csv neo4j
  cypher-shell -f graph/graph.cypher`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			done := busy("Reading the workspace")
			export, err := workspace.ExportNeo4j(cmd.Context(), software, a.options)
			if done(); err != nil {
				return err
			}
			// Other tools' files have these names too. An earlier export is known by its script.
			_, noScript := os.Stat(filepath.Join(args[0], "graph.cypher"))
			names := slices.Sorted(maps.Keys(export.Files))
			for _, name := range names {
				if _, err := os.Stat(filepath.Join(args[0], name)); err == nil && errors.Is(noScript, fs.ErrNotExist) {
					return fmt.Errorf("%s has a %s that is not from an export, so it will not be replaced", args[0], name)
				}
			}
			err = os.MkdirAll(args[0], 0o700)
			for i := 0; err == nil && i < len(names); i++ {
				err = save(filepath.Join(args[0], names[i]), export.Files[names[i]])
			}
			if err != nil {
				return err
			}
			return a.answer(export, nil, func(s *terminal.Screen) {
				s.Line("Exported %s and %s.", look.Count(export.Nodes, "node", "nodes"), look.Count(export.Relationships, "relationship", "relationships"))
			})
		},
	}
	cmd.Flags().StringArrayVar(&software, "software", nil, "add a Software node with its CVEs for this `product and version`, beside those that scans have seen")
	return cmd
}
