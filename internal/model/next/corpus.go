package next

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"glacis/internal/knowledge"
)

// Corpus is what a model learns from.
type Corpus struct {
	*Vocabulary
	graph    *knowledge.Graph
	flows    []*story // with an order
	sets     []*story // without: reports, and ATT&CK's groups, software and campaigns
	families int
}

// story is what is told of one intrusion or intruder.
type story struct {
	node        *knowledge.Node
	techniques  []int // distinct and sorted
	words       []string
	transitions []transition
	family      int
	report      bool // it is not from ATT&CK
	retells     bool // some flow, so it teaches nothing that a flow could be scored on
}

// transition is an action with all that came before it, the latest first.
type transition struct {
	history []int
	next    int
	family  int
}

const (
	longestHistory = 64
	// Two stories are one if they share this much of their techniques, and have enough for that to be no accident.
	sameShare, sameLeast = 0.5, 5
	// A word of a flow's title is a name, such as "Turla", if at most this share of the reports has it.
	rareWord = 0.008
)

// ErrNoAttack means that the knowledge has no techniques.
var ErrNoAttack = errors.New(`the model needs ATT&CK; run "glacis intel update", or import its Enterprise and ICS bundles again`)

// NewCorpus gathers the flows and the sets of techniques in threat knowledge. versions names ATT&CK's, by domain.
func NewCorpus(g *knowledge.Graph, versions map[string]string) (*Corpus, error) {
	c := &Corpus{Vocabulary: newVocabulary(g, versions), graph: g}
	if len(c.Techniques) == 0 {
		return nil, ErrNoAttack
	}
	for _, kind := range []knowledge.Kind{knowledge.Intrusion, knowledge.Report, knowledge.Group, knowledge.Tool, knowledge.Campaign} {
		for _, n := range g.Live(kind) {
			s := c.storyOf(n)
			switch s.report = kind == knowledge.Intrusion || kind == knowledge.Report; {
			case len(s.transitions) > 0:
				c.flows = append(c.flows, s)
			case len(s.techniques) > 0 && !s.node.Sources.Has(knowledge.AttackFlows):
				c.sets = append(c.sets, s)
			}
		}
	}
	c.relate()
	return c, nil
}

func (c *Corpus) storyOf(n knowledge.NodeID) *story {
	g := c.graph
	s := &story{node: &g.Nodes[n]}
	s.words = wordsOf(strings.Join(slices.Concat([]string{s.node.Name}, s.node.Aliases, s.node.Cites), " "))
	actions := s.node.Actions
	technique := make([]int, len(actions))
	add := func(id string) int {
		i, ok := c.Index(id)
		if !ok {
			return -1
		}
		s.techniques = append(s.techniques, i)
		return i
	}
	for i, a := range actions {
		technique[i] = add(a.Technique)
	}
	for _, to := range append(g.Follow(n, knowledge.Uses), g.Follow(n, knowledge.Mentions)...) {
		add(g.Nodes[to].ID)
	}
	slices.Sort(s.techniques)
	s.techniques = slices.Compact(s.techniques)
	for to, a := range actions {
		for _, from := range a.After {
			if technique[from] >= 0 && technique[to] >= 0 && technique[from] != technique[to] {
				s.transitions = append(s.transitions, transition{history: before(actions, technique, from, to), next: technique[to]})
			}
		}
	}
	return s
}

// before returns the techniques of an action and of those that led to it, the nearest first. In a flow with a loop,
// the action that is to be predicted is not among them.
func before(actions []knowledge.Action, technique []int, last, next int) (history []int) {
	seen := map[int]bool{last: true, next: true}
	for queue := []int{last}; len(queue) > 0 && len(history) < longestHistory; queue = queue[1:] {
		if t := technique[queue[0]]; t >= 0 {
			history = append(history, t)
		}
		for _, from := range actions[queue[0]].After {
			if !seen[from] {
				seen[from], queue = true, append(queue, from)
			}
		}
	}
	return history
}

// wordsOf returns the distinct words of three or more letters and digits, sorted.
func wordsOf(text string) []string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	words = slices.DeleteFunc(words, func(w string) bool { return len(w) < 3 })
	slices.Sort(words)
	return slices.Compact(words)
}

func shared[T comparable](a, b []T) (count int) {
	for _, x := range a {
		if slices.Contains(b, x) {
			count++
		}
	}
	return count
}

// alike reports whether two stories have mostly the same techniques.
func alike(a, b *story) bool {
	small, large := min(len(a.techniques), len(b.techniques)), max(len(a.techniques), len(b.techniques))
	if large < sameLeast || float64(small) < sameShare*float64(large) {
		return false
	}
	both := shared(a.techniques, b.techniques)
	return float64(both) >= sameShare*float64(small+large-both)
}

// plainWords are common in the titles of flows and rare in those of reports, but name no one.
var plainWords = wordsOf("against attack breach campaign case chain command compromise control critical emulation example flow incident " +
	"infrastructure malware plan ransomware the via")

// relate joins related flows into families, and marks the sets that retell one. Either shares a rare word of the flow's
// title, a cited address or most of its techniques; the Technique Inference Engine also marks those made from flows.
func (c *Corpus) relate() {
	count := map[string]int{}
	for _, s := range c.sets {
		for _, w := range s.words {
			count[w]++
		}
	}
	names := make([][]string, len(c.flows))
	for i, f := range c.flows {
		names[i] = slices.DeleteFunc(wordsOf(f.node.Name), func(w string) bool {
			return float64(count[w]) > max(1, rareWord*float64(len(c.sets))) || slices.Contains(plainWords, w)
		})
		cites := slices.DeleteFunc(slices.Clone(f.node.Cites), func(address string) bool { return address == "" })
		for _, s := range c.sets {
			s.retells = s.retells || s.node.Level == "attack flow" || shared(names[i], s.words)+shared(cites, s.node.Cites) > 0 || alike(f, s)
		}
		f.family = i
		for j, other := range c.flows[:i] {
			if old := f.family; shared(names[i], names[j])+shared(cites, other.node.Cites) > 0 || alike(f, other) {
				for _, kin := range c.flows[:i+1] {
					if kin.family == old {
						kin.family = other.family
					}
				}
			}
		}
	}
	numbers := map[int]int{}
	for _, f := range c.flows {
		if _, ok := numbers[f.family]; !ok {
			numbers[f.family] = len(numbers)
		}
		f.family = numbers[f.family]
		for i := range f.transitions {
			f.transitions[i].family = f.family
		}
	}
	c.families = len(numbers)
}

// transitions returns those of the flows that are wanted.
func (c *Corpus) transitions(wanted func(*story) bool) (all []transition) {
	for _, f := range c.flows {
		if wanted(f) {
			all = append(all, f.transitions...)
		}
	}
	return all
}

func everyStory(*story) bool { return true }

// independent returns the sets that retell no flow. They are left out for every flow at once, and not just for the one
// under test: the weights would otherwise be learned on flows whose company is known by heart, and trust it too much.
func (c *Corpus) independent() (sets [][]int) {
	for _, s := range c.sets {
		if !s.retells {
			sets = append(sets, s.techniques)
		}
	}
	return sets
}

// Fewer than these would give a model that is worse than the built-in one.
const leastTransitions, leastFamilies = 100, 5

func (c *Corpus) check() error {
	if n := len(c.transitions(everyStory)); n < leastTransitions || c.families < leastFamilies {
		return fmt.Errorf("the model needs %d transitions from %d unrelated flows, and the workspace has %d from %d; "+
			"import the public Attack Flow corpus beside your own flows", leastTransitions, leastFamilies, n, c.families)
	}
	return nil
}

// Describe says in words what the corpus holds.
func (c *Corpus) Describe() string {
	return fmt.Sprintf("%d transitions from %d flows in %d families, and %d sets of techniques from reports and ATT&CK (%d more retell a flow and are left out)",
		len(c.transitions(everyStory)), len(c.flows), c.families, len(c.independent()), len(c.sets)-len(c.independent()))
}
