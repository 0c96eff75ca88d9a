package nn

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
)

// A model file is the magic, the format's version and the header's length as little-endian uint32s, the header as
// JSON, every weight as little-endian float32s, and the SHA-256 of all that.
const (
	magic         = "GLACISNN"
	formatVersion = 1
	prefixSize    = len(magic) + 8
)

// Card says what a stored model is, what it learned from and how well it did.
type Card struct {
	Model   string             `json:"model"`   // such as "path"
	Version int                `json:"version"` // of that model's features and layers; raise it when they change
	Data    string             `json:"data"`    // what it was trained on, in words
	Scores  map[string]float64 `json:"scores,omitempty"`
}

type header struct {
	Card
	Settings json.RawMessage `json:"settings"`
	Weights  []weightShape   `json:"weights"`
}

type weightShape struct {
	Name string `json:"name"`
	Rows uint32 `json:"rows"`
	Cols uint32 `json:"cols"`
}

// The reasons for refusing a model file.
var (
	ErrDamaged      = errors.New("the model is damaged; train it again")
	ErrIncompatible = errors.New("the model does not fit this version of Glacis; train it again")
)

// Encode writes a model file. settings is whatever the model needs to rebuild its layers, such as sizes and
// vocabularies, and is stored as JSON. Scores that are not numbers are left out.
func Encode(card Card, settings any, params *Params) ([]byte, error) {
	values := params.snapshot(nil)
	if !finite(values) {
		return nil, ErrDiverged
	}
	h := header{Card: card, Weights: params.shapes()}
	h.Scores = map[string]float64{}
	for name, score := range card.Scores {
		if !math.IsNaN(score) && !math.IsInf(score, 0) {
			h.Scores[name] = score
		}
	}
	var err error
	if h.Settings, err = json.Marshal(settings); err != nil {
		return nil, fmt.Errorf("model settings: %w", err)
	}
	text, err := json.Marshal(h)
	if err != nil {
		return nil, err
	}
	file := binary.LittleEndian.AppendUint32([]byte(magic), formatVersion)
	file = binary.LittleEndian.AppendUint32(file, uint32(len(text)))
	if file, err = binary.Append(append(file, text...), binary.LittleEndian, values); err != nil {
		return nil, err
	}
	sum := sha256.Sum256(file)
	return append(file, sum[:]...), nil
}

func (p *Params) shapes() (shapes []weightShape) {
	for _, w := range p.all {
		shapes = append(shapes, weightShape{w.name, uint32(w.Rows), uint32(w.Cols)})
	}
	return shapes
}

// Stored is a model file that has passed its checks.
type Stored struct {
	Card
	shapes []weightShape
	values []float32
}

// Decode checks a file that should hold this model at this version, and reads its settings into the pointer settings
// unless that is nil. The caller builds its layers from them and then calls [Stored.Fill].
func Decode(file []byte, model string, version int, settings any) (*Stored, error) {
	h, body, err := open(file)
	if err != nil {
		return nil, err
	}
	if h.Model != model || h.Version != version {
		return nil, fmt.Errorf("%w (it is version %d of %q, and version %d of %q is needed)",
			ErrIncompatible, h.Version, h.Model, version, model)
	}
	s := &Stored{h.Card, h.Weights, make([]float32, len(body)/4)}
	left := uint64(len(s.values))
	for _, w := range h.Weights {
		size := uint64(w.Rows) * uint64(w.Cols)
		if size > left {
			return nil, fmt.Errorf("%w (weight %q is cut short)", ErrDamaged, w.Name)
		}
		left -= size
	}
	if _, err := binary.Decode(body, binary.LittleEndian, s.values); err != nil || left != 0 || !finite(s.values) {
		return nil, fmt.Errorf("%w (its weights are not the numbers its header lists)", ErrDamaged)
	}
	if settings != nil {
		if err := json.Unmarshal(h.Settings, settings); err != nil {
			return nil, fmt.Errorf("%w (settings: %w)", ErrIncompatible, err)
		}
	}
	return s, nil
}

// ReadCard checks a file of any model and returns its card.
func ReadCard(file []byte) (Card, error) {
	h, _, err := open(file)
	return h.Card, err
}

func open(file []byte) (h header, body []byte, err error) {
	if len(file) < prefixSize+sha256.Size || !bytes.HasPrefix(file, []byte(magic)) {
		return h, nil, fmt.Errorf("%w (it is not a Glacis model file)", ErrDamaged)
	}
	content := file[:len(file)-sha256.Size]
	if sha256.Sum256(content) != [sha256.Size]byte(file[len(content):]) {
		return h, nil, fmt.Errorf("%w (its checksum does not match)", ErrDamaged)
	}
	if v := binary.LittleEndian.Uint32(content[len(magic):]); v != formatVersion {
		return h, nil, fmt.Errorf("%w (it is in format %d, not %d)", ErrIncompatible, v, formatVersion)
	}
	size, rest := binary.LittleEndian.Uint32(content[len(magic)+4:]), content[prefixSize:]
	if uint64(size) > uint64(len(rest)) || json.Unmarshal(rest[:size], &h) != nil {
		return header{}, nil, fmt.Errorf("%w (its header cannot be read)", ErrDamaged)
	}
	return h, rest[size:], nil
}

// Fill sets params to the stored weights. It changes nothing unless names, order and shapes all agree.
func (s *Stored) Fill(params *Params) error {
	if !slices.Equal(s.shapes, params.shapes()) {
		return fmt.Errorf("%w (its layers differ)", ErrIncompatible)
	}
	params.restore(s.values)
	return nil
}
