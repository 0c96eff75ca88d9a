package store

// Acceptance is a risk that was accepted by a command or on a page, rather than in the site file.
type Acceptance struct{ Fix, Owner, Expires, Reason string }

const acceptedSchema = `CREATE TABLE IF NOT EXISTS accepted (
	fix TEXT PRIMARY KEY, owner TEXT NOT NULL, expires TEXT NOT NULL, reason TEXT NOT NULL)`

// Accepted returns the accepted risks, expired ones too.
func (t *Tx) Accepted() (all []Acceptance, err error) {
	if has, err := t.hasTable("accepted"); !has {
		return nil, err
	}
	var a Acceptance
	err = t.each(`SELECT fix, owner, expires, reason FROM accepted ORDER BY fix`, nil, []any{&a.Fix, &a.Owner, &a.Expires, &a.Reason}, func() error {
		all = append(all, a)
		return nil
	})
	return all, err
}

// Accept stores an acceptance in place of any of the same fix.
func (t *Tx) Accept(a Acceptance) error {
	if err := t.exec(acceptedSchema); err != nil {
		return err
	}
	return t.exec(`INSERT OR REPLACE INTO accepted VALUES (?, ?, ?, ?)`, a.Fix, a.Owner, a.Expires, a.Reason)
}

// Withdraw removes the acceptance of a fix.
func (t *Tx) Withdraw(fix string) error {
	if err := t.exec(acceptedSchema); err != nil {
		return err
	}
	return t.exec(`DELETE FROM accepted WHERE fix = ?`, fix)
}
