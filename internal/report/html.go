// Package report writes answers as files for people: the HTML report, the fixes as CSV, and paths as SVG or DOT.
//
// The report is one file that loads nothing and runs nothing. It reads from the top down: what a manager must know
// first, then what an administrator needs to act. Names come from the estate, where an intruder may have chosen them,
// so in every format they are text and nothing more.
package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"glacis/internal/report/draw"
	"glacis/internal/report/look"
	"glacis/internal/workspace"
)

//go:embed page/*.html
var pageFiles embed.FS

//go:embed page/report.css
var pageStyle string

func pageTemplate(domains look.Domains) *template.Template {
	style := look.Theme + look.Drawings + look.Parts + pageStyle
	style = strings.ReplaceAll(style, "\r", "") // a browser hashes the sheet with plain line feeds
	digest := sha256.Sum256([]byte(style))
	encode := base64.StdEncoding.EncodeToString
	return template.Must(template.New("report.html").Funcs(template.FuncMap{
		"style":     func() template.CSS { return template.CSS(style) },
		"styleHash": func() string { return encode(digest[:]) },
		"logo":      func() template.HTML { return look.Logo },
		"favicon":   func() template.URL { return template.URL("data:image/svg+xml;base64," + encode([]byte(look.Logo))) },

		"percent": look.Percent, "risk": look.Risk, "number": look.Number, "count": look.Count, "date": look.Date,
		"number64": humanize.Comma, "decimal": humanize.Ftoa, "kind": look.Kind, "icon": look.Icon,
		"name": draw.Name, "bar": draw.Bar, "fall": draw.Fall, "trend": draw.Trend, "capture": draw.Capture, "series": draw.Series, "moment": look.Moment, "span": look.Span,
		"prose": domains.Mark, "join": strings.Join, "ranks": ranks,
		"link": func(_, anchor string) string { return "#" + anchor }, // the app has a page for each section
		"add":  func(a, b int) int { return a + b },
		"sub":  func(a, b int) int { return a - b },
	}).ParseFS(pageFiles, "page/*.html"))
}

// HTML writes the report of an analysis. The same analysis always gives the same bytes.
func HTML(w io.Writer, a *workspace.Analysis) error {
	p, err := newPage(a)
	if err != nil {
		return err
	}
	return write(w, pageTemplate(p.domains), p)
}

// IncidentsHTML writes the incidents in a recording, with their plots.
func IncidentsHTML(w io.Writer, d *workspace.Detection) error {
	return write(w, pageTemplate(nil).Lookup("incidents"), d)
}

func write(w io.Writer, t *template.Template, data any) error {
	var out strings.Builder
	if err := t.Execute(&out, data); err != nil {
		return err
	}
	_, err := io.WriteString(w, look.Plain(out.String()))
	return err
}
