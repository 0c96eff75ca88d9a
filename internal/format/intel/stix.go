package intel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"glacis/internal/format"
	"glacis/internal/knowledge"
)

// object is what ATT&CK and CAPEC use of a STIX 2.0 or 2.1 object.
type object struct {
	Type        string `json:"type"`
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description prose  `json:"description"`
	Created     moment `json:"created"`
	Modified    moment `json:"modified"`
	Revoked     bool   `json:"revoked"`
	References  []struct {
		Source string `json:"source_name"`
		ID     string `json:"external_id"`
	} `json:"external_references"`
	Phases []struct {
		Name string `json:"phase_name"`
	} `json:"kill_chain_phases"`

	Relationship string `json:"relationship_type"`
	From         string `json:"source_ref"`
	To           string `json:"target_ref"`

	Deprecated  bool     `json:"x_mitre_deprecated"`
	Domains     []string `json:"x_mitre_domains"`
	ShortName   string   `json:"x_mitre_shortname"`
	Version     string   `json:"x_mitre_version"`
	Aliases     []string `json:"aliases"`
	ToolAliases []string `json:"x_mitre_aliases"`
	Tactics     []string `json:"tactic_refs"`
	Analytics   []string `json:"x_mitre_analytic_refs"`
	Logs        []struct {
		Component string `json:"x_mitre_data_component_ref"`
	} `json:"x_mitre_log_source_references"`

	CAPECVersion string   `json:"x_capec_version"`
	Level        string   `json:"x_capec_abstraction"`
	Status       string   `json:"x_capec_status"`
	Parents      []string `json:"x_capec_child_of_refs"`
	Precedes     []string `json:"x_capec_can_precede_refs"`
	Peers        []string `json:"x_capec_peer_of_refs"`

	entry knowledge.Entry // its ID is empty unless the object is a node of the graph
}

var stixKinds = map[string]knowledge.Kind{
	"attack-pattern": knowledge.Technique, "course-of-action": knowledge.Mitigation, "x-mitre-tactic": knowledge.Tactic,
	"intrusion-set": knowledge.Group, "malware": knowledge.Tool, "tool": knowledge.Tool, "campaign": knowledge.Campaign,
	"x-mitre-asset": knowledge.AssetType, "x-mitre-data-component": knowledge.DataComponent, "x-mitre-detection-strategy": knowledge.Analytic,
}

// isSTIX recognises the bundles of ATT&CK and CAPEC, and leaves those of Attack Flow, which cite them.
func isSTIX(head []byte) bool {
	return isJSON(head, "bundle", "objects") && !isJSON(head, "attack-flow") && !isJSON(head, "attack-action") &&
		slices.ContainsFunc([]string{"x_capec_version", "x_mitre_version", "x_mitre_domains", "x_mitre_contents"},
			func(key string) bool { return isJSON(head, key) })
}

func readSTIX(f *format.File) error {
	return eachRecord(f, func(bundle *struct {
		Objects []*object `json:"objects"`
	}) error {
		objects := slices.DeleteFunc(bundle.Objects, func(o *object) bool { return o == nil })
		byRef, tactics := map[string]*object{}, map[string]string{}
		for _, o := range objects {
			if o.describe(); o.Type == "x-mitre-tactic" {
				tactics[fmt.Sprint(o.entry.Source, o.ShortName)] = o.entry.ID
			}
			byRef[o.ID] = o
		}
		settleDomains(objects)
		var version string // STIX 2.0 bundles have it only in their name
		if m := versionInName().FindStringSubmatch(f.Name); m != nil {
			version = m[1]
		}
		for _, o := range objects {
			if o.Type == "x-mitre-collection" {
				version = o.Version
			}
			o.link(byRef, tactics)
			o.linkAttack(byRef)
		}
		releases := map[knowledge.Source]*knowledge.Release{}
		for _, o := range objects {
			if o.entry.ID == "" {
				continue
			}
			if releases[o.entry.Source] == nil {
				releases[o.entry.Source] = newRelease(o.entry.Source)
				f.Learn(releases[o.entry.Source])
			}
			r := releases[o.entry.Source]
			r.Version = cmp.Or(r.Version, o.CAPECVersion, version)
			add(r, o.entry)
		}
		for _, r := range releases {
			dated(r)
		}
		return nil
	})
}

// describe fills in the entry of an object that is a node of the graph.
func (o *object) describe() {
	kind, ok := stixKinds[o.Type]
	if !ok {
		return
	}
	if o.CAPECVersion != "" {
		kind = knowledge.Pattern
	}
	e := &o.entry
	for _, ref := range o.References {
		// Old mitigations carry their technique's id, which the test of the kind leaves out.
		if id, ok := knowledge.ParseID(ref.ID); ok && knowledge.KindOf(id) == kind && e.ID == "" {
			e.ID, e.Source = id, domain(ref.Source+" "+strings.Join(o.Domains[:min(1, len(o.Domains))], ""))
		}
	}
	if kind == knowledge.DataComponent && e.ID == "" {
		e.ID, _ = knowledge.ParseID(knowledge.NamedID(kind, o.Name))
	}
	e.Aliases = slices.DeleteFunc(append(o.Aliases, o.ToolAliases...), func(alias string) bool { return alias == o.Name })
	e.Name, e.Text, e.Level, e.Published, e.Modified = tidy(o.Name), uncited(o.Description.String()), o.Level, o.Created.Time, o.Modified.Time
	switch {
	case o.Revoked:
		e.Status = knowledge.Revoked
	case o.Deprecated || o.Status == "Deprecated":
		e.Status = knowledge.Deprecated
	}
}

func domain(names string) knowledge.Source {
	switch {
	case strings.Contains(names, "capec"):
		return knowledge.CAPEC
	case strings.Contains(names, "ics-attack"):
		return knowledge.AttackICS
	case strings.Contains(names, "mobile-attack"):
		return knowledge.AttackMobile
	}
	return knowledge.AttackEnterprise
}

var versionInName = lazyRegexp(`attack-v?(\d+\.\d+)\.json$`)

var citation = lazyRegexp(`\s*\(Citation:[^)]*\)|</?code>|\[([^\]]*)\]\(http[^)]*\)`)

// uncited drops ATT&CK's citations and markup, and keeps the words of its links.
func uncited(text string) string { return citation().ReplaceAllString(text, "$1") }

func (o *object) link(byRef map[string]*object, tactics map[string]string) {
	e := &o.entry
	for _, phase := range o.Phases {
		e.Link(knowledge.Serves, knowledge.Tactic, tactics[fmt.Sprint(e.Source, phase.Name)], knowledge.NoRole)
	}
	for _, ref := range o.References {
		switch {
		case e.Source == knowledge.CAPEC:
			e.Link(knowledge.Targets, knowledge.Weakness, ref.ID, knowledge.NoRole)
			e.Link(knowledge.CorrespondsTo, knowledge.Technique, ref.ID, knowledge.NoRole)
		case ref.Source == "capec": // ATT&CK before version 13
			e.Link(knowledge.RelatesTo, knowledge.Pattern, ref.ID, knowledge.NoRole)
		}
	}
	for relation, refs := range map[knowledge.Relation][]string{knowledge.ChildOf: o.Parents, knowledge.CanPrecede: o.Precedes, knowledge.PeerOf: o.Peers} {
		for _, ref := range refs {
			if to := byRef[ref]; to != nil {
				e.Link(relation, knowledge.Pattern, to.entry.ID, knowledge.NoRole)
			}
		}
	}
	from, to := byRef[o.From], byRef[o.To]
	if o.Type != "relationship" || from == nil || to == nil || o.Revoked || o.Deprecated {
		return
	}
	switch {
	case o.Relationship == "subtechnique-of":
		from.entry.Link(knowledge.ChildOf, knowledge.Technique, to.entry.ID, knowledge.NoRole)
	case o.Relationship == "revoked-by":
		from.entry.Link(knowledge.RevokedBy, knowledge.KindOf(from.entry.ID), to.entry.ID, knowledge.NoRole)
	case o.Relationship == "mitigates" && to.entry.Source == knowledge.CAPEC:
		to.entry.Advice = append(to.entry.Advice, from.entry.Text)
	case o.Relationship == "mitigates" && from.entry.Status == knowledge.Active:
		to.entry.Link(knowledge.MitigatedBy, knowledge.Mitigation, from.entry.ID, knowledge.NoRole)
	}
}
