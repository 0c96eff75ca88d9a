package report

import (
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"glacis/internal/report/draw"
	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

//go:embed app/*.html
var appFiles embed.FS

//go:embed app/app.css
var appStyle string

//go:embed app/app.js
var appScript string

// AppFile returns the type and content of one of the app's static files, or nothing.
func AppFile(name string) (kind, content string) {
	switch name {
	case "app.css":
		return "text/css; charset=utf-8", look.Theme + look.Drawings + look.Parts + pageStyle + appStyle
	case "app.js":
		return "text/javascript; charset=utf-8", appScript
	case "logo.svg":
		return "image/svg+xml", string(look.Logo)
	}
	return "", ""
}

// View is a page of the web app. It is made of the report's sections where there are such, and each page sets only the
// answers that it shows.
type View struct {
	Name, Title, User string // Name is that of its template
	Admin, Demo       bool
	Query             url.Values
	Offset, Rows      int
	// Empty and Problem stand in place of the page.
	Empty       bool
	Problem     string
	Suggestions []string

	Analysis        *workspace.Analysis
	Open, Incidents *workspace.Incidents
	Case            *workspace.Case
	Alerts          *workspace.Alerts
	Quiet           *workspace.Quiet
	Tried           *workspace.Ticked
	Extra           []workspace.Fix // the ticked fixes that are not in the plan
	Kept            *workspace.KeptDecoys
	Matches         *workspace.Matches
	Impact, Origin  *workspace.Ranking
	Chain           *workspace.Chain
	Matrix          *workspace.Matrix
	Models          *workspace.Models
	Knowledge       []workspace.KnowledgeSource
	Audit           *workspace.AuditLog
}

// appPage is a view arranged for the templates.
type appPage struct {
	*View
	Report  *page
	Content template.HTML
}

// appTemplates are kept by the domains that they set back, since preparing them takes longer than a page does.
var appTemplates, _ = lru.New[string, *template.Template](16)

func appTemplate(domains look.Domains) *template.Template {
	key := strings.Join(slices.Sorted(maps.Keys(domains)), "\n")
	t, known := appTemplates.Get(key)
	if !known {
		t = template.Must(pageTemplate(domains).Funcs(template.FuncMap{
			"link": func(page, anchor string) string { return page + "#" + anchor },
			"list": func(items ...any) []any { return items },
			"has":  slices.Contains[[]string],
			"int":  func(n int64) int { return int(n) },
			"past": func(t time.Time) bool { return t.Before(time.Now()) },
			"tone": func(severity any) string {
				return map[string]string{"critical": "bad solid", "high": "bad", "medium": "gap"}[fmt.Sprint(severity)]
			},
		}).ParseFS(appFiles, "app/*.html"))
		appTemplates.Add(key, t)
	}
	return t
}

// App writes a page of the web app.
func App(w io.Writer, v *View) (err error) {
	p := &appPage{View: v}
	if p.Report, err = newPage(cmp.Or(v.Analysis, &workspace.Analysis{})); err != nil {
		return err
	}
	t, name := appTemplate(p.Report.domains), v.Name
	if name == "signin" {
		return write(w, t.Lookup(name), p)
	} else if v.Empty || v.Problem != "" {
		name = "nothing"
	}
	var content strings.Builder
	if err := t.ExecuteTemplate(&content, name, p); err != nil {
		return err
	}
	p.Content = template.HTML(content.String())
	return write(w, t.Lookup("frame"), p)
}

// Map draws all the page's paths as one graph, to be panned and zoomed.
func (p *appPage) Map() (*draw.Drawing, error) {
	return draw.Fit(draw.Merge(p.Analysis.Paths, p.Report.chosen), figureWidth)
}

// ChainDrawing draws the chain of threat knowledge.
func (p *appPage) ChainDrawing() (*draw.Drawing, error) {
	return draw.Lay(draw.Chain(p.Chain), draw.Across)
}

// Detections returns the incident's alerts that have plots.
func (p *appPage) Detections() (found []workspace.Detected) {
	for _, a := range slices.Backward(p.Case.Plotted) {
		d := workspace.Detected{Start: a.Time, End: a.End, Class: a.Summary()}
		if json.Unmarshal(a.Evidence, &d.Evidence) == nil {
			found = append(found, d)
		}
	}
	return found
}

// Tickable returns the plan's fixes, and after them any others that are ticked.
func (p *appPage) Tickable() []fixView {
	all := slices.Clone(p.Report.FixViews)
	for _, f := range p.Extra {
		all = append(all, fixView{Fix: f, Number: len(all) + 1})
	}
	return all
}

type pager struct {
	First, Last, Total int
	Before, After      string
}

// Pager links to the pages beside this one of a list.
func (p *appPage) Pager(total int) pager {
	at := func(offset int) string {
		q := maps.Clone(p.Query)
		q.Set("offset", fmt.Sprint(offset))
		return "?" + q.Encode()
	}
	pages := pager{First: min(p.Offset+1, total), Last: min(p.Offset+p.Rows, total), Total: total}
	if p.Offset > 0 {
		pages.Before = at(max(p.Offset-p.Rows, 0))
	}
	if pages.Last < total {
		pages.After = at(pages.Last)
	}
	return pages
}
