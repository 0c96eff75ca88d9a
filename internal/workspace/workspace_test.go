package workspace

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"glacis/internal/generate/estate"
	"glacis/internal/store"
	"glacis/internal/testkit"
)

// TestMain lets a test run an import in a process of its own, in order to kill it.
func TestMain(m *testing.M) {
	if files := os.Getenv("GLACIS_TEST_IMPORT"); files != "" {
		if _, err := Import(context.Background(), []string{files}, Options{Dir: os.Getenv("GLACIS_WORKSPACE")}); err != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func company(t *testing.T, users int, seed uint64) string {
	dir := filepath.Join(t.TempDir(), "company")
	must(estate.Write(dir, estate.Options{Users: users, Seed: seed}))
	return dir
}

func imported(t *testing.T, files ...string) Options {
	o := Options{Dir: filepath.Join(t.TempDir(), "a b#?%")}
	must(Import(t.Context(), files, o))
	return o
}

func database(o Options) string { return filepath.Join(o.Dir, "glacis.db") }

func state(t *testing.T, o Options) string {
	e, err := Open(t.Context(), o)
	if err != nil {
		return err.Error()
	}
	return string(must(json.Marshal(e.Status())))
}

func TestAStoredEstateAnswersAsTheFilesDo(t *testing.T) {
	dir := t.TempDir()
	if err := WriteDemo(dir, 2); err != nil {
		t.Fatal(err)
	}
	at := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	o, q := Options{Dir: filepath.Join(t.TempDir(), "w"), Collected: at}, Question{Top: 5, Budget: 3}
	must(Import(t.Context(), []string{dir}, o))
	answer := func(e *Estate) string { return string(must(json.Marshal(must(e.Analyze(q))))) }
	want := answer(must(Read(t.Context(), []string{dir}, o)))
	if answer(must(Open(t.Context(), o))) != want || answer(must(must(openHistory(t.Context(), o)).asOf(1))) != want {
		t.Error("the stored twin, or the one merged anew from the stored sources, answers otherwise")
	}
	for _, path := range []string{o.Dir, database(o)} {
		if mode := must(os.Stat(path)).Mode(); mode&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", path, mode)
		}
	}
}

func TestAKilledImportLeavesTheLastStateWhole(t *testing.T) {
	before, more := imported(t, company(t, 50, 1)), company(t, 3000, 2)
	original, old := must(os.ReadFile(database(before))), state(t, before)
	must(Import(t.Context(), []string{more}, before))
	whole, interrupted := state(t, before), 0
	for i := range 8 {
		o := Options{Dir: t.TempDir()}
		if err := os.WriteFile(database(o), original, 0o600); err != nil {
			t.Fatal(err)
		}
		cmd, ended := exec.Command(os.Args[0]), make(chan error, 1)
		cmd.Env = append(os.Environ(), "GLACIS_TEST_IMPORT="+more, "GLACIS_WORKSPACE="+o.Dir)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		go func() { ended <- cmd.Wait() }()
		for len(ended) == 0 { // until it writes
			if _, err := os.Stat(database(o) + "-journal"); err == nil {
				break
			}
			time.Sleep(200 * time.Microsecond)
		}
		time.Sleep(time.Duration(i*i) * 2 * time.Millisecond)
		_ = cmd.Process.Kill()
		<-ended
		if got := state(t, o); got == old {
			interrupted++
		} else if got != whole {
			t.Fatalf("kill %d left neither state: %.200s", i, got)
		}
	}
	if interrupted == 0 {
		t.Error("no import was interrupted")
	}
}

func TestWritersAtOnceAllGetIn(t *testing.T) {
	o := Options{Dir: filepath.Join(t.TempDir(), "w")}
	var wg sync.WaitGroup
	for seed := range uint64(4) {
		files := company(t, 30, seed)
		wg.Go(func() { must(Import(t.Context(), []string{files}, o)) })
	}
	wg.Wait()
	if sources := must(Open(t.Context(), o)).sources(); len(sources) != 4 {
		t.Errorf("got %v", sources)
	}
}

func openDatabase(t *testing.T, o Options) (*sql.DB, Options) {
	copied := Options{Dir: t.TempDir()}
	if err := os.WriteFile(database(copied), must(os.ReadFile(database(o))), 0o600); err != nil {
		t.Fatal(err)
	}
	db := must(sql.Open("sqlite", database(copied)))
	t.Cleanup(func() { db.Close() })
	return db, copied
}

func TestWhatCannotBeReadIsRefused(t *testing.T) {
	files := company(t, 30, 1)
	good := imported(t, files)
	for change, want := range map[string]string{
		fmt.Sprint("PRAGMA user_version = ", store.FormatVersion+1): "newer than this Glacis",
		"PRAGMA application_id = 7":                                 "another program's",
		"UPDATE column_blob SET data = substr(data, 2)":             "damaged",
	} {
		db, o := openDatabase(t, good)
		must(db.Exec(change))
		before := must(os.ReadFile(database(o)))
		_, err := Import(t.Context(), []string{files}, o)
		if got := state(t, o); !strings.Contains(got, want) || err == nil || !bytes.Equal(before, must(os.ReadFile(database(o)))) {
			t.Errorf("after %s: %.100s; import: %v", change, got, err)
		}
	}
}

func TestPasswordsNeverReachTheWorkspace(t *testing.T) {
	const password = "heartsbane" // which GOAD publishes
	o := imported(t, testkit.Data(t, "ad/goad-sharphound-v6"), testkit.Data(t, "ad/goad-bloodhoundpy-v6"))
	db, _ := openDatabase(t, o)
	content := [][]byte{must(os.ReadFile(database(o))), must(json.Marshal(must(must(Open(t.Context(), o)).Analyze(Question{Budget: 10}))))}
	rows := must(db.Query("SELECT data FROM column_blob"))
	defer rows.Close()
	for rows.Next() {
		var blob []byte
		if err := rows.Scan(&blob); err != nil {
			t.Fatal(err)
		}
		content = append(content, must(io.ReadAll(must(zstd.NewReader(bytes.NewReader(blob[:len(blob)-4]))))))
	}
	all := bytes.ToLower(bytes.Join(content[2:], nil))
	if !bytes.Contains(all, []byte("samwell.tarly")) || bytes.Contains(bytes.ToLower(bytes.Join(content, nil)), []byte(password)) {
		t.Error("the password is there, or its account is not")
	}
}
