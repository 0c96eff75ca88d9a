package intel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"glacis/internal/format"
	"glacis/internal/knowledge"
)

// maxFlowNodes is far above the 200 of the largest published flow. It bounds the pairs that operators can join.
const maxFlowNodes = 5000

// flow is an Attack Flow in either of its forms: actions, and the conditions and operators between them.
type flow struct {
	key, name, text string
	cites, names    []string
	order           []string // of the actions
	actions         map[string][]string
	joints          map[string]bool
	before          map[string][]string
}

func newFlow() *flow {
	return &flow{actions: map[string][]string{}, joints: map[string]bool{}, before: map[string][]string{}}
}

// act adds an action with the techniques in the first of these texts that has any. Authors write "T1189 – Drive-by
// Compromise" and "T1016 T1007" where one id is meant to stand.
func (f *flow) act(key string, texts ...string) {
	var techniques []string
	for _, text := range texts {
		if len(techniques) == 0 && !strings.Contains(text, "AML.") { // ATLAS has ids of its own, such as AML.T0051
			techniques = slices.DeleteFunc(knowledge.FindIDs(text), func(id string) bool { return knowledge.KindOf(id) != knowledge.Technique })
		}
	}
	if len(techniques) == 0 {
		techniques = []string{""}
	}
	if f.actions[key] == nil {
		f.order = append(f.order, key)
	}
	f.actions[key] = techniques
}

func (f *flow) join(from, to string) { f.before[to] = append(f.before[to], from) }

// learn hands the flow over as an intrusion. The editor and its export share the flow's key, so they give one entry.
func (f *flow) learn(file *format.File) error {
	if n := len(f.actions) + len(f.joints); n > maxFlowNodes {
		return fmt.Errorf("the flow has %d actions, conditions and operators; the limit is %d", n, maxFlowNodes)
	}
	var e knowledge.Entry
	e.Name, e.Text, e.Cites, e.Aliases = cmp.Or(tidy(f.name), file.Name), tidy(f.text), f.cites, f.names
	e.ID = knowledge.NamedID(knowledge.Intrusion, fmt.Sprintf("%.60s %.8s", e.Name, f.key))
	at := map[string][]int{}
	e.Actions = []knowledge.Action{}
	for _, key := range f.order {
		for _, technique := range f.actions[key] {
			at[key], e.Actions = append(at[key], len(e.Actions)), append(e.Actions, knowledge.Action{Technique: technique})
		}
	}
	for _, key := range f.order {
		var after []int
		seen := map[string]bool{}
		for queue := slices.Clone(f.before[key]); len(queue) > 0; queue = queue[1:] {
			if from := queue[0]; !seen[from] {
				if seen[from], after = true, append(after, at[from]...); f.joints[from] {
					queue = append(queue, f.before[from]...)
				}
			}
		}
		slices.Sort(after)
		for _, i := range at[key] {
			e.Actions[i].After = after
		}
	}
	r := newRelease(knowledge.AttackFlows)
	add(r, e)
	file.Learn(r)
	return nil
}

func isFlowBundle(head []byte) bool {
	return isJSON(head, "bundle", "objects") && (isJSON(head, "attack-flow") || isJSON(head, "attack-action"))
}

func readFlowBundle(file *format.File) error {
	return eachRecord(file, func(bundle *struct {
		Objects []struct {
			Type        string   `json:"type"`
			ID          string   `json:"id"`
			Name        string   `json:"name"`
			Description string   `json:"description"`
			Technique   string   `json:"technique_id"`
			Effects     []string `json:"effect_refs"`
			OnTrue      []string `json:"on_true_refs"`
			OnFalse     []string `json:"on_false_refs"`
			References  []struct {
				URL string `json:"url"`
			} `json:"external_references"`
		} `json:"objects"`
	}) error {
		f := newFlow()
		for _, o := range bundle.Objects {
			switch o.Type {
			case "attack-flow":
				f.key, f.name, f.text = strings.TrimPrefix(o.ID, "attack-flow--"), o.Name, o.Description
				for _, r := range o.References {
					f.cites = append(f.cites, r.URL)
				}
			case "attack-action":
				f.act(o.ID, o.Technique, o.Name)
			case "attack-condition", "attack-operator":
				f.joints[o.ID] = true
			case "threat-actor", "intrusion-set", "campaign":
				f.names = append(f.names, o.Name)
			}
			for _, to := range slices.Concat(o.Effects, o.OnTrue, o.OnFalse) {
				f.join(o.ID, to)
			}
		}
		return f.learn(file)
	})
}
