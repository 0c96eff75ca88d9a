package store

import (
	"encoding/json"
	"errors"

	"glacis/internal/twin"
)

// mergeVersion names the rules by which the stored twin was merged. Raise it when twin.Merge changes what it gives:
// a twin stored under other rules is then merged anew from its sources.
const mergeVersion = 1

const merged = 0 // in place of a source's id

// Sources returns the sources in the order of their import, with their facts if these are asked for.
func (t *Tx) Sources(withFacts bool) ([]twin.Source, error) {
	rows, err := t.tx.QueryContext(t.ctx, `SELECT id, parts, header FROM source ORDER BY id`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var sources []twin.Source
	var counts []int
	for rows.Next() {
		var s twin.Source
		var id, parts int
		var header []byte
		if err := rows.Scan(&id, &parts, &header); err != nil {
			return nil, err
		}
		if json.Unmarshal(header, &s) != nil {
			return nil, errDamaged
		}
		s.ID = id
		sources, counts = append(sources, s), append(counts, parts)
	}
	if err := rows.Err(); err != nil || !withFacts {
		return sources, err
	}
	for i := range sources {
		for part := range counts[i] {
			f := &twin.Facts{}
			if err := t.read(sources[i].ID, part, columnsOf(&f.Graph, &f.Extras)); err != nil {
				return nil, err
			}
			sources[i].Facts = append(sources[i].Facts, f)
		}
	}
	return sources, nil
}

// Add stores a source and gives it its id.
func (t *Tx) Add(s *twin.Source) error {
	header, err := json.Marshal(s)
	if err != nil {
		return err
	}
	err = t.tx.QueryRowContext(t.ctx, `INSERT INTO source (parts, header) VALUES (?, ?) RETURNING id`, len(s.Facts), string(header)).Scan(&s.ID)
	for part := 0; err == nil && part < len(s.Facts); part++ {
		err = t.write(s.ID, part, columnsOf(&s.Facts[part].Graph, &s.Facts[part].Extras))
	}
	return err
}

// Remove deletes a source.
func (t *Tx) Remove(id int) error {
	return errors.Join(t.exec(`DELETE FROM source WHERE id = ?`, id), t.exec(`DELETE FROM column_blob WHERE source = ?`, id))
}

// SetTwin stores the twin that the sources now merge into.
func (t *Tx) SetTwin(tw *twin.Twin) error {
	if err := t.exec(`DELETE FROM column_blob WHERE source = ?`, merged); err != nil {
		return err
	}
	return t.write(merged, mergeVersion, twinColumns(tw))
}

// Twin returns the twin of all the sources.
func (t *Tx) Twin() (*twin.Twin, error) {
	var sources, columns int
	err := t.tx.QueryRowContext(t.ctx, `SELECT (SELECT count(*) FROM source), count(*) FROM column_blob WHERE source = ? AND part = ?`,
		merged, mergeVersion).Scan(&sources, &columns)
	switch {
	case err != nil:
		return nil, err
	case sources == 0:
		return nil, ErrEmpty
	case columns > 0:
		tw := &twin.Twin{}
		return tw, t.read(merged, mergeVersion, twinColumns(tw))
	}
	all, err := t.Sources(true)
	if err != nil {
		return nil, err
	}
	return twin.Merge(all)
}

func twinColumns(tw *twin.Twin) []column {
	return append(columnsOf(&tw.Graph, &tw.Extras), gobColumn("sources", &tw.Sources), gobColumn("warnings", &tw.Warnings))
}
