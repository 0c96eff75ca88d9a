// Package cli is the command line: flags in, an answer out. It does no analysis.
//
// The rules for talking to the user:
//
//   - The answer goes to standard output: text for a person or, with --json, exactly one document.
//   - Progress and errors go to standard error, and so do warnings when the answer is JSON.
//   - An error says what is wrong, where, and what to do. A failed command leaves no partial file.
//   - Names come from files, so nothing is printed without losing its control characters.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"glacis/internal/report/look"
	"glacis/internal/report/terminal"
	"glacis/internal/workspace"
)

// Exit statuses.
const (
	exitFailed = 1
	exitUsage  = 2
	exitOver   = 3
)

// commands are the top-level commands, each made by a function in a file of its own.
var commands = []func(*app) *cobra.Command{
	demoCommand, analyzeCommand, importCommand, statusCommand, pathsCommand, fixesCommand, whatifCommand, acceptCommand, findingsCommand,
	impactCommand, originCommand, diffCommand, removeCommand, exportCommand, generateCommand,
	decoysCommand, simulateCommand, detectCommand, nextCommand, assetsCommand, mitigationsCommand,
	serveCommand, incidentsCommand, suppressCommand, sensorsCommand, workerCommand, tokenCommand, auditCommand,
	intelCommand, trainCommand, evalCommand,
	backupCommand, restoreCommand, mulvalCommand,
}

// app is what all commands share.
type app struct {
	options workspace.Options
	json    bool
	started bool // the flags and arguments were accepted
}

// exitError ends the program with another status than exitFailed.
type exitError struct {
	error
	status int
}

func usageError(format string, a ...any) error { return exitError{fmt.Errorf(format, a...), exitUsage} }

// Main runs the command in os.Args and returns its exit status.
func Main() int {
	a := &app{}
	cmd, err := a.root().ExecuteContextC(context.Background())
	if err == nil {
		return 0
	}
	status := exitFailed
	if exit, ok := errors.AsType[exitError](err); ok {
		status = exit.status
	} else if !a.started {
		status = exitUsage
	} else if errors.Is(err, context.Canceled) {
		err = errors.New("stopped; nothing was changed")
	}
	fmt.Fprintln(os.Stderr, "glacis:", look.Plain(err.Error()))
	if status == exitUsage {
		fmt.Fprintf(os.Stderr, "See \"%s --help\".\n", cmd.CommandPath())
	}
	return status
}

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "glacis",
		Short: "Glacis shows how an intruder would reach what matters, and which few fixes stop that",
		Long: `Glacis shows how an intruder would reach what matters, and which few fixes stop that.
It works offline on files that you already have, and never scans or changes anything.`,
		Example: `  glacis demo
  glacis analyze collection.zip --report report.html
  glacis import collection.zip && glacis fixes --budget 5`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	dir := os.Getenv("GLACIS_WORKSPACE")
	if dir == "" {
		dir = ".glacis"
	}
	flags := root.PersistentFlags()
	flags.StringVarP(&a.options.Dir, "workspace", "w", dir, "`folder` of the workspace (or set GLACIS_WORKSPACE)")
	flags.StringVar(&a.options.SiteFile, "site-file", "", "YAML `file` of entries, targets, costs and more (default site.yaml in the workspace)")
	flags.BoolVar(&a.json, "json", false, "answer with one JSON document")
	for _, command := range commands {
		root.AddCommand(command(a))
	}
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		a.started = cmd.ValidateRequiredFlags() == nil && cmd.ValidateFlagGroups() == nil
		return nil
	}
	return root
}

// release is set by deploy/release.sh.
var release string

func version() string {
	if release != "" {
		return release
	} else if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// group makes a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		var names []string
		for _, c := range cmd.Commands() {
			names = append(names, c.Name())
		}
		return usageError("%s needs one of %v", cmd.Name(), names)
	}}
	cmd.AddCommand(commands...)
	for _, c := range commands {
		example, _, _ := strings.Cut(c.Example, "\n")
		cmd.Example = strings.TrimPrefix(cmd.Example+"\n"+example, "\n")
	}
	return cmd
}

// interruptible returns a context that Ctrl-C cancels, for work that must tidy up. A second Ctrl-C ends the program.
func interruptible(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// answer prints a value as JSON, or as text through show, which begins with the warnings.
func (a *app) answer(value any, warnings []string, show func(*terminal.Screen)) (err error) {
	// A reader that has seen enough, as head does, must not end the command before it has written its files.
	signal.Ignore(syscall.SIGPIPE)
	defer func() {
		if errors.Is(err, syscall.EPIPE) {
			err = nil
		}
	}()
	if !a.json {
		screen := terminal.New(os.Stdout)
		screen.Warnings(warnings)
		show(screen)
		return screen.Flush()
	}
	warn(warnings)
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(value)
}

// warn prints warnings beside an answer that is not for a person to read.
func warn(warnings []string) {
	for _, w := range warnings {
		fmt.Fprintln(os.Stderr, "warning:", look.Line(w))
	}
}
