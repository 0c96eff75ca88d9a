// Package site reads the site file: what the user knows about the estate and no collector can.
//
// Nothing in it is taken on trust. A key that Glacis does not have, a name that the twin does not have and a number
// out of range are errors that give the line, since a typing slip would otherwise hide a path.
package site

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSize is far above any file that a person writes.
const maxSize = 4 << 20

// File is a site file. The zero value is an empty one.
type File struct {
	Entries        []Item[Entry]             `yaml:"entries"`
	Targets        []Item[Target]            `yaml:"targets"`
	DefaultEntries *bool                     `yaml:"default_entries"`
	DefaultTargets *bool                     `yaml:"default_targets"`
	Shares         map[string]At[float64]    `yaml:"shares"`
	Tiers          []Tier                    `yaml:"tiers"`
	Probabilities  map[string]At[float64]    `yaml:"probabilities"`
	Steps          map[string]At[Step]       `yaml:"steps"`
	Costs          map[string]At[string]     `yaml:"costs"`
	Accepted       []At[Acceptance]          `yaml:"accepted"`
	Zones          []Item[Zone]              `yaml:"zones"`
	Flows          []At[Flow]                `yaml:"flows"`
	Rules          []At[string]              `yaml:"rules"`
	Decoys         Decoys                    `yaml:"decoys"`
	Elements       []At[Element]             `yaml:"elements"`
	DataFlows      []At[DataFlow]            `yaml:"data_flows"`
	Mitigations    map[string]At[Mitigation] `yaml:"mitigations"`
	Authorised     []At[Authorised]          `yaml:"authorised"`
	Constraints    Constraints               `yaml:"constraints"`

	path    string
	lenient bool
}

// Lenient returns the file for an earlier state of the estate, or a part of it, in which what it names need not exist.
func (f *File) Lenient() *File {
	lenient := *f
	lenient.lenient = true
	return &lenient
}

// At is a value with the line that it stands on.
type At[T any] struct {
	Value T
	Line  int
}

// UnmarshalYAML implements yaml.NodeUnmarshaler.
func (a *At[T]) UnmarshalYAML(node ast.Node) error {
	a.Line = node.GetToken().Position.Line
	return yaml.NodeToValue(node, &a.Value, yaml.Strict())
}

// Item is a mapping with a name, which may be written as the name alone.
type Item[T any] struct{ At[T] }

// UnmarshalYAML implements yaml.NodeUnmarshaler.
func (i *Item[T]) UnmarshalYAML(node ast.Node) error {
	if _, bare := node.(ast.ScalarNode); bare {
		key := ast.String(node.GetToken().Clone())
		key.Value = "name"
		node = ast.MappingValue(node.GetToken(), key, node)
	}
	return i.At.UnmarshalYAML(node)
}

func readText(path string) ([]byte, error) {
	raw, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	defer raw.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(raw, unicode.BOMOverride(transform.Nop)), maxSize+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(text) > maxSize {
		return nil, fmt.Errorf("%s: it may be %d MiB at most", path, maxSize>>20)
	}
	return text, nil
}

// Load reads a site file.
func Load(path string) (*File, error) {
	text, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("site file %w", err)
	}
	f := &File{}
	parsed, err := parser.ParseBytes(text, 0)
	if err == nil {
		err = yaml.UnmarshalWithOptions(text, f, yaml.Strict())
	}
	if f.path = path; err == nil {
		return f, f.checkWhole(parsed)
	}
	if placed, ok := errors.AsType[yaml.Error](err); ok && placed.GetToken() != nil {
		return nil, f.Errorf(placed.GetToken().Position.Line, "%s", plainly(placed))
	}
	return nil, fmt.Errorf("%s: %w", path, err)
}

// checkWhole refuses what decoding passes over: a second document, and a missing value, which would be read as zero.
// A top-level key may have nothing under it.
func (f *File) checkWhole(parsed *ast.File) error {
	documents := slices.DeleteFunc(parsed.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil })
	if len(documents) > 1 {
		return f.Errorf(documents[1].Body.GetToken().Position.Line, `a second document begins here; remove the "---"`)
	}
	for _, document := range documents {
		for _, null := range ast.Filter(ast.NullType, document) {
			if path := strings.TrimPrefix(null.GetPath(), "$."); strings.ContainsAny(path, ".[") {
				return f.Errorf(null.GetToken().Position.Line, "%s has no value", path)
			}
		}
	}
	return nil
}

// plainly words a decoding error without Go's type names.
func plainly(err yaml.Error) string {
	if wrong, ok := errors.AsType[*yaml.TypeError](err); ok {
		return fmt.Sprintf("%q is not the kind of value that belongs here", wrong.GetToken().Value)
	}
	return strings.Replace(err.GetMessage(), "unknown field", "unknown key", 1)
}

// Errorf returns an error about a line of the file.
func (f *File) Errorf(line int, format string, a ...any) error {
	return fmt.Errorf("%s:%d: %w", f.path, line, fmt.Errorf(format, a...))
}
