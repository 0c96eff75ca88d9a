package intel

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"glacis/internal/format"
	"glacis/internal/knowledge"
)

// techniqueSet is one report of the Technique Inference Engine's data set.
type techniqueSet struct {
	ID         any            `json:"id"`
	Origin     string         `json:"origin_of_data"`
	Techniques map[string]any `json:"mitre_techniques"`
	Groups     []string       `json:"associated_groups"`
	Software   []string       `json:"associated_software"`
	Campaigns  []string       `json:"associated_campaigns"`
	References []struct {
		Name  string `json:"name"`
		Title string `json:"report_title"`
		URL   string `json:"url"`
	} `json:"references"`
}

func isTechniqueSets(head []byte) bool { return isJSON(head, "reports", "mitre_techniques") }

func readTechniqueSets(f *format.File) error {
	r := newRelease(knowledge.TechniqueSets)
	f.Learn(r)
	type file struct {
		Reports stream[techniqueSet] `json:"reports"`
	}
	each := func(set *techniqueSet) error { //nolint:unparam // a stream's callback may fail
		var e knowledge.Entry
		e.Level, e.Aliases, e.Actions = set.Origin, slices.Concat(set.Groups, set.Software, set.Campaigns), []knowledge.Action{}
		for _, text := range slices.Sorted(maps.Keys(set.Techniques)) {
			if id, ok := knowledge.ParseID(text); ok && knowledge.KindOf(id) == knowledge.Technique {
				e.Actions = append(e.Actions, knowledge.Action{Technique: id})
			}
		}
		for _, ref := range set.References {
			if e.Name = cmp.Or(e.Name, tidy(ref.Title)); ref.URL != "" {
				e.Cites = append(e.Cites, ref.URL)
			}
		}
		// Every file numbers its reports from 0, so the number alone would let one file replace another's.
		sum := sha256.Sum256(fmt.Append(nil, e.Actions, e.Cites))
		e.ID = knowledge.NamedID(knowledge.Intrusion, fmt.Sprintf("%.20s %x", fmt.Sprint(set.ID), sum[:4]))
		e.Name = cmp.Or(e.Name, fmt.Sprint("Report ", set.ID))
		add(r, e)
		return nil
	}
	return eachRecordOf(f, func() *file { return &file{stream[techniqueSet]{each}} }, func(*file) error { return nil })
}
