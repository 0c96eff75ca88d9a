package twin

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// names finds nodes without looking at each. Building it takes as long as ten searches, so a single command goes without.
type names struct {
	byKey map[string][]NodeID // by id, name, short name and alias, in capitals
	texts []string            // of each node in order, its name, short name, aliases and id, each between line ends
	order []NodeID            // the nodes that are not deleted, collected ones first, by name
}

// Index makes Find and Search quick. The twin must not change afterwards.
func (t *Twin) Index() {
	t.namesOnce.Do(func() {
		x := &names{byKey: make(map[string][]NodeID, 3*len(t.Nodes))}
		for i := range t.Nodes {
			if !t.Nodes[i].Is(Deleted) {
				x.order = append(x.order, NodeID(i))
			}
		}
		slices.SortFunc(x.order, func(a, b NodeID) int {
			m, n := &t.Nodes[a], &t.Nodes[b]
			return cmp.Or(cmp.Compare(n.Flags&Described, m.Flags&Described), strings.Compare(m.Label(), n.Label()), int(a-b))
		})
		for _, id := range x.order {
			n := &t.Nodes[id]
			keys := append(n.List(AliasProp), n.Name, strings.TrimSuffix(n.ShortName(), "$"), n.ID)
			text := strings.ToUpper("\n" + strings.Join(keys, "\n") + "\n")
			x.texts = append(x.texts, text)
			for key := range strings.SplitSeq(text, "\n") {
				if known := x.byKey[key]; key != "" && (known == nil || known[len(known)-1] != id) {
					x.byKey[key] = append(known, id)
				}
			}
		}
		t.names.Store(x)
	})
}

// candidates yields, in their order, at least the nodes that have one of these keys.
func (t *Twin) candidates(key, account string) iter.Seq[NodeID] {
	if x := t.names.Load(); x != nil {
		ids := slices.Concat(x.byKey[key], x.byKey[account])
		slices.Sort(ids)
		return slices.Values(slices.Compact(ids))
	}
	return func(yield func(NodeID) bool) {
		for i := 0; i < len(t.Nodes) && yield(NodeID(i)); i++ {
		}
	}
}

// Search returns the nodes with a name, alias or id that holds the text: first those that equal it, then those that
// start with it, then the rest.
func (t *Twin) Search(text string) []NodeID {
	key := strings.ToUpper(strings.TrimSpace(text))
	if key == "" {
		return nil
	}
	t.Index()
	x, start, whole := t.names.Load(), "\n"+key, "\n"+key+"\n"
	var found [3][]NodeID
	for i, text := range x.texts {
		switch {
		case !strings.Contains(text, key):
		case !strings.Contains(text, start):
			found[2] = append(found[2], x.order[i])
		case !strings.Contains(text, whole):
			found[1] = append(found[1], x.order[i])
		default:
			found[0] = append(found[0], x.order[i])
		}
	}
	return slices.Concat(found[:]...)
}
