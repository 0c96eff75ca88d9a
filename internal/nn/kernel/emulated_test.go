package kernel

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"glacis/internal/testkit"
)

// The tests of this package, and nn's comparison with PyTorch, run again under qemu, built for Arm.
func TestNEONUnderEmulation(t *testing.T) {
	if runtime.GOARCH != "amd64" || runtime.GOOS != "linux" || testing.Short() {
		t.Skip("for full runs on x86 Linux")
	}
	qemu := testkit.Peer(t, "qemu-aarch64")
	for _, run := range []struct{ dir, tests, proof string }{
		{".", ".", "TestEverySetAgreesWithTheReference/neon"},
		{"..", "PyTorch", "TestLayersMatchPyTorch/GAT"},
	} {
		cmd := exec.CommandContext(t.Context(), "go", "test", "-v", "-count=1", "-exec", qemu, "-run", run.tests, run.dir)
		cmd.Env = append(os.Environ(), "GOARCH=arm64", "GLACIS_KERNELS=neon")
		if out, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("--- PASS: "+run.proof)) {
			t.Fatalf("%v\n%s", err, out)
		}
	}
}
