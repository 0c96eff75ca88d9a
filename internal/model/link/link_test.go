package link

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"glacis/internal/knowledge"
	"glacis/internal/nn"
)

var topics = []struct{ words, weakness, technique string }{
	{"SQL injection in a database query", "CWE-89", "T1190"},
	{"heap overflow corrupts memory", "CWE-787", "T1203"},
	{"script runs in the browser of a visitor", "CWE-79", "T1059.007"},
}

// planted has CVEs whose words give their links away, but only to a model that reads them.
func planted() *knowledge.Graph {
	random, release := rand.New(rand.NewPCG(1, 1)), &knowledge.Release{}
	for i := range 120 {
		var e knowledge.Entry
		topic, year := topics[random.IntN(len(topics))], 2015+i/10
		e.ID, e.Published = fmt.Sprintf("CVE-%d-%d", year, 1000+i), time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
		e.Text = fmt.Sprintf("product%d has a flaw: %s", random.IntN(9), topic.words)
		e.Link(knowledge.BelongsTo, knowledge.Weakness, topic.weakness, 0)
		e.Link(knowledge.ExploitedBy, knowledge.Technique, topic.technique, 0)
		release.Entries = append(release.Entries, e)
	}
	return knowledge.Build(release)
}

func described(text string) *knowledge.Node {
	n := &knowledge.Node{Kind: knowledge.CVE}
	n.Text = text
	return n
}

func TestEachMethodReadsAnUnseenCVEAndSurvivesItsFile(t *testing.T) {
	for _, method := range []Method{Linear, Network} {
		m, _, err := Train(t.Context(), planted(), Options{Method: method})
		if err != nil {
			t.Fatal(err)
		}
		file, err := m.Encode("planted")
		if err != nil {
			t.Fatal(err)
		}
		loaded, err := Decode(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, topic := range topics {
			cve := described("Another product has a flaw: " + strings.ToUpper(topic.words))
			p := loaded.Predict(cve)
			if !reflect.DeepEqual(p, m.Predict(cve)) || p.Weaknesses[0].ID != topic.weakness || p.Techniques[0].ID != topic.technique[:5] {
				t.Errorf("%s on %q: %v", method, topic.words, p)
			}
		}
		if p := loaded.Predict(described("the 完全 zzz")); p.Weaknesses != nil || p.Techniques != nil {
			t.Errorf("%s guessed from no known word: %v", method, p)
		}
		file[len(file)/2]++
		if _, err := Decode(file); !errors.Is(err, nn.ErrDamaged) {
			t.Errorf("a damaged file gave %v", err)
		}
	}
}

func TestEvaluationFindsWhatWasPlanted(t *testing.T) {
	report, err := Evaluate(t.Context(), planted(), Options{})
	if err != nil || len(report.Tables) != 5 {
		t.Fatal(report, err)
	}
	for _, table := range report.Tables {
		if prior, last := table.Rows[0].Scores["mrr"], table.Rows[len(table.Rows)-1].Scores["mrr"]; last < 0.9 || prior > 0.8 {
			t.Errorf("%s: MRR %v by frequency and %v by the model", table.Name, prior, last)
		}
	}
}

func TestTrainingRefusesAndStops(t *testing.T) {
	if _, _, err := Train(t.Context(), knowledge.Build(), Options{}); !errors.Is(err, ErrTooFew) {
		t.Errorf("no knowledge gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := Train(ctx, planted(), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gave %v", err)
	}
}

func TestRanksAreFilteredAndAnUnseenLabelIsAMiss(t *testing.T) {
	got := measure(frequency{[]string{"a", "b", "c", "d"}, []float32{9, 5, 5, 7}}, []example{{nil, []string{"a", "b", "new"}}})
	if want := []float64{1, 2.5, math.Inf(1)}; !reflect.DeepEqual([]float64(got.ranks), want) || got.recalls[0] != 2.0/3 {
		t.Errorf("got %v, want ranks %v", got, want)
	}
}

func TestPlattRecoversACurve(t *testing.T) {
	random, odds, right := rand.New(rand.NewPCG(2, 2)), make([]float64, 20000), make([]bool, 20000)
	for i := range odds {
		odds[i] = 3*random.NormFloat64() - 2
		right[i] = random.Float64() < sigmoid(0.6*odds[i]+0.5)
	}
	if slope, offset := platt(odds, right); math.Abs(slope-0.6) > 0.03 || math.Abs(offset-0.5) > 0.06 {
		t.Errorf("got slope %v and offset %v", slope, offset)
	}
}

func TestMarginLossGradient(t *testing.T) {
	p := nn.NewParams(3)
	s := Space{p.Glorot("entities", 4, 3), p.Glorot("relations", relationCount, 3), p.Glorot("normals", relationCount, 3)}
	questions := ask([]knowledge.Triple{{From: 0, To: 1}})
	if err := nn.CheckGradient(p, func(t *nn.Tape) *nn.Tensor {
		return s.loss(t, questions, []int32{2, 3}, func(int, int) bool { return false })
	}); err != nil {
		t.Error(err)
	}
}
