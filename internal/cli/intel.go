package cli

import (
	"github.com/spf13/cobra"

	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func intelCommand(a *app) *cobra.Command {
	return group("intel", "Fetch and look up threat knowledge: CVE, CWE, CAPEC and ATT&CK",
		intelUpdateCommand(a), intelShowCommand(a), intelPredictCommand(a), intelStatusCommand(a),
	)
}

func intelStatusCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Short:   "Show each source's version and age",
		Example: "  glacis intel status",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			known, err := workspace.KnowledgeSources(cmd.Context(), a.options)
			if err != nil {
				return err
			} else if len(known) == 0 {
				return workspace.ErrNoKnowledge
			}
			return a.answer(map[string]any{"knowledge": known}, nil, func(s *terminal.Screen) { s.Knowledge(known) })
		},
	}
}

// knowledgeStatus is the status of a workspace that has no estate, and so no risk to state.
func (a *app) knowledgeStatus(known []workspace.KnowledgeSource, advice []string) error {
	warnings, none := append([]string{"No collection, scan or inventory has been imported, so there is nothing to assess."}, advice...), map[string]int{}
	status := map[string]any{"knowledge": known, "nodes": none, "steps": none, "sources": []workspace.Source{}, "warnings": warnings}
	return a.answer(status, warnings, func(s *terminal.Screen) { s.Knowledge(known) })
}

func exportIntelCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "intel FILE",
		Short: "Write the threat knowledge as one bundle, for a machine without internet",
		Long: `Write all the workspace's threat knowledge as one gzipped JSON file, which "glacis import" reads.
It holds the ids that imported threat reports name, and nothing of the estate. FILE may be - for standard output.`,
		Example: "  glacis export intel knowledge.json.gz",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			done := busy("Reading the knowledge")
			write, err := workspace.ExportKnowledge(cmd.Context(), a.options)
			if done(); err != nil {
				return err
			}
			if args[0] == "-" {
				return write(cmd.OutOrStdout())
			}
			if err := save(args[0], write); err != nil {
				return err
			}
			return intelStatusCommand(a).RunE(cmd, nil)
		},
	}
}
