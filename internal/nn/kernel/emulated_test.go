package kernel

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"glacis/internal/testkit"
)

// The tests of this package run again, built for Arm, under qemu.
func TestNEONUnderEmulation(t *testing.T) {
	if runtime.GOARCH != "amd64" || runtime.GOOS != "linux" || testing.Short() {
		t.Skip("for full runs on x86 Linux")
	}
	cmd := exec.CommandContext(t.Context(), "go", "test", "-v", "-count=1", "-exec", testkit.Peer(t, "qemu-aarch64"), ".")
	cmd.Env = append(os.Environ(), "GOARCH=arm64")
	out, err := cmd.CombinedOutput()
	if err != nil || !bytes.Contains(out, []byte("--- PASS: TestEverySetAgreesWithTheReference/neon")) {
		t.Fatalf("%v\n%s", err, out)
	}
}
