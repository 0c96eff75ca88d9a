package next

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"

	"glacis/internal/knowledge"
	"glacis/internal/nn"
	"glacis/internal/nn/metric"
)

// Name is the model's, and version that of its features and layers.
const (
	Name    = "next"
	version = 1
)

// Method is a way to predict.
type Method string

// The methods. Every model has both.
const (
	Blend Method = "blend"
	RGCN  Method = "rgcn"
)

// Options shape a training or an evaluation.
type Options struct {
	Decoder  string // of the network; empty for the first of Decoders
	Seed     uint64
	Progress func(stage string, p nn.Progress)
}

func (o Options) stage(name string) func(nn.Progress) {
	return func(p nn.Progress) {
		if o.Progress != nil {
			o.Progress(name, p)
		}
	}
}

// Model predicts, for any number of goroutines.
type Model struct {
	settings
	Card    nn.Card
	params  *nn.Params
	vectors *nn.Tensor // the network's, of the techniques; the encoder has done its work
	decoder *decoder
}

type settings struct {
	*Vocabulary `json:"vocabulary"`
	Background  *background `json:"background"`
	Habits      *habits     `json:"habits"`
	Weights     blend       `json:"weights"`
	Decoder     string      `json:"decoder"`
	Best        Method      `json:"best"`    // on flows that were left out
	Flows       []uint32    `json:"flows"`   // the checksums of the ids of those that it has met
	Reports     int         `json:"reports"` // how many it has met
}

func (m *Model) build(seed uint64) *company {
	m.params = nn.NewParams(seed)
	net := newCompany(m.params, len(m.Techniques))
	m.vectors = m.params.Fixed("vectors", len(m.Techniques), vectorSize)
	m.decoder = newDecoder(m.params, m.Decoder, m.BreaksRules)
	return net
}

// trainingFolds is how many parts the families are dealt into, to choose between the methods.
const trainingFolds = 5

// Train learns both methods, and returns how they did on families of flows that were left out.
func Train(ctx context.Context, c *Corpus, o Options) (*Model, metric.Table, error) {
	if err := c.check(); err != nil {
		return nil, metric.Table{}, err
	}
	m := &Model{settings: settings{Vocabulary: c.Vocabulary, Decoder: cmp.Or(o.Decoder, Decoders[0]), Best: Blend}}
	m.Flows, m.Reports = lessonsIn(c.graph)
	s, err := c.study(ctx, m.build(o.Seed), m.params, o)
	if err != nil {
		return nil, metric.Table{}, err
	}
	table, err := s.crossValidate(ctx, everyStory, trainingFolds, append(s.simpleRivals(), s.network("RGCN", metric.Model, design{decoder: m.Decoder}), s.blend()))
	if err != nil {
		return nil, table, err
	}
	network, blend := table.Rows[len(table.Rows)-2].Scores, table.Rows[len(table.Rows)-1].Scores
	if m.Card.Scores = blend; network[hits10] > blend[hits10] {
		m.Best, m.Card.Scores = RGCN, network
	}
	every := func(int) bool { return true }
	m.Background, m.Habits, m.Card.Data = s.background, c.habits(every), c.Describe()
	if m.Weights, err = s.lessons.fit(ctx, c, every, group{}); err != nil {
		return nil, table, err
	}
	n, err := c.ranking(ctx, s.graph, design{decoder: m.Decoder}, s.lessons.transitions, o.Seed, o.stage("Training the network"))
	if err == nil {
		copy(m.vectors.Data, n.vectors(&nn.Tape{}).Data)
		m.decoder.copyFrom(n.decoder)
	}
	return m, table, err
}

// lessonsIn returns the checksums of the flows in threat knowledge, and the number of its reports.
func lessonsIn(g *knowledge.Graph) (flows []uint32, reports int) {
	for _, n := range append(g.Live(knowledge.Intrusion), g.Live(knowledge.Report)...) {
		if node := &g.Nodes[n]; node.Sources.Has(knowledge.AttackFlows) {
			flows = append(flows, crc32.ChecksumIEEE([]byte(node.ID)))
		} else {
			reports++
		}
	}
	return flows, reports
}

// Unmet returns how many of these flows, given by id, the model has not learned from.
func (m *Model) Unmet(flows []string) int {
	return len(slices.DeleteFunc(slices.Clone(flows), func(id string) bool { return slices.Contains(m.Flows, crc32.ChecksumIEEE([]byte(id))) }))
}

// Encode returns the model's file.
func (m *Model) Encode() ([]byte, error) {
	m.Card.Model, m.Card.Version = Name, version
	return nn.Encode(m.Card, m.settings, m.params)
}

// Decode reads a model's file.
func Decode(file []byte) (*Model, error) {
	m := &Model{}
	stored, err := nn.Decode(file, Name, version, &m.settings)
	if err != nil {
		return nil, err
	}
	m.Card = stored.Card
	m.prepare()
	m.Background.prepare(m.Vocabulary, m.build(0))
	return m, stored.Fill(m.params)
}

//go:embed builtin.model.gz
var builtin []byte

// Builtin returns the model that comes with Glacis. docs/next.md says how it is made.
var Builtin = sync.OnceValue(func() *Model {
	packed, err := gzip.NewReader(bytes.NewReader(builtin))
	var m *Model
	if err == nil {
		file, _ := io.ReadAll(packed) // the file has a checksum of its own
		m, err = Decode(file)
	}
	if err != nil {
		panic(fmt.Sprint("the built-in model of the next technique: ", err))
	}
	return m
})
