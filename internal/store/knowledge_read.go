package store

import (
	"errors"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/snappy"

	"glacis/internal/knowledge"
)

// Selection says which entries to read.
type Selection struct {
	All        bool
	Catalogues bool     // all that are not about a CVE: a few thousand
	IDs        []string // with their details
	Briefs     []string // without
	Prefixes   []string // all ids that begin so, without their details
	NoScores   bool
}

// Knowledge returns a release for each source that is held, with the selected entries and EPSS.
func (t *Tx) Knowledge(s Selection) ([]*knowledge.Release, error) {
	holdings, err := t.Holdings()
	if err != nil || len(holdings) == 0 {
		return nil, err
	}
	var releases []*knowledge.Release
	var of [knowledge.Sources]*knowledge.Release
	for _, h := range holdings {
		of[h.Source] = &knowledge.Release{Edition: h.Edition}
		releases = append(releases, of[h.Source])
	}
	var source int
	var brief, detail []byte
	read := func(wanted bool, query string, args ...any) {
		if !wanted || err != nil {
			return
		}
		err = t.each(query, args, []any{&source, &brief, &detail}, func() error {
			if source < 0 || source >= len(of) || of[source] == nil {
				return nil // a newer Glacis stored it
			}
			e, err := decodeEntry(brief, detail)
			e.Source = of[source].Source
			of[source].Entries = append(of[source].Entries, e)
			return err
		})
	}
	const whole = `SELECT source, brief, data FROM intel_entry e JOIN intel_detail d ON d.id = e.detail `
	read(s.All, whole)
	read(len(s.Briefs) > 0, `SELECT source, brief, NULL FROM intel_entry WHERE id IN (SELECT value FROM json_each(?))`, list(s.Briefs))
	for _, prefix := range s.Prefixes {
		read(true, `SELECT source, brief, NULL FROM intel_entry WHERE id >= ?1 AND id < ?1 || '~'`, prefix)
	}
	// What is read later replaces what was read before, when the releases are joined.
	read(len(s.IDs) > 0, whole+`WHERE e.id IN (SELECT value FROM json_each(?))`, list(s.IDs))
	read(s.Catalogues, whole+`WHERE e.id < 'CVE-'`)
	read(s.Catalogues, whole+`WHERE e.id > 'CVE.'`)
	if r := of[knowledge.EPSS]; r != nil && err == nil && !s.NoScores {
		err = t.each(`SELECT scores FROM intel_scores`, nil, []any{&brief}, func() (err error) {
			r.Scores, err = unsealed(brief)
			return err
		})
	}
	return releases, err
}

func decodeEntry(brief, detail []byte) (e knowledge.Entry, err error) {
	if brief, err = unsealed(brief); err != nil {
		return e, err
	}
	if err = json.Unmarshal(brief, &e.Brief); err != nil || detail == nil {
		return e, err
	}
	detail, err = unpacked(detail)
	return e, errors.Join(err, json.Unmarshal(detail, &e.Detail))
}

// Referrers returns the CVEs that may link to any of these ids or products' keys. Their entries tell which still do.
func (t *Tx) Referrers(keys ...string) (ids []string, err error) {
	if holdings, err := t.Holdings(); err != nil || len(holdings) == 0 {
		return nil, err
	}
	err = t.eachReferrers(keys, func(_ string, more []string) { ids = append(ids, more...) })
	slices.Sort(ids)
	return slices.Compact(ids), err
}

func (t *Tx) eachReferrers(keys []string, use func(key string, ids []string)) error {
	var key string
	var blob []byte
	return t.each(`SELECT key, ids FROM intel_referrers WHERE key IN (SELECT value FROM json_each(?))`, []any{list(keys)}, []any{&key, &blob}, func() error {
		ids, err := unpacked(blob)
		use(key, strings.Fields(string(ids)))
		return err
	})
}

// list makes one parameter of any number of strings.
func list(items []string) string {
	text, _ := json.Marshal(items, anyText) // strings cannot fail
	return string(text)
}

func unsealed(blob []byte) ([]byte, error) {
	if !intact(blob) {
		return nil, errDamaged
	}
	return blob[:len(blob)-crc32.Size], nil
}

func unpacked(blob []byte) ([]byte, error) {
	packed, err := unsealed(blob)
	if err != nil {
		return nil, err
	}
	return snappy.Decode(nil, packed)
}

// IDs returns the ids of a source's entries. The workspace must hold some knowledge.
func (t *Tx) IDs(source knowledge.Source) (ids []string, err error) {
	var id string
	err = t.each(`SELECT id FROM intel_entry WHERE source = ?`, []any{source}, []any{&id}, func() error {
		ids = append(ids, id)
		return nil
	})
	return ids, err
}
