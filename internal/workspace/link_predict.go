package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"glacis/internal/format/intel"
	"glacis/internal/knowledge"
	"glacis/internal/model/link"
	"glacis/internal/store"
)

var errNoLinkModel = errors.New(`no model of links has been trained; import threat knowledge, then run "glacis train link"`)

// LinkPredictions are the weaknesses and techniques of some CVEs.
type LinkPredictions struct {
	CVEs     []CVELinks `json:"cves"`
	Warnings []string   `json:"warnings"`
}

// CVELinks has the links that a CVE's record states, and then the predicted ones, the likeliest first.
type CVELinks struct {
	ID         string    `json:"id"` // of a bare description, the name of its file
	Weaknesses []CVELink `json:"weaknesses"`
	Techniques []CVELink `json:"techniques"`
}

// CVELink is a weakness or technique of a CVE.
type CVELink struct {
	ID        string  `json:"id"`
	Name      string  `json:"name"`
	Score     float64 `json:"score"` // 1 if published
	Predicted bool    `json:"predicted"`
	Evidence  string  `json:"evidence"`
	Mapping   string  `json:"mapping,omitempty"` // Prohibited or Discouraged, if MITRE says so of mapping to this weakness
}

// PredictLinks gives up to top predicted links of each kind (0 for all) for the CVEs in these files, and for a
// description if there is one.
func PredictLinks(ctx context.Context, o Options, files []string, description string, top int) (*LinkPredictions, error) {
	var m *link.Model
	var catalogues []*knowledge.Release
	err := o.withKnowledge(ctx, func(tx *store.Tx) (err error) {
		if m, err = linkModel(tx); m == nil {
			return cmp.Or(err, errNoLinkModel)
		}
		catalogues, err = tx.Knowledge(store.Selection{Catalogues: true, NoScores: true})
		return err
	})
	if err != nil {
		return nil, err
	}
	records, cves, err := readCVEs(ctx, files)
	if err != nil {
		return nil, err
	}
	if description != "" {
		cves = append(cves, bareCVE("text", description))
	}
	known, answer := knowledge.Build(catalogues...), &LinkPredictions{CVEs: []CVELinks{}, Warnings: []string{}}
	var silent []string
	for _, cve := range cves {
		var p link.Prediction
		if cve.Status != knowledge.Rejected {
			p = m.Predict(cve)
		}
		if len(p.Weaknesses)+len(p.Techniques) == 0 {
			silent = append(silent, cve.ID)
		}
		var stated []string
		if n, ok := records.Find(cve.ID); ok {
			for _, l := range records.Out(n) {
				stated = append(stated, records.Nodes[l.To].ID)
			}
		}
		answer.CVEs = append(answer.CVEs, CVELinks{cve.ID,
			cveLinks(known, knowledge.Weakness, stated, p.Weaknesses, top), cveLinks(known, knowledge.Technique, stated, p.Techniques, top)})
	}
	if len(silent) > 0 {
		answer.Warnings = append(answer.Warnings, fmt.Sprintf(
			"Nothing is predicted for %d of %d, such as %s: the record is rejected, or its description has no word that the model knows.", len(silent), len(cves), silent[0]))
	}
	return answer, nil
}

func cveLinks(known *knowledge.Graph, kind knowledge.Kind, stated []string, guesses []link.Guess, top int) []CVELink {
	links := []CVELink{}
	add := func(l CVELink) {
		if knowledge.KindOf(l.ID) != kind || slices.ContainsFunc(links, func(have CVELink) bool { return have.ID == l.ID }) {
			return
		}
		if n, ok := known.Find(l.ID); ok {
			node := &known.Nodes[n]
			if l.Name = node.Name; node.Usage == "Prohibited" || node.Usage == "Discouraged" {
				l.Mapping = node.Usage
			}
		}
		links = append(links, l)
	}
	for _, id := range stated {
		add(CVELink{ID: id, Score: 1, Evidence: "stated in the record"})
	}
	published := len(links)
	for _, g := range guesses {
		if top == 0 || len(links)-published < top {
			add(CVELink{ID: g.ID, Score: round(g.Score), Predicted: true, Evidence: g.Evidence})
		}
	}
	return links
}

func bareCVE(id, text string) *knowledge.Node {
	cve := &knowledge.Node{Kind: knowledge.CVE}
	cve.ID, cve.Text = id, text
	return cve
}

// readCVEs returns the graph of the records in these files, and their CVEs followed by the bare descriptions.
func readCVEs(ctx context.Context, files []string) (*knowledge.Graph, []*knowledge.Node, error) {
	var structured []string
	var cves, bare []*knowledge.Node
	for _, file := range files {
		switch text, isProse, err := readProse(file); {
		case err != nil:
			return nil, nil, err
		case isProse:
			bare = append(bare, bareCVE(file, text))
		default:
			structured = append(structured, file)
		}
	}
	if len(structured) == 0 {
		return knowledge.Build(), bare, nil
	}
	records, err := intel.Load(ctx, structured...)
	if err != nil {
		return nil, nil, err
	}
	for i := range records.Nodes {
		if n := &records.Nodes[i]; n.Kind == knowledge.CVE && n.Sources != 0 {
			cves = append(cves, n)
		}
	}
	if len(cves) == 0 {
		return nil, nil, fmt.Errorf("no CVE record is in %s; give NVD or CVE JSON, or a description as plain text", strings.Join(structured, ", "))
	}
	return records, append(cves, bare...), nil
}

// readProse returns the beginning of a file, unless it is a folder, an archive, JSON or XML.
func readProse(path string) (text string, isProse bool, err error) {
	const enough = 1 << 16 // the model reads far less
	f, err := os.Open(path)
	if err != nil {
		return "", false, err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || info.IsDir() {
		return "", false, err
	}
	head, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(unicode.UTF8.NewDecoder())), enough))
	if err != nil {
		return "", false, err
	} else if head = bytes.TrimSpace(head); len(head) == 0 {
		return "", false, fmt.Errorf("%s is empty", path)
	}
	return string(head), !regexp.MustCompile(`^(\{|\[\s*[{\]]|<\?xml)|\x00`).Match(head), nil
}
