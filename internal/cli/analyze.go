package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func analyzeCommand(a *app) *cobra.Command {
	var q workspace.Question
	var out files
	cmd := &cobra.Command{
		Use:     "analyze [FILE...]",
		Aliases: []string{"analyse"},
		Short:   "Show risk, paths and fixes in one go",
		Long: `Show risk, paths and fixes for files, folders, zip or gzip archives, and store nothing.
Without files it analyses the workspace, and the report then shows the trend over its imports.`,
		Example: `  glacis analyze 20270131090000_BloodHound.zip --report report.html
  glacis analyze collections/ --from helpdesk01 --to "Domain Admins"
  glacis analyze --fail-over 20 --fail-over path=0.5`,
	}
	analysisFlags(cmd, &q, &out, "")
	endsFlags(cmd, &q)
	a.readFlags(cmd)
	a.rankFlag(cmd)
	limits := failOverFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		analysis, err := a.analyze(cmd.Context(), paths, q, out.report != "")
		if err != nil {
			return err
		}
		return cmp.Or(a.showAnalysis(analysis, out), limits.check(analysis.Risk, analysis.Targets))
	}
	return cmd
}

func analysisFlags(cmd *cobra.Command, q *workspace.Question, out *files, report string) {
	topFlag(cmd, &q.Top, workspace.DefaultTop, "paths")
	budgetFlag(cmd, &q.Budget)
	rangeFlag(cmd, &q.Decoys, "decoys", 0, mostDecoys, "also place this `number` of decoys, and try them on simulated intruders")
	out.report = report
	outputFlag(cmd, &out.report, "report", "write the report to this HTML `file`", ".html", ".htm")
	out.fixFlags(cmd)
	out.pathFlags(cmd)
}

func (a *app) analyze(ctx context.Context, paths []string, q workspace.Question, withTrend bool) (*workspace.Analysis, error) {
	defer busy("Analysing")()
	paceCollector()
	open := func() (*workspace.Estate, error) { return workspace.Read(ctx, paths, a.options) }
	if len(paths) == 0 {
		open = func() (*workspace.Estate, error) { return workspace.Open(ctx, a.options) }
	}
	e, err := open()
	if len(paths) == 0 && errors.Is(err, workspace.ErrEmpty) {
		return nil, usageError("name the files to analyse, or import some into the workspace %s first", a.options.Dir)
	} else if err != nil {
		return nil, err
	}
	analysis, err := e.Analyze(q)
	if err == nil && q.Decoys > 0 {
		err = e.AddDecoys(ctx, analysis, q)
	}
	if err == nil && withTrend && len(paths) == 0 && q.From+q.To == "" {
		analysis.Trend, err = workspace.Trend(ctx, a.options)
	}
	return analysis, err
}

func (a *app) showAnalysis(analysis *workspace.Analysis, out files) error {
	return cmp.Or(a.answer(analysis, analysis.Warnings, func(s *terminal.Screen) { s.Analysis(analysis) }), out.saveAnalysis(analysis))
}
