package path

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"glacis/internal/attack"
	"glacis/internal/nn"
	"glacis/internal/twin"
)

// trait is something that a state has or lacks, or has a number of. None names a node, so a model carries over to
// other estates.
type trait struct{ Sort, Value string }

// The sorts of trait, beside the nodes' own properties.
const (
	isKind   = "kind"
	isFlag   = "flag"
	stepsIn  = "steps in"
	stepsOut = "steps out"
)

func (t trait) String() string {
	switch t.Sort {
	case isKind:
		return "is of kind " + t.Value
	case isFlag:
		return t.Value
	case stepsIn, stepsOut:
		return t.Value + " " + t.Sort
	}
	return t.Sort + " = " + t.Value
}

var flagNames = map[twin.Flag]string{
	twin.Stale: "stale", twin.Disabled: "disabled", twin.ACLProtected: "protected permissions", twin.BlocksInheritance: "blocks inheritance",
	twin.AdminCount: "adminCount", twin.HasSPN: "has an SPN", twin.NoPreauth: "no pre-authentication", twin.Unconstrained: "unconstrained delegation",
	twin.ProtocolTransition: "protocol transition", twin.Sensitive: "marked sensitive", twin.HasLAPS: "has LAPS",
	twin.DomainController: "domain controller", twin.ReadOnlyController: "read-only controller", twin.ManagedAccount: "managed account",
	twin.PasswordNeverExpires: "password never expires", twin.PasswordNotRequired: "password not required", twin.HasEmail: "has a mailbox",
}

// naming are the properties that tell which node it is rather than what it is like.
var naming = []string{twin.ParentProp, twin.AliasProp, "distinguishedname", "domainsid", "dnshostname", "netbios", "caname", "inheritancehashes"}

// ownTraits yields the traits that a state has from its node.
func (e *Estate) ownTraits(s attack.State, yield func(trait)) {
	n := e.Graph.Node(s)
	if s != attack.Holds(n) {
		yield(trait{isFlag, "inner state"})
	}
	if n == twin.None {
		return
	}
	node := &e.Twin.Nodes[n]
	yield(trait{isKind, node.Kind})
	if e.Tier[n] == 0 {
		yield(trait{isFlag, "Tier Zero"})
	}
	for flags := uint32(node.Flags); flags != 0; flags &= flags - 1 {
		if name, ok := flagNames[1<<bits.TrailingZeros32(flags)]; ok {
			yield(trait{isFlag, name})
		}
	}
	const longest = 64
	for _, p := range node.Props {
		if len(p.Value) <= longest && !slices.Contains(naming, p.Key) {
			yield(trait{p.Key, p.Value})
		}
	}
}

// vocabulary is what a model knows by name. It has nothing to say on any other kind or trait.
type vocabulary struct {
	Kinds  []string // of step; the silent kind has no name
	Traits []trait
	Means  []float32 // of the traits, in the corridors of the training data
}

const (
	mostKinds     = 40
	mostOwnTraits = 64
	fewestHolders = 3 // a trait of fewer states would only tell them apart
)

func commonest[K comparable](counts map[K]int, least, most int, compare func(a, b K) int) []K {
	maps.DeleteFunc(counts, func(_ K, n int) bool { return n < least })
	keys := slices.SortedFunc(maps.Keys(counts), func(a, b K) int { return cmp.Or(counts[b]-counts[a], compare(a, b)) })
	return keys[:min(len(keys), most)]
}

// newVocabulary takes the commonest kinds and traits in the corridors of the training data.
func newVocabulary(training []*sample) *vocabulary {
	type holder struct {
		estate *Estate
		state  attack.State
	}
	kinds, traits, seen := map[string]int{}, map[trait]int{}, map[holder]bool{}
	for _, s := range training {
		for _, id := range s.Steps {
			kinds[s.estate.Graph.Table.Kinds[s.estate.Graph.Step(id).Kind].Name]++
		}
		for _, state := range s.States {
			if h := (holder{s.estate, state}); !seen[h] {
				seen[h] = true
				s.estate.ownTraits(state, func(t trait) { traits[t]++ })
			}
		}
	}
	v := &vocabulary{Kinds: commonest(kinds, 1, mostKinds, strings.Compare)}
	v.Traits = commonest(traits, fewestHolders, mostOwnTraits, func(a, b trait) int { return strings.Compare(a.String(), b.String()) })
	for _, kind := range v.Kinds {
		v.Traits = append(v.Traits, trait{stepsIn, cmp.Or(kind, "silent")}, trait{stepsOut, cmp.Or(kind, "silent")})
	}
	return v
}

// view is an estate in a vocabulary's terms.
type view struct {
	*Estate
	traits *nn.Tensor // a row for each state
	slots  []int32    // the position of each kind of step in the vocabulary, or -1
	// around has for each state the mean traits of its neighbours.
	around func() *nn.Tensor
}

func (v *vocabulary) view(e *Estate) *view {
	g := e.Graph
	w := &view{Estate: e, traits: nn.NewTensor(g.States(), len(v.Traits), nil)}
	w.around = sync.OnceValue(w.meanOfNeighbours)
	for _, kind := range g.Table.Kinds {
		w.slots = append(w.slots, int32(slices.Index(v.Kinds, kind.Name)))
	}
	own, columns := len(v.Traits)-2*len(v.Kinds), map[trait]int{}
	for i, t := range v.Traits[:own] {
		columns[t] = i
	}
	for id := range attack.StepID(g.Steps()) {
		if s := g.Step(id); w.slots[s.Kind] >= 0 {
			w.traits.Row(int(s.To))[own+2*int(w.slots[s.Kind])]++
			w.traits.Row(int(s.From))[own+2*int(w.slots[s.Kind])+1]++
		}
	}
	var scaled [33]float32 // counts stop here, so that a large estate looks like those that the model learned from
	for n := range scaled {
		scaled[n] = float32(math.Log1p(float64(n)) / 2)
	}
	for s := range g.States() {
		row := w.traits.Row(s)
		for i, count := range row[own:] {
			row[own+i] = scaled[min(int(count), len(scaled)-1)]
		}
		e.ownTraits(attack.State(s), func(t trait) {
			if i, ok := columns[t]; ok {
				row[i] = 1
			}
		})
	}
	return w
}

func (w *view) meanOfNeighbours() *nn.Tensor {
	g := w.Graph
	means, counts := nn.NewTensor(g.States(), w.traits.Cols, nil), make([]float32, g.States())
	add := func(to, from attack.State) {
		counts[to]++
		sum := means.Row(int(to))
		for i, x := range w.traits.Row(int(from)) {
			sum[i] += x
		}
	}
	for id := range attack.StepID(g.Steps()) {
		s := g.Step(id)
		add(s.To, s.From)
		add(s.From, s.To)
	}
	for s, count := range counts {
		row := means.Row(s)
		for i := range row {
			row[i] /= max(count, 1)
		}
	}
	return means
}

// see gives samples their views, one for each estate.
func (v *vocabulary) see(samples ...[]*sample) {
	all, at := slices.Concat(samples...), map[*Estate]int{}
	var estates []*Estate
	for _, s := range all {
		if _, ok := at[s.estate]; !ok {
			at[s.estate], estates = len(estates), append(estates, s.estate)
		}
	}
	views := make([]*view, len(estates))
	nn.Parallel(len(estates), func(i int) { views[i] = v.view(estates[i]) })
	for _, s := range all {
		s.view = views[at[s.estate]]
	}
}

func (v *vocabulary) measure(training []*sample) {
	sums, states := make([]float64, len(v.Traits)), 0
	for _, s := range training {
		for _, state := range s.States {
			for i, x := range s.view.traits.Row(int(state)) {
				sums[i] += float64(x)
			}
		}
		states += len(s.States)
	}
	for _, sum := range sums {
		v.Means = append(v.Means, float32(sum/float64(states)))
	}
}
