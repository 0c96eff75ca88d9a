package nn

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"
)

func smallModel(seed uint64, hidden int) *Params {
	p := NewParams(seed)
	NewMLP(p, "mlp", ReLU, 2, hidden, 1)
	p.Fixed("mean", 1, 2).Data[1] = float32(seed)
	return p
}

func smallFile(t *testing.T) []byte {
	t.Helper()
	card := Card{"path", 2, "12 paths", map[string]float64{"f1": 0.5, "auc": math.NaN()}}
	file, err := Encode(card, []int{3}, smallModel(1, 3))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestAModelSurvivesItsFile(t *testing.T) {
	var sizes []int
	file := smallFile(t)
	stored, err := Decode(file, "path", 2, &sizes)
	if err != nil {
		t.Fatal(err)
	}
	p := smallModel(5, sizes[0])
	if err := stored.Fill(p); err != nil || !slices.Equal(p.snapshot(nil), smallModel(1, 3).snapshot(nil)) {
		t.Errorf("the weights differ (%v)", err)
	}
	card, err := ReadCard(file)
	if want := (Card{"path", 2, "12 paths", map[string]float64{"f1": 0.5}}); err != nil || !reflect.DeepEqual(card, want) {
		t.Errorf("card %+v (%v), want %+v", card, err, want)
	}
}

func TestEveryFlippedOrCutByteIsRefused(t *testing.T) {
	file := smallFile(t)
	for i := range file {
		flipped := slices.Clone(file)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{flipped, file[:i]} {
			if _, err := Decode(damaged, "path", 2, nil); !errors.Is(err, ErrDamaged) {
				t.Fatalf("damage at byte %d: %v", i, err)
			}
		}
	}
}

func TestAFileWithARightChecksumIsStillChecked(t *testing.T) {
	file := smallFile(t)
	content := file[:len(file)-sha256.Size]
	for name, c := range map[string]struct {
		content []byte
		want    error
	}{
		"later format":  {slices.Concat([]byte(magic+"\x02"), content[len(magic)+1:]), ErrIncompatible},
		"huge header":   {[]byte(magic + "\x01\x00\x00\x00\xff\xff\xff\xff"), ErrDamaged},
		"larger weight": {bytes.Replace(content, []byte(`"rows":2`), []byte(`"rows":9`), 1), ErrDamaged},
		"extra values":  {slices.Concat(content, make([]byte, 4)), ErrDamaged},
		"not a number":  {slices.Concat(content[:len(content)-4], []byte{255, 255, 255, 255}), ErrDamaged},
		"other model":   {bytes.Replace(content, []byte(`"path"`), []byte(`"link"`), 1), ErrIncompatible},
		"other version": {bytes.Replace(content, []byte(`"version":2`), []byte(`"version":1`), 1), ErrIncompatible},
	} {
		sum := sha256.Sum256(c.content)
		if _, err := Decode(slices.Concat(c.content, sum[:]), "path", 2, nil); !errors.Is(err, c.want) {
			t.Errorf("%s: %v, want %v", name, err, c.want)
		}
	}
}

func TestOtherLayersAreRefusedUntouched(t *testing.T) {
	stored, err := Decode(smallFile(t), "path", 2, nil)
	if err != nil {
		t.Fatal(err)
	}
	p := smallModel(5, 4)
	if err := stored.Fill(p); !errors.Is(err, ErrIncompatible) || !slices.Equal(p.snapshot(nil), smallModel(5, 4).snapshot(nil)) {
		t.Errorf("got %v", err)
	}
}
