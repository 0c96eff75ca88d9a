package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func impactCommand(a *app) *cobra.Command {
	var q workspace.Question
	return a.ranking(&cobra.Command{
		Use:     "impact NODE",
		Short:   "Show where an intruder at a node ends up",
		Example: "  glacis impact ws0042",
	}, &q, &q.From, (*workspace.Estate).Impact, (*terminal.Screen).Impact)
}

func originCommand(a *app) *cobra.Command {
	var q workspace.Question
	return a.ranking(&cobra.Command{
		Use:     "origin NODE",
		Short:   "Show which entries lead to a node",
		Example: `  glacis origin "Domain Admins"`,
	}, &q, &q.To, (*workspace.Estate).Origin, (*terminal.Screen).Origin)
}

func (a *app) ranking(cmd *cobra.Command, q *workspace.Question, node *string,
	question func(*workspace.Estate, workspace.Question) (*workspace.Ranking, error), show func(*terminal.Screen, *workspace.Ranking)) *cobra.Command {
	topFlag(cmd, &q.Top, 2*workspace.DefaultTop, "nodes")
	a.rankFlag(cmd)
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *node = strings.TrimSpace(args[0]); *node == "" {
			return usageError("name a node")
		}
		r, err := ask(a, cmd, func(e *workspace.Estate) (*workspace.Ranking, error) { return question(e, *q) })
		if err != nil {
			return err
		}
		return a.answer(r, r.Warnings, func(s *terminal.Screen) { show(s, r) })
	}
	return cmd
}
