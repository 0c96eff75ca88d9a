package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"glacis/internal/nn"
	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

func trainCommand(a *app) *cobra.Command {
	return group("train", "Train a model on your data, and keep it in the workspace", trainPathCommand(a), trainLinkCommand(a), trainRouteCommand(a),
		trainNextCommand(a), trainDetectCommand(a))
}

// learn runs a training or an evaluation until it ends or Ctrl-C stops it, and prints the model beside its baselines.
func (a *app) learn(cmd *cobra.Command, run func(context.Context, workspace.Progress) (*workspace.Evaluation, error)) (*workspace.Evaluation, error) {
	ctx, stop := interruptible(cmd)
	defer stop()
	var m meter
	e, err := run(ctx, m.show)
	if m.clear(); err != nil {
		return nil, err
	}
	return e, a.answer(e, e.Warnings, func(s *terminal.Screen) { s.Evaluation(e) })
}

// meter shows long work stage by stage: a bar on a terminal, and elsewhere a line for each stage.
type meter struct {
	stage string
	bar   *progressbar.ProgressBar
}

func (m *meter) show(stage string, p nn.Progress) {
	if stage != m.stage {
		m.clear()
		if m.stage = stage; term.IsTerminal(int(os.Stderr.Fd())) {
			m.bar = progressbar.NewOptions(max(p.Steps, 1), progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(20),
				progressbar.OptionSetDescription(stage), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		} else {
			fmt.Fprintln(os.Stderr, stage)
		}
	}
	if m.bar != nil {
		if p.Epochs > 0 {
			m.bar.Describe(fmt.Sprintf("%s: epoch %d of %d, loss %.3f", stage, p.Epoch, p.Epochs, p.Loss))
		}
		_ = m.bar.Set(p.Step)
	}
}

func (m *meter) clear() {
	if m.bar != nil {
		_ = m.bar.Finish()
		m.bar = nil
	}
}
