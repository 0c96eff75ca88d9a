package workspace

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"glacis/internal/generate/estate"
	"glacis/internal/generate/network"
	"glacis/internal/generate/plant"
	"glacis/internal/model/detect"
)

// demoUsers is the size of the demo's company.
const demoUsers = 2000

// demoHosts are the addresses that the generated network gives its plant.
var demoHosts = &plant.Hosts{HMI: "10.128.0.3", Engineering: "10.128.0.2", Visitors: "10.128.0.%d",
	Controllers: []string{"10.128.1.2", "10.128.1.3", "10.128.1.4", "10.128.1.5"}}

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

// DemoDetection simulates the company's plant, learns its normal operation, and detects an attack from its engineering
// workstation, which begins at the given time.
func DemoDetection(ctx context.Context, seed uint64, attack time.Time) (*Detection, error) {
	const learned, before, after = 90 * time.Minute, 6 * time.Minute, 4 * time.Minute
	dir, err := os.MkdirTemp("", "glacis-plant-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	q := NewDetectQuestion()
	q.DateOrder = "day-first"
	record := func(name string, run plant.Options) (*watching, error) {
		if _, err := plant.Write(filepath.Join(dir, name), run); err != nil {
			return nil, err
		}
		return Options{Dir: dir}.watching(ctx, []string{filepath.Join(dir, name, plant.ProcessFile), filepath.Join(dir, name, plant.NetworkFile)}, q)
	}
	attack = attack.UTC().Truncate(time.Second)
	normal, err := record("normal", plant.Options{Length: learned, Seed: seed, Quiet: true, Hosts: demoHosts, Start: attack.AddDate(0, 0, -1)})
	if err != nil {
		return nil, err
	}
	m, _, err := detect.Train(ctx, normal.play(), detect.Training{Options: normal.Options, Seed: seed, Effort: 0.1})
	if err != nil {
		return nil, err
	}
	today, err := record("today", plant.Options{Length: before + after, Seed: seed, Hosts: demoHosts, Start: attack.Add(-before), Script: before})
	if err != nil {
		return nil, err
	}
	return today.detect(ctx, m, nil)
}
