package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"glacis/internal/datalog"
	"glacis/internal/derive/logic"
	"glacis/internal/format/mulval"
	"glacis/internal/twin"
)

// MulVALJob is one run in MulVAL's place. It needs no workspace, and writes into the current folder.
type MulVALJob struct {
	Input      string
	Rules      string   // a rule file to use instead of the base rules
	Additional []string // rule files to use as well
	Goals      []string // in addition to those of the input
	List       bool     // write AttackGraph.txt as a list, not as a tree
	Draw       bool     // write AttackGraph.dot however large the graph is
}

// MulVALResult says what a job found. If no goal is reached, there are no files.
type MulVALResult struct {
	mulval.Counts
	Files    []string `json:"files"`
	Warnings []string `json:"warnings"`
}

// mostDrawnArcs is far beyond what Graphviz can lay out. Past it, the DOT file is written only on request.
const mostDrawnArcs = 500_000

// BaseRules returns the text of the built-in rules.
func BaseRules() string { return logic.BaseRules }

// MulVAL derives the attack graph of an input file and writes it in MulVAL's formats. A run that fails leaves the
// files of the last one as they were; one that succeeds leaves none of them behind.
func MulVAL(ctx context.Context, job MulVALJob) (MulVALResult, error) {
	result := MulVALResult{Files: []string{}, Warnings: []string{}}
	p, err := job.load()
	if err != nil {
		return result, err
	}
	for _, w := range p.Warnings() {
		result.Warnings = append(result.Warnings, w.Error())
	}
	proof, err := logic.Prove(p)
	if err != nil {
		return result, err
	}
	if len(p.Goals()) == 0 {
		return result, fmt.Errorf("%s names no goal: add a fact such as attackGoal(execCode(_, _)), or give one with -g", job.Input)
	}
	if job.Rules == "" && p.Pred("attackerLocated", 1).Len() == 0 {
		result.Warnings = append(result.Warnings, job.Input+" has no attackerLocated fact, so no attack starts from the network.")
	}
	g := mulval.NewGraph(proof)
	result.Counts = g.Counts()

	var outputs []graphFile
	if result.Goals > 0 {
		text := g.WriteList
		if !job.List && g.TreeFits() {
			text = g.WriteTree
		} else if !job.List {
			result.Warnings = append(result.Warnings, "The graph is too deep for a tree, so "+mulval.TextFile+" is a list, as with -l.")
		}
		outputs = []graphFile{{mulval.VerticesFile, g.WriteVertices}, {mulval.ArcsFile, g.WriteArcs}, {mulval.XMLFile, g.WriteXML}, {mulval.TextFile, text}}
		if job.Draw || result.Arcs <= mostDrawnArcs {
			outputs = append(outputs, graphFile{mulval.DOTFile, g.WriteDOT})
		}
	}
	for _, o := range outputs {
		result.Files = append(result.Files, o.name)
	}
	return result, replaceGraphFiles(ctx, outputs)
}

func (job MulVALJob) load() (*datalog.Program, error) {
	paths := slices.Concat(job.Additional, []string{job.Input})
	if job.Rules != "" {
		paths = slices.Insert(paths, 0, job.Rules)
	}
	var files []twin.LogicFile
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
		}
		text, err := mulval.ReadText(f)
		if err = errors.Join(err, f.Close()); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		files = append(files, twin.LogicFile{Name: path, Text: text})
	}
	for _, text := range job.Goals {
		goal, err := datalog.ParseTerm(datalog.Place{File: "-g", Line: 1}, text)
		if err != nil {
			return nil, err
		}
		files = append(files, twin.LogicFile{Name: "-g", Text: "attackGoal(" + goal.String() + ")."})
	}
	return logic.Load(job.Rules == "", files...)
}

type graphFile struct {
	name  string
	write func(io.Writer) error
}

// replaceGraphFiles writes the new files under temporary names, and only then removes the old ones.
func replaceGraphFiles(ctx context.Context, outputs []graphFile) error {
	var temporary []string
	for _, o := range outputs {
		f, err := os.CreateTemp(".", "."+o.name+".*")
		if err != nil {
			return fmt.Errorf("cannot write %s in the current folder: %w", o.name, errors.Unwrap(err))
		}
		defer os.Remove(f.Name())
		if err := cmp.Or(o.write(f), f.Close(), ctx.Err()); err != nil {
			return fmt.Errorf("cannot write %s: %w", o.name, err)
		}
		temporary = append(temporary, f.Name())
	}
	for _, name := range []string{mulval.VerticesFile, mulval.ArcsFile, mulval.XMLFile, mulval.TextFile, mulval.DOTFile} {
		if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for i, name := range temporary {
		if err := os.Rename(name, outputs[i].name); err != nil {
			return err
		}
	}
	return nil
}
