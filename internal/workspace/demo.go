package workspace

import (
	"os"
	"path/filepath"

	"glacis/internal/generate/estate"
	"glacis/internal/generate/network"
)

// demoUsers is the size of the demo's company.
const demoUsers = 2000

// WriteDemo writes the files that the security team of a generated company would have into a folder.
func WriteDemo(dir string, seed uint64) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	company, err := estate.Write(filepath.Join(dir, "directory"), estate.Options{Users: demoUsers, Seed: seed})
	if err != nil {
		return err
	}
	_, err = network.Write(filepath.Join(dir, "network"), network.Options{Seed: seed, Estate: &company})
	return err
}
