package intel

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"

	"glacis/internal/format"
	"glacis/internal/knowledge"
)

// bundleVersion is raised when an older Glacis would misread a bundle.
const bundleVersion = 2

// bundle is all of a workspace's knowledge as gzipped JSON, which whoever guards an air gap can inspect.
type bundle struct {
	Version  int       `json:"glacis_knowledge"`
	Releases []bundled `json:"releases"`
}

type bundled struct {
	knowledge.Edition
	Name    string            `json:"name"` // for people
	Entries []knowledge.Entry `json:"entries,omitempty"`
	Scores  []byte            `json:"scores,omitempty"`
}

// WriteBundle writes releases as one file that Readers read.
func WriteBundle(w io.Writer, releases []*knowledge.Release) error {
	b := bundle{Version: bundleVersion}
	for _, r := range releases {
		b.Releases = append(b.Releases, bundled{r.Edition, r.Source.String(), r.Entries, r.Scores})
	}
	packed := gzip.NewWriter(w)
	return errors.Join(json.MarshalWrite(packed, b, jsontext.AllowInvalidUTF8(true)), packed.Close())
}

func isBundle(head []byte) bool { return isJSON(head[:min(len(head), 64)], "glacis_knowledge") }

func readBundle(f *format.File) error {
	var b bundle
	err := json.UnmarshalDecode(newDecoder(f), &b)
	if b.Version > bundleVersion {
		return fmt.Errorf("the bundle has format version %d, which is newer than this Glacis reads (%d); upgrade Glacis", b.Version, bundleVersion)
	}
	if err != nil {
		return plainly(err)
	}
	for _, r := range b.Releases {
		if int(r.Source) >= knowledge.Sources {
			return fmt.Errorf("the bundle has a source, %.40q, that this Glacis does not know; upgrade Glacis", r.Name)
		}
		for i := range r.Entries {
			if err := r.Entries[i].Check(); err != nil {
				return fmt.Errorf("%s, entry %d: %w", r.Source, i+1, err)
			}
		}
		f.Learn(&knowledge.Release{Edition: r.Edition, Entries: r.Entries, Scores: knowledge.Scores(r.Scores).Sorted()})
	}
	return nil
}
