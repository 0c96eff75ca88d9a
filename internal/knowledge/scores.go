package knowledge

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"sort"
)

// Scores is EPSS: for each CVE, the probability that it is exploited within 30 days. It is a sorted run of records that
// is searched as it is stored, since decoding 360,000 of them would take longer than a small analysis does.
type Scores []byte

// A record is the CVE's number and its score in millionths, both big-endian.
const (
	scoreSize = 8 + 4
	million   = 1e6
)

// Add appends a score, and reports whether id is a CVE's. Sorted must follow before the scores are read.
func (s *Scores) Add(id string, probability float64) bool {
	number, ok := cveNumber(id)
	if ok {
		*s = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(*s, number), uint32(math.Round(probability*million)))
	}
	return ok
}

// Sorted returns the scores ready to be searched.
func (s Scores) Sorted() Scores {
	records := slices.Collect(slices.Chunk([]byte(s[:s.Len()*scoreSize]), scoreSize))
	slices.SortFunc(records, bytes.Compare)
	return slices.Concat(records...)
}

// Completed returns what two releases of EPSS say together, if one is only an extract, such as the answer to a question
// about a few CVEs; otherwise nil. The full list only grows, so a release of under half the other's size is no successor to it.
func Completed(old, next *Release) *Release {
	whole, newer, older := old, next, old
	if !next.Supersedes(old.Edition) {
		newer, older = old, next
	}
	if next.Scores.Len() > old.Scores.Len() {
		whole = next
	}
	if least := min(old.Scores.Len(), next.Scores.Len()); whole == newer || least == 0 || 2*least >= whole.Scores.Len() {
		return nil
	}
	records := slices.Collect(slices.Chunk([]byte(slices.Concat(newer.Scores, older.Scores)), scoreSize))
	byCVE := func(a, b []byte) int { return bytes.Compare(a[:8], b[:8]) }
	slices.SortStableFunc(records, byCVE)
	records = slices.CompactFunc(records, func(a, b []byte) bool { return byCVE(a, b) == 0 })
	return &Release{Edition: whole.Edition, Scores: slices.Concat(records...)}
}

// Len is how many CVEs have a score.
func (s Scores) Len() int { return len(s) / scoreSize }

// Of returns a CVE's score.
func (s Scores) Of(id string) (probability float64, ok bool) {
	number, ok := cveNumber(id)
	at := func(i int) uint64 { return binary.BigEndian.Uint64(s[i*scoreSize:]) }
	i := sort.Search(s.Len(), func(i int) bool { return at(i) >= number })
	if !ok || i == s.Len() || at(i) != number {
		return 0, false
	}
	return min(1, float64(binary.BigEndian.Uint32(s[i*scoreSize+8:]))/million), true
}
