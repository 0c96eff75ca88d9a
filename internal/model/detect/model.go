package detect

import (
	"glacis/internal/model/detect/process"
	"glacis/internal/nn"
)

// Name is the model's, and version that of its features and layers.
const (
	Name    = "detect"
	version = 1
)

// Method is a way to name the class of an attack.
type Method string

// The methods. A model that was trained with labels has the first two.
const (
	Forest  Method = "forest"
	GCNLSTM Method = "gcn-lstm"
	counts  Method = "counts"
)

// Model is what was learned of one site. It is safe for concurrent use. Each part may be absent.
type Model struct {
	Card    nn.Card        `json:"-"`
	Normal  *Normal        `json:"normal"`
	Process *process.Model `json:"process"`
	// Classes are normal and those of the labels, as they were spelt. Points are those that were often written.
	Classes []string `json:"classes"`
	Points  []string `json:"points"`
	Best    Method   `json:"best"`
	classifiers

	tags       []string
	tagOfPoint []int32
	params     *nn.Params // of Process
}

// classifiers are the parts that are learned from labels.
type classifiers struct {
	OfActs   *forest   `json:"of_acts"`
	OfPlant  *forest   `json:"of_plant"`
	ActsLike exemplars `json:"acts_like"`
	// PlantLike has as normal what departs from it without an attack, such as a tank that refills after one.
	PlantLike exemplars `json:"plant_like"`
	Shape     *Shape    `json:"shape"`

	net       *network
	netParams *nn.Params
	ofCounts  *forest
}

func (m *Model) prepare() {
	if m.Process != nil {
		m.tags = m.Process.Names()
	}
	m.matchPoints()
}

// Encode returns the model's file.
func (m *Model) Encode() ([]byte, error) {
	m.Card.Model, m.Card.Version = Name, version
	return nn.Encode(m.Card, m, nn.Joined(m.params, m.netParams))
}

// Decode reads a model's file.
func Decode(file []byte) (*Model, error) {
	m := &Model{params: nn.NewParams(0), classifiers: classifiers{netParams: nn.NewParams(0)}}
	stored, err := nn.Decode(file, Name, version, m)
	if err != nil {
		return nil, err
	}
	if m.prepare(); m.Process != nil {
		m.Process.Register(m.params)
	}
	if m.Card = stored.Card; m.Shape != nil {
		m.net = m.newNetwork(m.netParams, *m.Shape)
	}
	return m, stored.Fill(nn.Joined(m.params, m.netParams))
}
