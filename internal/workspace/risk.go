package workspace

import (
	"cmp"
	"errors"
	"slices"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// Summary returns the risk, with each target's worst path.
func (e *Estate) Summary(q Question) (*Summary, error) {
	return recall(e, "summary", Question{From: q.From, To: q.To}, func() (*Summary, error) {
		s, err := e.scenarioFor(q)
		if err != nil {
			return nil, err
		}
		return new(e.summary(s, s.Assess())), nil
	})
}

// riskOf is nil where nothing can be said: without an entry or an assessed target, 0 would pass for safety.
func riskOf(s *attack.Scenario, a attack.Assessment) *float64 {
	if len(s.Entries) == 0 || !slices.ContainsFunc(s.Targets, func(t attack.Target) bool { return t.Value > 0 }) {
		return nil
	}
	return new(round(a.Risk))
}

func (e *Estate) summary(s *attack.Scenario, a attack.Assessment) Summary {
	sum := Summary{Risk: riskOf(s, a), Bounded: s.Bounded(), Classes: e.classes(s, a), Admins: len(e.directory.Admins), Warnings: e.Warnings()}
	switch {
	case len(s.Targets) == 0:
		sum.Warnings = append(sum.Warnings, "Nothing is assessed, since no domain or controller is known. Name a target with --to or in the site file.")
	case len(s.Entries) == 0:
		sum.Warnings = append(sum.Warnings, "Nothing is assessed, since no entry is known. Name one with --from or in the site file.")
	}
	var exposed []int
	for i, t := range a.Targets {
		if t.Entry >= 0 {
			exposed = append(exposed, i)
		}
	}
	slices.SortStableFunc(exposed, func(i, j int) int {
		return cmp.Or(cmp.Compare(s.Targets[j].Value, s.Targets[i].Value), cmp.Compare(a.Targets[j].Worst, a.Targets[i].Worst))
	})
	var pairs [][2]int
	for _, i := range first(exposed, worstPathsShown) {
		pairs = append(pairs, [2]int{a.Targets[i].Entry, i})
	}
	worst := make([]*Path, len(s.Targets))
	for i, p := range s.Between(pairs) {
		if p != nil {
			worst[pairs[i][1]] = new(e.path(*p))
		}
	}
	sum.Targets = e.targetsOf(s, a, worst)
	if s != e.scenario {
		sum.From, sum.To = e.narrowed(s)
	}
	return sum
}

// worstPathsShown is how many targets have their worst path spelled out. All have its likelihood.
const worstPathsShown = 100

// narrowed returns the one entry and the one target that a question has put in place of the estate's.
func (e *Estate) narrowed(s *attack.Scenario) (from, to *Node) {
	if len(s.Entries) == 1 && (len(e.entries) != 1 || e.entries[0].Node != s.Entries[0].Node) {
		from = e.optionalNode(s.Entries[0].Node)
	}
	if len(s.Targets) == 1 && (len(e.targets) != 1 || e.targets[0].Node != s.Targets[0].Node) {
		to = e.optionalNode(s.Targets[0].Node)
	}
	return from, to
}

// targetsOf lists the targets, the most exposed first.
func (e *Estate) targetsOf(s *attack.Scenario, a attack.Assessment, worst []*Path) []Target {
	targets := make([]Target, len(s.Targets))
	for i, t := range s.Targets {
		exposure := a.Targets[i]
		target := Target{Node: e.node(t.Node), Group: t.Group, Value: round(t.Value), Status: NoKnownPath, Missing: t.Unassessed,
			Worst: new(round(exposure.Worst)), Exposed: exposure.Exposed, ExposedShare: round(exposure.Share)}
		if len(s.Entries) == 0 {
			target.Missing = cmp.Or(target.Missing, "no entry is known")
		}
		if worst != nil {
			target.WorstPath = worst[i]
		}
		if exposure.Exposed > 0 {
			target.Status = Exposed
		} else if target.Missing != "" {
			target.Worst = nil
		}
		if target.Missing != "" {
			target.Status = NotAssessed
		}
		targets[i] = target
	}
	rank := map[string]int{Exposed: 0, NotAssessed: 1, NoKnownPath: 2}
	slices.SortStableFunc(targets, func(a, b Target) int {
		worst := func(t Target) float64 { return *cmp.Or(t.Worst, new(0.0)) }
		return cmp.Or(cmp.Compare(rank[a.Status], rank[b.Status]), cmp.Compare(b.Value, a.Value), cmp.Compare(worst(b), worst(a)), cmp.Compare(a.Name, b.Name))
	})
	return targets
}

func (e *Estate) classes(s *attack.Scenario, a attack.Assessment) []EntryClass {
	classes := []EntryClass{}
	for i, entry := range s.Entries {
		at := slices.IndexFunc(classes, func(c EntryClass) bool { return c.Name == entry.Class })
		if at < 0 {
			at, classes = len(classes), append(classes, EntryClass{Name: entry.Class})
		}
		c := &classes[at]
		c.Entries, c.Weight, c.Risk = c.Entries+1, c.Weight+entry.Weight, c.Risk+entry.Weight*a.Entries[i].Risk
		c.Exposed += min(a.Entries[i].Targets, 1)
	}
	for i := range classes {
		c := &classes[i]
		c.Risk, c.Weight = round(c.Risk/c.Weight), round(c.Weight)
	}
	return classes
}

// addClassPaths gives each class its likeliest path into each group of targets, where there is more than one such
// pair: the top paths alone might all be of one.
func (e *Estate) addClassPaths(s *attack.Scenario, classes []EntryClass) {
	var groups []string
	for _, t := range s.Targets {
		if !slices.Contains(groups, t.Group) {
			groups = append(groups, t.Group)
		}
	}
	for i := 0; i < len(classes) && len(classes)*len(groups) > 1; i++ {
		for _, group := range groups {
			part := s.Part(func(entry attack.Entry) bool { return entry.Class == classes[i].Name }, func(t attack.Target) bool { return t.Group == group })
			classes[i].Paths = append(classes[i].Paths, e.paths(part.Paths(1))...)
		}
	}
}

// Paths is the likeliest paths.
type Paths struct {
	Paths    []Path   `json:"paths"`
	Warnings []string `json:"warnings"`
	// Model is set if a model ranked the paths, and Attribution says why it put the first one first.
	Model       *ModelNote    `json:"model,omitempty"`
	Attribution []Attribution `json:"attribution,omitempty"`
}

// Paths returns the likeliest paths.
func (e *Estate) Paths(q Question) (*Paths, error) {
	if q.From != "" || q.To != "" || q.Top == 0 { // quick or bulky
		return e.findPaths(q)
	}
	return recall(e, "paths", Question{Top: q.Top, Explain: q.Explain}, func() (*Paths, error) { return e.findPaths(q) })
}

func (e *Estate) findPaths(q Question) (*Paths, error) {
	s, err := e.scenarioFor(q)
	if err != nil {
		return nil, err
	}
	if q.Explain && e.rankerOf(askPaths) == nil {
		return nil, errors.New("no model ranks these paths, so there is nothing to explain; see --rank")
	}
	return e.rankedPaths(s, q), nil
}

// Scored is a node with the likelihood of the likeliest path to it, or from it.
type Scored struct {
	Node
	Score float64 `json:"score"`
	// Predicted marks a Score that is a model's probability instead. The table's is then in Likelihood.
	Predicted  bool    `json:"predicted,omitempty"`
	Likelihood float64 `json:"likelihood,omitempty"`
}

// Ranking is the nodes that an intruder at Node reaches, or the entries that reach it.
type Ranking struct {
	Node  Node     `json:"node"`
	Nodes []Scored `json:"nodes"`
	Total int      `json:"total"`
	// Targets are those among all the nodes reached, however far down the ranking.
	Targets []Scored `json:"targets,omitempty"`
	// Elements are the parts of the physical plant that depend on a host which is reached.
	Elements []Element  `json:"elements,omitempty"`
	Bounded  bool       `json:"bounded,omitempty"`
	Model    *ModelNote `json:"model,omitempty"` // set if a model ranked the nodes
	Warnings []string   `json:"warnings"`
}

type scored struct {
	node  twin.NodeID
	score float64
}

// Impact returns where an intruder at q.From ends up.
func (e *Estate) Impact(q Question) (*Ranking, error) {
	s, err := e.scenarioFor(Question{From: q.From})
	if err != nil {
		return nil, err
	}
	start := s.Entries[0]
	likelihoods := s.Likelihoods(start.State, nil)
	for _, t := range s.Targets { // a target may be lost by less than holding its node
		likelihoods[t.Node] = max(likelihoods[t.Node], likelihoods[t.State])
	}
	var all, targets []scored
	for n, l := range likelihoods[:len(e.twin.Nodes)] {
		if n := twin.NodeID(n); l > 0 && n != start.Node {
			if all = append(all, scored{n, l}); e.isTarget[n] {
				targets = append(targets, scored{n, l})
			}
		}
	}
	return e.rankEnds(&Ranking{Node: e.node(start.Node), Targets: e.rank(targets, 0), Elements: e.elementsAt(likelihoods)}, askImpact, start.State, all, q.Top), nil
}

// Origin returns the entries that lead to q.To.
func (e *Estate) Origin(q Question) (*Ranking, error) {
	s, err := e.scenarioFor(Question{To: q.To})
	if err != nil {
		return nil, err
	}
	var all []scored
	for i, exposure := range s.Assess().Entries {
		if exposure.Worst > 0 && s.Entries[i].Node != s.Targets[0].Node {
			all = append(all, scored{s.Entries[i].Node, exposure.Worst})
		}
	}
	return e.rankEnds(&Ranking{Node: e.node(s.Targets[0].Node), Bounded: s.Bounded()}, askOrigin, s.Targets[0].State, all, q.Top), nil
}

// rank sorts by score. Of equals, targets come first, then Tier Zero.
func (e *Estate) rank(all []scored, top int) []Scored {
	weight := func(n twin.NodeID) int {
		if e.isTarget[n] {
			return -1
		}
		return int(e.directory.Tier[n])
	}
	before := func(a, b scored) int {
		if c := cmp.Compare(float32(b.score), float32(a.score)); c != 0 {
			return c
		}
		return cmp.Or(cmp.Compare(weight(a.node), weight(b.node)), cmp.Compare(e.twin.Nodes[a.node].Name, e.twin.Nodes[b.node].Name), cmp.Compare(a.node, b.node))
	}
	ranked := []Scored{}
	for _, s := range best(all, top, before) {
		ranked = append(ranked, Scored{Node: e.node(s.node), Score: round(s.score)})
	}
	return ranked
}

// best returns the first top items in an order, or all if top is 0, without sorting the rest.
func best[T any](items []T, top int, order func(a, b T) int) []T {
	if top == 0 || top > len(items)/16 {
		slices.SortFunc(items, order)
		return first(items, top)
	}
	kept := make([]T, 0, top+1)
	for _, item := range items {
		if len(kept) < top || order(item, kept[top-1]) < 0 {
			at, _ := slices.BinarySearchFunc(kept, item, order)
			kept = first(slices.Insert(kept, at, item), top)
		}
	}
	return kept
}

// first returns the first top items, or all of them if top is 0.
func first[T any](items []T, top int) []T {
	if top == 0 {
		return items
	}
	return items[:min(top, len(items))]
}
