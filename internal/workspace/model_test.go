package workspace

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"glacis/internal/generate/intrusion"
	"glacis/internal/model/path"
	"glacis/internal/nn"
	"glacis/internal/store"
)

func TestAStoppedTrainingKeepsTheModelAndADamagedOneIsRefused(t *testing.T) {
	ctx, dir, o := t.Context(), t.TempDir(), Options{Dir: t.TempDir()}
	made, err := intrusion.Write(ctx, dir, intrusion.Options{Estates: 5, Nodes: intrusion.PaperNodes, Paths: 2})
	if err != nil {
		t.Fatal(err)
	}
	training := PathTraining{Examples: made.Examples, Options: path.Options{Epochs: 1, Progress: func(string, nn.Progress) {}}}
	if _, err := TrainPath(ctx, o, training); err != nil {
		t.Fatal(err)
	}
	before, _ := o.readModels(ctx)
	for _, stage := range []string{"Reading", "Training: Network", "Training the classifiers"} {
		stoppable, stop := context.WithCancel(ctx)
		training.Seed, training.Progress = 2, func(now string, _ nn.Progress) {
			if strings.HasPrefix(now, stage) {
				stop()
			}
		}
		_, err := TrainPath(stoppable, o, training)
		stop()
		if after, _ := o.readModels(ctx); !errors.Is(err, context.Canceled) || !bytes.Equal(after[simulatedPathModel], before[simulatedPathModel]) {
			t.Errorf("stopping at %q gives %v, or changes the model", stage, err)
		}
	}

	file := before[simulatedPathModel]
	file[len(file)/2]++
	if err := store.Update(ctx, o.Dir, func(tx *store.Tx) error { return tx.SetModel(pathModel, file) }); err != nil {
		t.Fatal(err)
	}
	estate := []string{filepath.Join(dir, "estates", "0001.json.gz")}
	e, err := Read(ctx, estate, o)
	if err != nil || e.ranker != nil || !slices.ContainsFunc(e.Warnings(), func(w string) bool { return strings.Contains(w, "damaged") }) {
		t.Errorf("a damaged model must be named and left unused; error %v", err)
	}
	o.Rank = RankModel
	if _, err := Read(ctx, estate, o); !errors.Is(err, nn.ErrDamaged) {
		t.Errorf("asking for a damaged model gives %v", err)
	}
}
