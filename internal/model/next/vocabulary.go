package next

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"glacis/internal/knowledge"
)

// Vocabulary is what a model knows of ATT&CK: identifiers and names.
type Vocabulary struct {
	Versions   map[string]string `json:"versions"` // by domain
	Techniques []Technique       `json:"techniques"`
	Tactics    []Tactic          `json:"tactics"` // in the order of each domain's matrix
	Names      map[string]string `json:"names"`   // of the data components, asset types and mitigations
	Former     map[string]string `json:"former"`  // revoked ids, and their names in lower case, to their successors

	index  map[string]int
	parent []int
	// Tactics of one name are one stage in both domains, so that ICS profits from the order learned on Enterprise.
	stages   []string
	stagesOf [][]int
	position []float32 // of each technique in its matrix, from 0 to 1
	hasParts []bool
}

// Technique is a technique or sub-technique that is in use.
type Technique struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	ICS         bool     `json:"ics,omitempty"`
	Tactics     []int    `json:"tactics"`
	SeenIn      []string `json:"seen_in,omitempty"`
	AimsAt      []string `json:"aims_at,omitempty"`
	Mitigations []string `json:"mitigations,omitempty"`
}

// Tactic is a column of a matrix.
type Tactic struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	ICS  bool   `json:"ics,omitempty"`
}

// The domains, as Navigator and STIX name them.
const (
	Enterprise = "enterprise-attack"
	ICS        = "ics-attack"
)

// Domain is Enterprise or ICS.
func (t Technique) Domain() string {
	if t.ICS {
		return ICS
	}
	return Enterprise
}

func newVocabulary(g *knowledge.Graph, versions map[string]string) *Vocabulary {
	v := &Vocabulary{Versions: versions, Names: map[string]string{}, Former: map[string]string{}}
	for _, domain := range []knowledge.Source{knowledge.AttackEnterprise, knowledge.AttackICS} {
		column, ics := map[knowledge.NodeID]int{}, domain == knowledge.AttackICS
		for _, n := range g.Tactics(domain) {
			column[n], v.Tactics = len(v.Tactics), append(v.Tactics, Tactic{g.Nodes[n].ID, g.Nodes[n].Name, ics})
		}
		for _, n := range g.Live(knowledge.Technique) {
			t := Technique{ID: g.Nodes[n].ID, Name: g.Nodes[n].Name, ICS: ics}
			for _, tactic := range g.Follow(n, knowledge.Serves) {
				if i, ok := column[tactic]; ok {
					t.Tactics = append(t.Tactics, i)
				}
			}
			if slices.Sort(t.Tactics); len(t.Tactics) > 0 {
				t.SeenIn, t.AimsAt, t.Mitigations = v.name(g, n, knowledge.SeenIn), v.name(g, n, knowledge.AimsAt), v.name(g, n, knowledge.MitigatedBy)
				v.Techniques = append(v.Techniques, t)
			}
		}
	}
	v.prepare()
	for n := range knowledge.NodeID(len(g.Nodes)) {
		now := g.Nodes[g.Current(n)].ID
		if _, known := v.index[now]; known && now != g.Nodes[n].ID {
			v.Former[g.Nodes[n].ID], v.Former[strings.ToLower(g.Nodes[n].Name)] = now, now
		}
	}
	return v
}

func (v *Vocabulary) name(g *knowledge.Graph, n knowledge.NodeID, r knowledge.Relation) (ids []string) {
	for _, to := range g.Follow(n, r) {
		if node := &g.Nodes[to]; node.Name != "" && node.Status == knowledge.Active && node.ID != knowledge.NoMitigation {
			ids, v.Names[node.ID] = append(ids, node.ID), node.Name
		}
	}
	slices.Sort(ids)
	return ids
}

// prepare works out what is not stored.
func (v *Vocabulary) prepare() {
	n := len(v.Techniques)
	v.index, v.parent, v.stagesOf, v.position, v.hasParts = make(map[string]int, n), make([]int, n), make([][]int, n), make([]float32, n), make([]bool, n)
	for i, t := range v.Techniques {
		v.index[t.ID] = i
	}
	enterprise := len(slices.DeleteFunc(slices.Clone(v.Tactics), func(t Tactic) bool { return t.ICS }))
	for i, t := range v.Techniques {
		v.parent[i] = i
		if p, ok := v.index[knowledge.ParentTechnique(t.ID)]; ok && p != i {
			v.parent[i], v.hasParts[p] = p, true
		}
		for _, column := range t.Tactics {
			name := strings.TrimPrefix(v.Tactics[column].Name, "Defense ") // ICS has "Evasion"
			if !slices.Contains(v.stages, name) {
				v.stages = append(v.stages, name)
			}
			v.stagesOf[i] = append(v.stagesOf[i], slices.Index(v.stages, name))
			place := float32(column+1) / float32(enterprise)
			if t.ICS {
				place = float32(column-enterprise+1) / float32(len(v.Tactics)-enterprise)
			}
			v.position[i] += place / float32(len(t.Tactics))
		}
	}
}

// Index returns the number of the technique with this id or, if that was revoked, of its successor.
func (v *Vocabulary) Index(id string) (int, bool) {
	i, ok := v.index[cmp.Or(v.Former[id], id)]
	return i, ok
}

// Title is a technique's name, with its parent's before it if it is a sub-technique.
func (v *Vocabulary) Title(i int) string {
	if p := v.parent[i]; p != i {
		return v.Techniques[p].Name + ": " + v.Techniques[i].Name
	}
	return v.Techniques[i].Name
}

// Find returns the techniques that an id or a name, old or new, may mean. A name may stand in both domains, or under
// several parents. An unknown one gives an error with suggestions.
func (v *Vocabulary) Find(text string) ([]int, error) {
	key := strings.ToLower(strings.Join(strings.Fields(text), " "))
	ids := knowledge.FindIDs(text)
	if len(ids) == 1 {
		if i, ok := v.Index(ids[0]); ok {
			return []int{i}, nil
		}
		return nil, fmt.Errorf("%s is not a technique of ATT&CK Enterprise or ICS that the model knows", ids[0])
	}
	var found []int
	for i, t := range v.Techniques {
		if strings.EqualFold(t.Name, key) || strings.EqualFold(v.Title(i), key) {
			found = append(found, i)
		}
	}
	if i, ok := v.index[v.Former[key]]; ok && len(found) == 0 {
		found = []int{i}
	}
	if len(found) > 0 {
		return found, nil
	}
	return nil, fmt.Errorf("there is no technique %.80q%s", text, v.suggest(key))
}

func (v *Vocabulary) suggest(key string) string {
	var like []string
	for i, t := range v.Techniques {
		name := strings.ToLower(t.Name)
		if len(like) < 5 && len(key) > 2 && len(key) < 100 && (strings.Contains(name, key) || levenshtein.ComputeDistance(name, key) <= len(key)/4) {
			like = append(like, t.ID+" "+v.Title(i))
		}
	}
	if len(like) == 0 {
		return ""
	}
	return "; did you mean " + strings.Join(like, ", or ") + "?"
}

// only reports whether all of a technique's tactics are among these.
func (v *Vocabulary) only(i int, tactics ...string) bool {
	return !slices.ContainsFunc(v.stagesOf[i], func(s int) bool { return !slices.Contains(tactics, v.stages[s]) })
}

// BreaksRules reports whether a transition breaks one of the paper's two kill-chain rules: nothing earlier follows the
// end of an attack, and initial access follows nothing later.
func (v *Vocabulary) BreaksRules(from, to int) bool {
	final := []string{"Impact", "Inhibit Response Function", "Impair Process Control"}
	return v.only(from, final...) && !v.only(to, final...) ||
		v.only(to, "Initial Access") && !v.only(from, "Initial Access") && v.position[from] > v.position[to]
}
