package workspace

import (
	"bytes"
	"hash/crc32"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"glacis/internal/testkit"
)

// garble cuts, repeats or overwrites a few stretches of a file.
func garble(random *rand.Rand, content []byte) []byte {
	pieces := []string{"", "\x00", "\n", `"`, ",", "-1", "99999999999999999999", "1e999", "null", "[]", "{}", "<", "(", "\xff", "::", "/0", "0-65536"}
	content = bytes.Clone(content)
	for range 1 + random.IntN(4) {
		from := random.IntN(len(content) + 1)
		to := min(from+random.IntN(1<<random.IntN(8)), len(content))
		switch random.IntN(5) {
		case 0:
			content = slices.Insert(content, to, bytes.Clone(content[from:to])...)
		case 1:
			content = content[:max(from, len(content)/2)]
		default: // a whole word or number, so that most files still parse
			isPart := func(i int) bool { return !strings.ContainsRune(" \t\r\n\",;<>()[]{}=", rune(content[i])) }
			for to = from; to < len(content) && isPart(to); to++ {
			}
			for from > 0 && isPart(from-1) {
				from--
			}
			content = slices.Replace(content, from, to, []byte(pieces[random.IntN(len(pieces))])...)
		}
	}
	return content
}

// The small published samples of every format are garbled and analysed. GLACIS_GARBLINGS sets how often.
func TestAGarbledFileIsReadOrRefusedButNeverPanics(t *testing.T) {
	rounds, _ := strconv.Atoi(os.Getenv("GLACIS_GARBLINGS"))
	dir, perKind, read, refused := t.TempDir(), map[string]int{}, 0, 0
	err := filepath.WalkDir(testkit.Data(t, ".")+"/", func(path string, d fs.DirEntry, err error) error {
		kind := filepath.Dir(path) + filepath.Ext(path)
		if err != nil || d.IsDir() || must(d.Info()).Size() > 100_000 || perKind[kind] == 2 {
			return err
		}
		perKind[kind]++
		content, copied := must(os.ReadFile(path)), filepath.Join(dir, d.Name())
		random := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE(content)), 1))
		for range max(rounds, 10) {
			if err := os.WriteFile(copied, garble(random, content), 0o600); err != nil {
				return err
			}
			if e, err := Read(t.Context(), []string{copied}, Options{Dir: dir}); err == nil {
				read++
				e.Status()
			} else if refused++; strings.Contains(err.Error(), "runtime error") {
				t.Errorf("%s: %v", path, err)
			}
		}
		return os.Remove(copied)
	})
	if err != nil || read < 50 || refused < 50 {
		t.Errorf("%d were read and %d refused; %v", read, refused, err)
	}
}
