package mulval

import (
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"glacis/internal/datalog"
	"glacis/internal/format"
	"glacis/internal/twin"
)

// MaxInputSize is the largest .P file that is read, in bytes: about five million facts.
const MaxInputSize = 256 << 20

// InputReader reads MulVAL's input and rule files.
type InputReader struct{}

// Name implements format.Reader.
func (InputReader) Name() string { return "MulVAL input" }

var knownClause = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[\r\n]|\)\.)[ \t]*(attackerLocated|attackGoal|hacl|vulExists|vulProperty|networkServiceInfo|hasAccount|interaction_rule)\s*\(`)
})

// workFiles are what MulVAL leaves beside a graph.
var workFiles = []string{"running_rules.P", "translated_rules.P", "trace_output.P", "run.P", "environment.P", "metric.P", "dynamic_decl.gen"}

// Recognise implements format.Reader.
func (InputReader) Recognise(name string, head []byte) bool {
	return !slices.Contains(workFiles, name) && len(head) > 0 &&
		(strings.EqualFold(path.Ext(name), ".P") || knownClause().Match(head[:min(len(head), 4<<10)]))
}

// Read implements format.Reader. It checks the file and keeps its text, since rules in one file apply to the facts
// of another.
func (InputReader) Read(f *format.File) ([]*twin.Facts, error) {
	text, err := ReadText(f)
	if err != nil {
		return nil, err
	}
	p := datalog.New()
	p.Goal, p.Lenient = "attackGoal", true
	if err := p.Load(f.Name, text); err != nil {
		return nil, err
	}
	var found names
	_ = datalog.Parse(f.Name, text, func(e datalog.Expr) error { // Load has parsed it
		found.within(e)
		return nil
	})
	logic := found.logic()
	logic.Files = []twin.LogicFile{{Name: f.Name, Text: text}}
	return []*twin.Facts{{Extras: twin.Extras{Logic: logic}}}, nil
}

// ReadText returns the content of a .P file.
func ReadText(r io.Reader) (string, error) {
	var text strings.Builder
	n, err := io.Copy(&text, io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxInputSize+1))
	if n > MaxInputSize {
		return "", fmt.Errorf("the file is larger than the limit of %d MiB", MaxInputSize>>20)
	}
	return text.String(), err
}

// subjects says, a letter for each leading argument, which name a host (H) and which a person (P).
var subjects = map[string]string{
	"attackerLocated": "H", "hacl": "HH", "networkServiceInfo": "H", "isWebServer": "H", "inSubnet": "H",
	"vulExists": "H", "bugHyp": "H", "dependsOn": "H", "setuidProgramInfo": "H", "clientProgram": "H", "installed": "H",
	"hasAccount": "PH", "inCompetent": "P", "competent": "P",
	"localFileProtection": "H", "canAccessFile": "H", "nfsExportInfo": "H--H", "nfsMounted": "H-H",
	"execCode": "H", "netAccess": "H", "canAccessHost": "H", "accessFile": "H", "logInService": "H", "dos": "H",
	"principalCompromised": "P", "accessMaliciousInput": "HP",
}

// names collects the hosts and people that clauses mention.
type names struct{ hosts, people map[string]bool }

func (n *names) within(e datalog.Expr) {
	if e.Name == "attackGoal" && len(e.Args) == 1 {
		n.goal(e.Args[0])
	}
	roles := subjects[e.Name]
	for i, a := range e.Args {
		switch {
		case len(a.Args) > 0:
			n.within(a)
		case i >= len(roles) || a.Kind == datalog.Variable:
		case roles[i] == 'H':
			add(&n.hosts, a.Name)
		case roles[i] == 'P':
			add(&n.people, a.Name)
		}
	}
}

// goal gives a goal of the user's own a node to stand on: its first argument, or else its name.
func (n *names) goal(e datalog.Expr) {
	if subjects[e.Name] != "" {
		return
	}
	if len(e.Args) > 0 && e.Args[0].Kind != datalog.Variable && len(e.Args[0].Args) == 0 {
		e = e.Args[0]
	}
	add(&n.hosts, e.Name)
}

func add(set *map[string]bool, name string) {
	if *set == nil {
		*set = map[string]bool{}
	}
	(*set)[name] = true
}

func (n *names) logic() *twin.Logic {
	return &twin.Logic{Hosts: slices.Sorted(maps.Keys(n.hosts)), People: slices.Sorted(maps.Keys(n.people))}
}
