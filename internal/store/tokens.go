package store

import "time"

// Token is a named key to the server. Only the hash of its secret is kept.
type Token struct {
	Name, Role string
	Hash       []byte
	Created    time.Time
}

// Tokens returns the tokens, by name.
func (t *Tx) Tokens() (all []Token, err error) {
	if made, err := t.hasTable("token"); !made {
		return nil, err
	}
	var token Token
	var created int64
	err = t.each(`SELECT name, role, hash, created FROM token ORDER BY name`, nil, []any{&token.Name, &token.Role, &token.Hash, &created}, func() error {
		token.Created = time.Unix(created, 0).UTC()
		all = append(all, token)
		return nil
	})
	return all, err
}

// AddToken keeps a token. The table is made by the first.
func (t *Tx) AddToken(token Token) error {
	err := t.exec(`CREATE TABLE IF NOT EXISTS token (name TEXT PRIMARY KEY, role TEXT NOT NULL, hash BLOB NOT NULL, created INTEGER NOT NULL)`)
	if err != nil {
		return err
	}
	return t.exec(`INSERT INTO token VALUES (?, ?, ?, ?)`, token.Name, token.Role, token.Hash, token.Created.Unix())
}

// RemoveToken forgets a token that Tokens has listed.
func (t *Tx) RemoveToken(name string) error { return t.exec(`DELETE FROM token WHERE name = ?`, name) }
