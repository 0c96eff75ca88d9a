package link

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"

	"glacis/internal/knowledge"
)

// maxWords bounds what is read of one text. Descriptions that are longer end in logs and stack traces.
const maxWords = 400

// document is a node's text, cut into words.
type document struct {
	*knowledge.Node
	words, stems []string
	hints        []hint // from another model
}

// hint is a feature that is no part of the text.
type hint struct {
	name  string
	value float32
}

// stemmer remembers stems, since finding one costs more than everything else that is done with a word.
type stemmer map[string]string

func (s stemmer) read(n *knowledge.Node) *document {
	text := n.Text
	if n.Kind != knowledge.CVE { // a CVE has a name only once it is in KEV
		text = n.Name + " " + text
	}
	d := &document{Node: n}
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(d.words) == maxWords {
			break
		}
		stem, ok := s[word]
		if !ok {
			stem = english.Stem(word, false)
			s[word] = stem
		}
		d.words, d.stems = append(d.words, word), append(d.stems, stem)
	}
	return d
}

// phrases lists the words and each pair of neighbours.
func phrases(words []string) []string {
	all := append(make([]string, 0, 2*len(words)), words...)
	for i := 1; i < len(words); i++ {
		all = append(all, words[i-1]+" "+words[i])
	}
	return all
}

// year is that of a CVE's id. A text without an id is taken to be new.
func (d *document) year() int {
	if parts := strings.Split(d.ID, "-"); len(parts) == 3 {
		if year, err := strconv.Atoi(parts[1]); err == nil {
			return year
		}
	}
	return math.MaxInt16
}

// context lists what a record says beside its description, and the hints.
func (d *document) context() []hint {
	if d.Kind != knowledge.CVE {
		return nil
	}
	all := slices.Clone(d.hints)
	if d.Assigner != "" {
		all = append(all, hint{"publisher:" + strings.ToLower(d.Assigner), 0.4})
	}
	for part := range strings.SplitSeq(d.Vector, "/") {
		if part != "" && !strings.HasPrefix(part, "CVSS:") && !strings.HasSuffix(part, ":X") {
			all = append(all, hint{"CVSS " + part, 0.1})
		}
	}
	// Habits of labelling drift. A year that training never saw has all of these, as the newest that it did see has.
	for year := 2016; year <= min(d.year(), 2040); year += 2 {
		all = append(all, hint{"since:" + strconv.Itoa(year), 0.1})
	}
	return all
}

// entry is an element of a sparse vector.
type entry struct {
	at    int32
	value float32
}

// vocabulary turns documents into TF-IDF vectors of unit length, followed by their context.
type vocabulary struct {
	Terms []string
	IDF   []float32
	Plain bool // words as they are written, and no context

	index map[string]int32
}

func (v *vocabulary) terms(d *document) ([]string, []hint) {
	if v.Plain {
		return phrases(d.words), nil
	}
	return phrases(d.stems), d.context()
}

// newVocabulary keeps the terms that occur in two documents or more.
func newVocabulary(documents []*document, plain bool) *vocabulary {
	v := &vocabulary{Plain: plain}
	type tally struct{ count, last int32 }
	seen := map[string]tally{}
	for i, d := range documents {
		terms, context := v.terms(d)
		for _, h := range context {
			terms = append(terms, h.name)
		}
		for _, term := range terms {
			if t := seen[term]; t.last != int32(i+1) {
				if seen[term] = (tally{t.count + 1, int32(i + 1)}); t.count == 1 {
					v.Terms = append(v.Terms, term)
				}
			}
		}
	}
	for _, term := range v.Terms {
		v.IDF = append(v.IDF, float32(1+math.Log(float64(1+len(documents))/float64(1+seen[term].count))))
	}
	v.index = indexOf(v.Terms)
	return v
}

func indexOf(names []string) map[string]int32 {
	index := make(map[string]int32, len(names))
	for i, name := range names {
		index[name] = int32(i)
	}
	return index
}

func (v *vocabulary) vector(d *document) []entry {
	terms, context := v.terms(d)
	x := v.weigh(terms)
	for _, h := range context {
		if at, ok := v.index[h.name]; ok {
			x = append(x, entry{at, h.value})
		}
	}
	return x
}

func (v *vocabulary) weigh(terms []string) []entry {
	ids := lookUp(v.index, terms)
	slices.Sort(ids)
	x, squares := make([]entry, 0, len(ids)), 0.0
	for len(ids) > 0 {
		n := 1
		for n < len(ids) && ids[n] == ids[0] {
			n++
		}
		value := (1 + math.Log(float64(n))) * float64(v.IDF[ids[0]])
		x, squares, ids = append(x, entry{ids[0], float32(value)}), squares+value*value, ids[n:]
	}
	for i := range x {
		x[i].value /= float32(math.Sqrt(squares))
	}
	return x
}

// lookUp numbers the terms that the index has.
func lookUp(index map[string]int32, terms []string) []int32 {
	ids := make([]int32, 0, len(terms))
	for _, term := range terms {
		if id, ok := index[term]; ok {
			ids = append(ids, id)
		}
	}
	return ids
}

// postings lists, for each term, the vectors that have it.
type postings map[int32][]entry

func (p postings) add(id int, x []entry) {
	for _, e := range x {
		p[e.at] = append(p[e.at], entry{int32(id), e.value})
	}
}

// dots returns the dot product of x with each of the count vectors.
func (p postings) dots(x []entry, count int) []float32 {
	dots := make([]float32, count)
	for _, e := range x {
		for _, other := range p[e.at] {
			dots[other.at] += e.value * other.value
		}
	}
	return dots
}
