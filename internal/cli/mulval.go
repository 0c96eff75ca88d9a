package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"glacis/internal/report/look"
	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func mulvalCommand(a *app) *cobra.Command {
	var job workspace.MulVALJob
	var printRules bool
	cmd := &cobra.Command{
		Use:   "mulval [flags] INPUT.P",
		Short: "Stand in for MulVAL's graph_gen.sh",
		Long: `Derive the attack graph of a MulVAL input file, and write VERTICES.CSV, ARCS.CSV and AttackGraph.xml, .txt
and .dot in the current folder, in place of those of an earlier run.
For paths, risk and fixes, give the same file to "glacis analyze".`,
		Example: `  glacis mulval input.P -v && dot -Tpdf AttackGraph.dot -o AttackGraph.pdf
  glacis mulval -l -a extra-rules.P -g 'execCode(db, _)' input.P`,
		Args: func(_ *cobra.Command, args []string) error {
			if !printRules && len(args) != 1 {
				return usageError("name one input file")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if printRules {
				_, err := fmt.Print(workspace.BaseRules())
				return err
			}
			job.Input, job.List = args[0], job.List || job.Draw
			ctx, stop := interruptible(cmd)
			defer stop()
			done := busy("Deriving the attack graph")
			result, err := workspace.MulVAL(ctx, job)
			if done(); err != nil {
				return err
			}
			return a.answer(result, result.Warnings, func(s *terminal.Screen) { showGraph(s, result) })
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&job.List, "list", "l", false, "write AttackGraph.txt as a list of vertices and arcs, not as a tree")
	flags.BoolVarP(&job.Draw, "visualize", "v", false, "as -l, and write AttackGraph.dot however large the graph is")
	flags.StringVarP(&job.Rules, "rulefile", "r", "", "rule `file` to use instead of the base rules")
	flags.StringArrayVarP(&job.Additional, "additional", "a", nil, "rule `file` to use as well (may be repeated)")
	flags.StringArrayVarP(&job.Goals, "goal", "g", nil, "`goal` beside those of the input, such as 'execCode(db, _)' (may be repeated)")
	flags.BoolVar(&printRules, "print-rules", false, "print the base rules and stop")
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return usageError("%v; of MulVAL's flags, -l, -v, -r, -a and -g are supported", err)
	})
	return cmd
}

func showGraph(s *terminal.Screen, r workspace.MulVALResult) {
	if r.Goals == 0 {
		s.Line("No attack paths found.") // MulVAL's words, which scripts look for
		return
	}
	s.Line("%s reached. The graph has %s, %s, %s and %s.", look.Count(r.Goals, "goal is", "goals are"),
		look.Count(r.Derived, "derived fact", "derived facts"), look.Count(r.Steps, "step", "steps"),
		look.Count(r.Leaves, "given fact", "given facts"), look.Count(r.Arcs, "arc", "arcs"))
	s.Line("Wrote %s.", strings.Join(r.Files, ", "))
}
