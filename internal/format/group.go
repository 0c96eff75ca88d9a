package format

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"glacis/internal/twin"
)

// sameRun is how far apart the times in the file names of one collection may be.
const sameRun = time.Hour

var timeInName = regexp.MustCompile(`(?:^|\D)(20\d\d)-?(\d\d)-?(\d\d)(?:[-_T]?(\d\d)[-:.]?(\d\d)[-:.]?(\d\d))?(?:\D|$)`)

// nameTime returns the time in a file's name, read as UTC, and the name without it.
func nameTime(name string) (time.Time, string) {
	if m := timeInName.FindStringSubmatch(name); m != nil {
		digits := strings.Join(m[1:], "")
		if t, err := time.Parse("20060102150405"[:len(digits)], digits); err == nil {
			return t, strings.Replace(name, m[0], "", 1)
		}
	}
	return time.Time{}, name
}

// collected returns when the file says that it was made, by its content, its name or the name of its zip.
func (in *input) collected() time.Time {
	t, _ := nameTime(in.name)
	if t.IsZero() && in.depth > 0 {
		t, _ = nameTime(filepath.Base(in.folder))
	}
	return cmp.Or(in.facts[0].Collected.UTC(), t)
}

// group makes a source of each file, or of the files that one run of a collector wrote side by side.
func (o Options) group(files []*input) []twin.Source {
	files = slices.DeleteFunc(files, func(in *input) bool { return len(in.facts) == 0 })
	slices.SortStableFunc(files, func(a, b *input) int {
		return cmp.Or(strings.Compare(a.folder, b.folder), a.collected().Compare(b.collected()))
	})
	type run struct {
		source      int
		start, last time.Time
		names       map[string]time.Time
	}
	var sources []twin.Source
	runs := map[[2]string]*run{}
	// Files with one time in their names belong together, so if one of them repeats a name of the run, all start anew.
	repeats := func(r *run, files []*input) bool {
		first, at := files[0], files[0].collected()
		for _, in := range files {
			if in.folder != first.folder || !in.collected().Equal(at) {
				break
			}
			if _, plainName := nameTime(in.name); !cmp.Or(r.names[plainName], at).Equal(at) {
				return true
			}
		}
		return false
	}
	for i, in := range files {
		at, key := in.collected(), [2]string{in.folder, in.format.Name()}
		_, plainName := nameTime(in.name)
		r := runs[key]
		if r == nil || !in.facts[0].Partial || at.Sub(r.start) > sameRun || !at.Equal(r.last) && repeats(r, files[i:]) {
			r = &run{len(sources), at, at, map[string]time.Time{}}
			runs[key] = r
			when := cmp.Or(o.Collected, at)
			sources = append(sources, twin.Source{Name: in.name, Format: in.format.Name(), Site: o.Site, Collected: when.UTC(), Dated: !when.IsZero()})
		} else if folder, err := filepath.Abs(in.folder); err == nil {
			sources[r.source].Name = filepath.Base(folder)
		}
		r.names[plainName], r.last = at, at
		s := &sources[r.source]
		if slices.Contains(s.Digests, in.digest) {
			continue
		}
		s.Digests = append(s.Digests, in.digest)
		s.Facts = append(s.Facts, in.facts...)
		for _, f := range in.facts {
			for _, w := range f.Warnings {
				s.Warnings = append(s.Warnings, in.name+": "+w)
			}
		}
	}
	return sources
}
