package store

import "strings"

// Stamp returns a text that differs whenever the sources, the knowledge, the models, the deployed decoys or the
// accepted risks do. It reads no bulk, so a server can ask several times a second.
func (t *Tx) Stamp() (string, error) {
	queries := map[string]string{
		"source":       `SELECT id FROM source`, // ids are never used again
		"model":        `SELECT name || rowid || ':' || length(file) FROM model`,
		"intel_source": `SELECT holding FROM intel_source`,
		"decoys":       `SELECT json FROM decoys WHERE list = 'deployed'`,
		"accepted":     `SELECT fix || owner || expires || reason FROM accepted`,
	}
	var text string
	var tables []string
	err := t.each(`SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name`, nil, []any{&text}, func() error {
		if queries[text] != "" {
			tables = append(tables, text)
		}
		return nil
	})
	var stamp strings.Builder
	for i := 0; err == nil && i < len(tables); i++ {
		err = t.each(queries[tables[i]], nil, []any{&text}, func() error {
			stamp.WriteString(tables[i] + "=" + text + "\n")
			return nil
		})
	}
	return stamp.String(), err
}
