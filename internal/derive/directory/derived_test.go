package directory

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"glacis/internal/attack"
	"glacis/internal/format"
	"glacis/internal/format/sharphound"
	"glacis/internal/twin"
)

// derived is a derivation as tests look at it.
type derived struct {
	Result
	t     *twin.Twin
	g     *attack.Graph
	names []string
}

func readFiles(t testing.TB, paths ...string) *twin.Twin {
	t.Helper()
	sources, _, err := format.Read(t.Context(), paths, format.Options{Readers: []format.Reader{sharphound.Reader{}}})
	if err != nil {
		t.Fatal(err)
	}
	merged, err := twin.Merge(sources)
	if err != nil {
		t.Fatal(err)
	}
	return merged
}

func deriveFiles(t *testing.T, o Options, paths ...string) *derived {
	t.Helper()
	d := &derived{t: readFiles(t, paths...)}
	b := attack.NewBuilder(attack.NewTable(), len(d.t.Nodes))
	d.Result = Derive(b, d.t, o)
	d.g = b.Graph()
	for i := range d.t.Nodes {
		d.names = append(d.names, d.t.Nodes[i].Label())
	}
	return d
}

func (d *derived) find(t *testing.T, name string) twin.NodeID {
	t.Helper()
	i := slices.Index(d.names, name)
	if i < 0 {
		t.Fatalf("nothing is named %s", name)
	}
	return twin.NodeID(i)
}

// hop is a step between two nodes, with hubs folded away.
type hop struct {
	from, kind, to string
	share          float64 // of its kind's probability
	note           string
	fixes          []string
}

func (h hop) String() string { return h.from + " " + h.kind + " " + h.to }

func (d *derived) hops() []hop {
	silent := map[attack.State][]attack.Step{}
	for id := range attack.StepID(d.g.Steps()) {
		if s := d.g.Step(id); s.Kind == attack.Silent {
			silent[s.From] = append(silent[s.From], s)
		}
	}
	var all []hop
	var add func(s attack.Step, to attack.State, fixes []attack.FixID)
	add = func(s attack.Step, to attack.State, fixes []attack.FixID) {
		if d.g.Node(to) == twin.None {
			for _, next := range silent[to] {
				add(s, next.To, slices.Concat(fixes, next.Fixes))
			}
			return
		}
		kind := d.g.Table.Kinds[s.Kind]
		h := hop{from: "anyone", kind: kind.Name, to: d.names[d.g.Node(to)], share: s.Probability / kind.Probability, note: s.Note}
		if from := d.g.Node(s.From); from != twin.None {
			h.from = d.names[from]
		}
		for _, f := range fixes {
			h.fixes = append(h.fixes, d.fixName(f))
		}
		all = append(all, h)
	}
	for id := range attack.StepID(d.g.Steps()) {
		if s := d.g.Step(id); s.Kind != attack.Silent {
			add(s, s.To, s.Fixes)
		}
	}
	return all
}

// fixName writes a fix as remedy(who,where,what), leaving out what it lacks, with ? if inferred and ! if needed.
func (d *derived) fixName(id attack.FixID) string {
	f := d.g.Fixes[id]
	var parts []string
	for _, n := range []twin.NodeID{f.Who, f.Where} {
		if n != twin.None {
			parts = append(parts, d.names[n])
		}
	}
	if what := strings.Fields(f.What); len(what) > 0 {
		parts = append(parts, what[0])
	}
	name := fmt.Sprintf("%s(%s)", d.g.Table.Remedies[f.Remedy].Name, strings.Join(parts, ","))
	if f.Flags&attack.Inferred != 0 {
		name += "?"
	}
	if f.Flags&attack.Needed != 0 {
		name += "!"
	}
	return name
}

// likelihood is that of the likeliest path between two nodes once some fixes are made.
func (d *derived) likelihood(t *testing.T, from, to string, fixes ...string) float64 {
	t.Helper()
	var made []attack.FixID
	for id := range attack.FixID(len(d.g.Fixes)) {
		if slices.Contains(fixes, d.fixName(id)) {
			made = append(made, id)
		}
	}
	if len(made) != len(fixes) {
		t.Fatalf("%v name %d fixes", fixes, len(made))
	}
	return d.g.Likelihoods(holds(d.find(t, from)), d.g.With(nil, made...))[d.find(t, to)]
}

// check tests claims, one a line or between semicolons. Each may be denied by a leading "no".
//
//	ann AdminTo pc                there is such a step
//	ann AdminTo pc x0.5           with this share of its kind's probability
//	ann AdminTo pc : FIX...       with exactly these fixes
//	ann reaches corp [FIX...]     there is a path, even after these fixes
//	gap TEXT, entry ann, zero ann
func (d *derived) check(t *testing.T, claims string) {
	t.Helper()
	hops := d.hops()
	for _, claim := range strings.FieldsFunc(claims, func(r rune) bool { return r == '\n' || r == ';' }) {
		w := strings.Fields(claim)
		if len(w) == 0 {
			continue
		}
		want, got, evidence := w[0] != "no", false, any(nil)
		if !want {
			w = w[1:]
		}
		switch {
		case w[0] == "gap":
			got, evidence = strings.Contains(strings.Join(d.Gaps, "\n"), strings.Join(w[1:], " ")), d.Gaps
		case w[0] == "entry":
			got = slices.ContainsFunc(d.Entries, func(e attack.Entry) bool { return e.Node == d.find(t, w[1]) })
		case w[0] == "zero":
			got = d.Tier[d.find(t, w[1])] == 0
		case w[1] == "reaches":
			got = d.likelihood(t, w[0], w[2], w[3:]...) > 0
		default:
			d.g.Table.Kind(w[1]) // a mistyped name must not make a denial true
			if d.find(t, w[2]); w[0] != "anyone" {
				d.find(t, w[0])
			}
			var near []string
			for _, h := range hops {
				if h.kind == w[1] {
					near = append(near, fmt.Sprintf("%s x%.2g : %v", h, h.share, h.fixes))
					got = got || h.from == w[0] && h.to == w[2] && h.fits(w[3:])
				}
			}
			evidence = near
		}
		if got != want {
			t.Errorf("false: %s\n%q", strings.TrimSpace(claim), evidence)
		}
	}
}

func (h hop) fits(details []string) bool {
	if len(details) > 0 && details[0] != ":" {
		return details[0] == fmt.Sprintf("x%.2g", h.share) && h.fits(details[1:])
	}
	return len(details) == 0 || slices.Equal(slices.Sorted(slices.Values(details[1:])), slices.Sorted(slices.Values(h.fixes)))
}

type labCase struct{ name, lab, claims string }

func runCases(t *testing.T, base string, cases []labCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { newLab(base+";"+c.lab).derive(t).check(t, c.claims) })
	}
}
