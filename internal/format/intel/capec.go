package intel

import (
	"strings"

	"glacis/internal/format"
	"glacis/internal/knowledge"
)

// pattern is an attack pattern of the XML catalogue. How the attack is carried out is not read.
type pattern struct {
	ID          string    `xml:"ID,attr"`
	Name        string    `xml:"Name,attr"`
	Level       string    `xml:"Abstraction,attr"`
	Status      string    `xml:"Status,attr"`
	Description prose     `xml:"Description"`
	Related     []related `xml:"Related_Attack_Patterns>Related_Attack_Pattern"`
	Weaknesses  []related `xml:"Related_Weaknesses>Related_Weakness"`
	Mitigations []prose   `xml:"Mitigations>Mitigation"`
	Mappings    []struct {
		Taxonomy string `xml:"Taxonomy_Name,attr"`
		ID       string `xml:"Entry_ID"`
	} `xml:"Taxonomy_Mappings>Taxonomy_Mapping"`
}

func isCAPEC(head []byte) bool { return isXML(head, "Attack_Pattern_Catalog") }

func readCAPEC(f *format.File) error {
	var c catalogue
	r, err := c.read(f, knowledge.CAPEC)
	if err != nil {
		return err
	}
	for _, p := range c.Patterns {
		e, err := newEntry(knowledge.Pattern, "CAPEC-"+p.ID)
		if err != nil {
			return err
		}
		if e.Name, e.Level, e.Text = tidy(p.Name), p.Level, p.Description.String(); p.Status == "Deprecated" {
			e.Status = knowledge.Deprecated
		}
		for _, to := range p.Related {
			if relation, ok := natures[to.Nature]; ok {
				e.Link(relation, knowledge.Pattern, "CAPEC-"+to.CAPEC, knowledge.NoRole)
			}
		}
		for _, w := range p.Weaknesses {
			e.Link(knowledge.Targets, knowledge.Weakness, "CWE-"+w.CWE, knowledge.NoRole)
		}
		for _, m := range p.Mappings {
			if m.Taxonomy == "ATTACK" {
				e.Link(knowledge.CorrespondsTo, knowledge.Technique, "T"+strings.TrimPrefix(strings.TrimSpace(m.ID), "T"), knowledge.NoRole)
			}
		}
		for _, m := range p.Mitigations {
			e.Advice = append(e.Advice, m.String())
		}
		add(r, e)
	}
	f.Learn(dated(r))
	return nil
}
