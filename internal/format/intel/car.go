package intel

import (
	"errors"
	"io"

	"github.com/goccy/go-yaml"

	"glacis/internal/format"
	"glacis/internal/knowledge"
)

const maxAnalytic = 1 << 20

var carID = lazyRegexp(`(?m)^id:\s*["']?CAR-\d{4}-`)

func isCAR(head []byte) bool { return containsFold(head, "title:") && carID().Match(head) }

// readCAR reads one analytic of the Cyber Analytics Repository. Its queries are left where they are.
func readCAR(f *format.File) error {
	var analytic struct {
		ID, Title, Description string
		Coverage               []struct {
			Technique     string
			Subtechniques []string
		}
		Countermeasures []struct{ ID string } `yaml:"d3fend_mappings"`
	}
	text, err := io.ReadAll(io.LimitReader(f, maxAnalytic+1))
	if len(text) > maxAnalytic {
		return errors.New("an analytic may be 1 MB at most")
	}
	if err = errors.Join(err, yaml.Unmarshal(text, &analytic)); err != nil {
		return errors.New(yaml.FormatError(err, false, false))
	}
	e, err := newEntry(knowledge.Analytic, analytic.ID)
	e.Name, e.Text = tidy(analytic.Title), uncited(tidy(analytic.Description))
	for _, c := range analytic.Coverage {
		for _, id := range append(c.Subtechniques, c.Technique) {
			e.Link(knowledge.Detects, knowledge.Technique, id, knowledge.NoRole)
		}
	}
	for _, c := range analytic.Countermeasures {
		e.Link(knowledge.Involves, knowledge.Countermeasure, c.ID, knowledge.NoRole)
	}
	r := newRelease(knowledge.CAR)
	add(r, e)
	f.Learn(r)
	return err
}
