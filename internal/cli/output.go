package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"glacis/internal/report"
	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

// save writes a file that only its owner can read, whole or not at all. An empty path writes nothing.
func save(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	if err := replace(path, write); err != nil {
		for errors.Unwrap(err) != nil { // the outer errors name the temporary file
			err = errors.Unwrap(err)
		}
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	fmt.Fprintln(os.Stderr, "Wrote", look.Line(path))
	return nil
}

func replace(path string, write func(io.Writer) error) error {
	buffered := func(f *os.File) error {
		w := bufio.NewWriter(f)
		return cmp.Or(write(w), w.Flush(), f.Close())
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() { // a link, a pipe or /dev/stdout
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		return buffered(f)
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".glacis-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := buffered(f); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// outputFlag adds a flag that names a file to write. A forgotten value would make that the next input, so it refuses
// to replace a file of another type.
func outputFlag(cmd *cobra.Command, path *string, name, usage string, extensions ...string) {
	cmd.Flags().Var(&checked{*path, func(text string) error {
		*path = text
		if info, err := os.Stat(text); err == nil && info.Mode().IsRegular() && info.Size() > 0 &&
			!slices.Contains(extensions, strings.ToLower(filepath.Ext(text))) {
			return fmt.Errorf("that file exists and is no %s file, so it will not be replaced", extensions[0])
		}
		return nil
	}}, name, usage)
}

// files are the files that a command may write beside its answer.
type files struct{ report, csv, svg, dot string }

func (f *files) pathFlags(cmd *cobra.Command) {
	outputFlag(cmd, &f.svg, "svg", "draw the paths in this SVG `file`", ".svg")
	outputFlag(cmd, &f.dot, "dot", "write the paths to this Graphviz `file`", ".dot", ".gv")
}

func (f *files) fixFlags(cmd *cobra.Command) {
	outputFlag(cmd, &f.csv, "csv", "write the fixes to this CSV `file`", ".csv")
}

func (f *files) savePaths(paths []workspace.Path) error {
	return errors.Join(
		save(f.svg, func(w io.Writer) error { return report.PathsSVG(w, paths) }),
		save(f.dot, func(w io.Writer) error { return report.PathsDOT(w, paths) }))
}

func (f *files) saveFixes(fixes []workspace.Fix) error {
	// Scans and inventories are CSV files too.
	var empty bytes.Buffer
	if info, err := os.Stat(f.csv); err == nil && info.Mode().IsRegular() && info.Size() > 0 && report.FixesCSV(&empty, nil) == nil {
		if old, err := os.ReadFile(f.csv); err == nil && !bytes.HasPrefix(old, bytes.TrimSpace(empty.Bytes())) {
			return fmt.Errorf("%s exists and is not a list of fixes as Glacis wrote it, so it will not be replaced", f.csv)
		}
	}
	return save(f.csv, func(w io.Writer) error { return report.FixesCSV(w, fixes) })
}

func (f *files) saveAnalysis(a *workspace.Analysis) error {
	return errors.Join(f.savePaths(a.Paths), f.saveFixes(a.Fixes), save(f.report, func(w io.Writer) error { return report.HTML(w, a) }))
}

// busy shows on a terminal that work is going on, once it has taken long enough to wonder. Call the result to end it.
func busy(doing string) (done func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return func() {}
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		select {
		case <-stop:
		case <-time.After(500 * time.Millisecond):
			bar := progressbar.NewOptions(-1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(doing),
				progressbar.OptionSpinnerType(14), progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
			<-stop
			_ = bar.Finish()
		}
	}()
	return func() {
		close(stop)
		<-stopped
	}
}

// ask opens the workspace and puts a question to it.
func ask[T any](a *app, cmd *cobra.Command, question func(*workspace.Estate) (T, error)) (answer T, err error) {
	defer busy("Analysing")()
	paceCollector()
	e, err := workspace.Open(cmd.Context(), a.options)
	if err != nil {
		return answer, err
	}
	return question(e)
}
