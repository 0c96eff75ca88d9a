package cli_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"glacis/internal/cli"
	"glacis/internal/testkit"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"glacis": func() { os.Exit(cli.Main()) }})
}

// The scripts in testdata read like a terminal. Beside testscript's own commands they have:
//
//	exits N ARG...      run glacis and expect exit status N
//	json PATH REGEXP    match the value at a dotted path in the last output; * joins all items, a quoted # counts them
//	keep VAR PATH       set a variable to such a value
//
// The condition [peer:PROGRAM] holds if it is installed, and is an error under CI=true if it is not.
// Those in testdata/real need the published data sets, which they find under $DATA.
func TestScripts(t *testing.T) { run(t, "testdata", "") }

func TestScriptsOnRealData(t *testing.T) { run(t, "testdata/real", testkit.Data(t, ".")) }

func run(t *testing.T, dir, data string) {
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			root, err := filepath.Abs("../..")
			env.Setenv("DATA", data)
			env.Setenv("REPOSITORY", root)
			return err
		},
		Condition: func(name string) (bool, error) {
			_, err := exec.LookPath(strings.TrimPrefix(name, "peer:"))
			if err != nil && os.Getenv("CI") == "true" {
				return false, err
			}
			return err == nil, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				status := 0
				if err := ts.Exec("glacis", args[1:]...); err != nil {
					exit, ok := errors.AsType[*exec.ExitError](err)
					if !ok {
						ts.Fatalf("%v", err)
					}
					status = exit.ExitCode()
				}
				if strconv.Itoa(status) != args[0] {
					ts.Fatalf("exit status %d, want %s", status, args[0])
				}
			},
			"json": func(ts *testscript.TestScript, negated bool, args []string) {
				if got := valueAt(ts, args[0]); regexp.MustCompile("^(?:"+args[1]+")$").MatchString(got) == negated {
					ts.Fatalf("%s is %q", args[0], got)
				}
			},
			"keep": func(ts *testscript.TestScript, _ bool, args []string) { ts.Setenv(args[0], valueAt(ts, args[1])) },
		},
	})
}

func valueAt(ts *testscript.TestScript, path string) string {
	var document any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &document))
	var walk func(v any, keys []string) string
	walk = func(v any, keys []string) string {
		if len(keys) == 0 || v == nil {
			return fmt.Sprint(v)
		}
		items, isList := v.([]any)
		switch i, err := strconv.Atoi(keys[0]); {
		case !isList:
			return walk(v.(map[string]any)[keys[0]], keys[1:])
		case keys[0] == "#":
			return strconv.Itoa(len(items))
		case err == nil && i < len(items):
			return walk(items[i], keys[1:])
		case err == nil:
			return "<nil>"
		}
		var all []string
		for _, item := range items {
			all = append(all, walk(item, keys[1:]))
		}
		return strings.Join(all, ",")
	}
	return walk(document, strings.Split(path, "."))
}
