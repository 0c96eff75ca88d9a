// Package testkit finds what tests need from outside the repository: published data sets and peer programs.
// Where one is absent the test is skipped, except under CI=true, where a skip would hide lost coverage.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Data returns the path of a published file or folder, such as "ad/phantom-v6". The data sets are looked for in
// $GLACIS_TEST_DATA, else in shared/data beside the repository.
func Data(t testing.TB, name string) string {
	t.Helper()
	root := os.Getenv("GLACIS_TEST_DATA")
	if root == "" {
		_, here, _, _ := runtime.Caller(0)
		root = filepath.Join(filepath.Dir(here), "..", "..", "..", "shared", "data")
	}
	path := filepath.Join(root, filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		Absent(t, "data set "+name+" (set GLACIS_TEST_DATA)")
	}
	return path
}

// Peer returns the path of a program that the test compares Glacis with.
func Peer(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Absent(t, "program "+program)
	}
	return path
}

// Absent ends a test that lacks what it needs.
func Absent(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("missing %s", what)
	}
	t.Skipf("missing %s", what)
}
