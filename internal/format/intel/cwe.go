package intel

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"html"
	"strings"

	"glacis/internal/format"
	"glacis/internal/knowledge"
)

// weakness is a weakness, category or view, in the XML catalogue and in the answers of the REST API.
type weakness struct {
	ID          string `xml:"ID,attr" json:"ID"`
	Name        string `xml:"Name,attr" json:"Name"`
	Level       string `xml:"Abstraction,attr" json:"Abstraction"`
	Status      string `xml:"Status,attr" json:"Status"`
	Description prose  `xml:"Description" json:"Description"`
	Extended    prose  `xml:"Extended_Description" json:"ExtendedDescription"`
	Summary     prose  `xml:"Summary" json:"Summary"`
	Objective   prose  `xml:"Objective" json:"Objective"`
	Mapping     struct {
		Usage string `xml:"Usage" json:"Usage"`
	} `xml:"Mapping_Notes" json:"MappingNotes"`
	Related     []related `xml:"Related_Weaknesses>Related_Weakness" json:"RelatedWeaknesses"`
	Members     []related `xml:"Relationships>Has_Member" json:"Relationships"`
	ViewMembers []related `xml:"Members>Has_Member" json:"Members"`
	Patterns    []related `xml:"Related_Attack_Patterns>Related_Attack_Pattern" json:"-"`
	PatternIDs  []string  `xml:"-" json:"RelatedAttackPatterns"`
	Mitigations []struct {
		Description prose `xml:"Description" json:"Description"`
	} `xml:"Potential_Mitigations>Mitigation" json:"PotentialMitigations"`
	History []struct {
		Date    moment `json:"ModificationReleaseDate"`
		Version string `json:"ModificationVersion"`
	} `xml:"-" json:"ContentHistory"`
}

// related is a reference to a weakness or an attack pattern.
type related struct {
	Nature string `xml:"Nature,attr" json:"Nature"`
	CWE    string `xml:"CWE_ID,attr" json:"CweID"`
	CAPEC  string `xml:"CAPEC_ID,attr" json:"-"`
}

// natures are the relations among weaknesses, and among attack patterns.
var natures = map[string]knowledge.Relation{
	"ChildOf": knowledge.ChildOf, "ParentOf": knowledge.ParentOf, "CanPrecede": knowledge.CanPrecede, "CanFollow": knowledge.CanFollow,
	"PeerOf": knowledge.PeerOf, "CanAlsoBe": knowledge.PeerOf, "Requires": knowledge.Requires, "StartsWith": knowledge.Requires,
}

// prose is text that may be marked up with XHTML.
type prose string

var markup = lazyRegexp(`</?(?:xhtml|html):[^>]*>`)

func (p *prose) UnmarshalXML(d *xml.Decoder, start xml.StartElement) error {
	var inner struct {
		XML string `xml:",innerxml"`
	}
	err := d.DecodeElement(&inner, &start)
	*p = prose(html.UnescapeString(markup().ReplaceAllString(inner.XML, " ")))
	return err
}

func (p prose) String() string { return tidy(markup().ReplaceAllString(string(p), " ")) }

// catalogue is the root element of CWE and of CAPEC.
type catalogue struct {
	Version    string     `xml:"Version,attr" json:"-"`
	Date       string     `xml:"Date,attr" json:"-"`
	Weaknesses []weakness `xml:"Weaknesses>Weakness" json:"Weaknesses"`
	Categories []weakness `xml:"Categories>Category" json:"Categories"`
	Views      []weakness `xml:"Views>View" json:"Views"`
	Patterns   []pattern  `xml:"Attack_Patterns>Attack_Pattern" json:"-"`
}

func (c *catalogue) read(f *format.File, source knowledge.Source) (*knowledge.Release, error) {
	err := xml.NewDecoder(f).Decode(c)
	return &knowledge.Release{Edition: knowledge.Edition{Source: source, Version: c.Version, Date: parseTime(c.Date)}}, err
}

func isXML(head []byte, root string) bool {
	return bytes.HasPrefix(bytes.TrimSpace(head), []byte("<")) && bytes.Contains(head[:min(len(head), 2048)], []byte("<"+root))
}

func isCWE(head []byte) bool { return isXML(head, "Weakness_Catalog") }

func readCWE(f *format.File) error {
	var c catalogue
	r, err := c.read(f, knowledge.CWE)
	if err != nil {
		return err
	}
	return c.learnWeaknesses(f, r)
}

var cweAnswer = lazyRegexp(`^\s*\{\s*"(Weaknesses|Categories|Views)"\s*:\s*\[\s*\{\s*"ID"`)

func isCWEAPI(head []byte) bool { return isJSON(head, "ID") && cweAnswer().Match(head) }

// readCWEAPI dates an answer, which names no version, by the newest change in it.
func readCWEAPI(f *format.File) error {
	return eachRecord(f, func(c *catalogue) error {
		r := newRelease(knowledge.CWE)
		for _, list := range [][]weakness{c.Weaknesses, c.Categories, c.Views} {
			for _, w := range list {
				for _, change := range w.History {
					if change.Date.After(r.Date) {
						r.Date, r.Version = change.Date.Time, change.Version
					}
				}
			}
		}
		return c.learnWeaknesses(f, r)
	})
}

func (c *catalogue) learnWeaknesses(f *format.File, r *knowledge.Release) error {
	for i, list := range [][]weakness{c.Weaknesses, c.Categories, c.Views} {
		for _, w := range list {
			e, err := w.entry()
			if err != nil {
				return err
			}
			e.Level = [...]string{w.Level, "Category", "View"}[i]
			add(r, e)
		}
	}
	f.Learn(dated(r))
	return nil
}

func (w *weakness) entry() (knowledge.Entry, error) {
	e, err := newEntry(knowledge.Weakness, "CWE-"+w.ID)
	e.Name, e.Usage = tidy(w.Name), w.Mapping.Usage
	if e.Text = (cmp.Or(w.Description, w.Summary, w.Objective) + " " + w.Extended).String(); w.Status == "Deprecated" {
		e.Status = knowledge.Deprecated
	}
	for _, to := range w.Related {
		if relation, ok := natures[to.Nature]; ok {
			e.Link(relation, knowledge.Weakness, "CWE-"+to.CWE, knowledge.NoRole)
		}
	}
	for _, member := range append(w.Members, w.ViewMembers...) {
		e.Link(knowledge.HasMember, knowledge.Weakness, "CWE-"+member.CWE, knowledge.NoRole)
	}
	for _, p := range w.Patterns {
		w.PatternIDs = append(w.PatternIDs, p.CAPEC)
	}
	for _, id := range w.PatternIDs {
		e.Link(knowledge.AttackOf, knowledge.Pattern, "CAPEC-"+id, knowledge.NoRole)
	}
	for _, m := range w.Mitigations {
		e.Advice = append(e.Advice, m.Description.String())
	}
	if all := e.Text + " " + strings.Join(e.Advice, " "); strings.Contains(all, "CWE-") {
		for _, id := range knowledge.FindIDs(all) {
			e.Link(knowledge.Semantic, knowledge.Weakness, id, knowledge.NoRole)
		}
	}
	return e, err
}
