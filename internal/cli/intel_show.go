package cli

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"glacis/internal/report"
	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func intelShowCommand(a *app) *cobra.Command {
	var top int
	var out files
	cmd := &cobra.Command{
		Use:   "show ID | PRODUCT [VERSION]",
		Short: "Show the chain from a CVE, weakness, technique or product to mitigations and to our hosts",
		Long: `Show what is known around a CVE, CWE, CAPEC, ATT&CK technique, tactic or mitigation, an imported threat report,
or a product and its version: forwards to techniques and mitigations, and backwards to CVEs and the hosts that have them.
A predicted link is marked with "?", its score and its evidence, and is dashed in the picture.`,
		Example: `  glacis intel show CVE-2021-44228
  glacis intel show T1190 --svg chain.svg
  glacis intel show apache httpd 2.4.29`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			done := busy("Looking it up")
			c, err := workspace.Show(cmd.Context(), strings.Join(args, " "), top, a.options)
			if done(); err != nil {
				return err
			}
			saved := errors.Join(
				save(out.svg, func(w io.Writer) error { return report.ChainSVG(w, c) }),
				save(out.dot, func(w io.Writer) error { return report.ChainDOT(w, c) }))
			return cmp.Or(a.answer(c, c.Warnings, func(s *terminal.Screen) { s.Chain(c) }), saved)
		},
	}
	topFlag(cmd, &top, 6, "items of each kind")
	outputFlag(cmd, &out.svg, "svg", "draw the chain in this SVG `file`", ".svg")
	outputFlag(cmd, &out.dot, "dot", "write the chain to this Graphviz `file`", ".dot", ".gv")
	return cmd
}
