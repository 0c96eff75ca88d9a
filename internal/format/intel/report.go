package intel

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"glacis/internal/format"
	"glacis/internal/knowledge"
	"glacis/internal/twin"
)

const (
	maxReport   = 16 << 20
	titleLength = 120
)

// ReportReader reads a threat report in plain text for the ids that it names. Its test is loose, so it is asked last.
type ReportReader struct{}

// Name implements format.Reader.
func (ReportReader) Name() string { return "threat report" }

// Recognise implements format.Reader. A scanner's own text names CVEs too, but taking it for a report would hide that
// its hosts were not read.
func (ReportReader) Recognise(name string, head []byte) bool {
	head = bytes.TrimSpace(head)
	return slices.Contains([]string{".txt", ".text", ".md"}, strings.ToLower(path.Ext(name))) && len(head) > 0 &&
		head[0] != '{' && head[0] != '<' && bytes.IndexByte(head, 0) < 0 && !bytes.Contains(head, []byte("Nmap scan report for"))
}

// Read implements format.Reader.
func (ReportReader) Read(f *format.File) ([]*twin.Facts, error) {
	extension := path.Ext(f.Name)
	if !f.Named && strings.EqualFold(extension, ".md") { // more likely notes about the folder
		return nil, format.ErrOther
	}
	content, err := io.ReadAll(io.LimitReader(f, maxReport+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxReport {
		return nil, fmt.Errorf("%w: a threat report may be %d MB at most", format.ErrOther, maxReport>>20)
	}
	text := strings.ToValidUTF8(string(content), "-") // a dash of an older encoding may be part of an id
	var e knowledge.Entry
	e.ID = knowledge.ReportID(strings.TrimSuffix(f.Name, extension))
	for _, id := range knowledge.FindIDs(brokenID().ReplaceAllString(text, "$1")) {
		if kind := knowledge.KindOf(id); kind == knowledge.CVE || kind == knowledge.Technique && id[1] <= '1' {
			e.Link(knowledge.Mentions, kind, id, knowledge.NoRole)
		}
	}
	if len(e.Claims) == 0 {
		return nil, fmt.Errorf("%w, and as a threat report it names no CVE or ATT&CK technique", format.ErrOther)
	}
	title, _, _ := strings.Cut(strings.TrimLeft(text, "#= \t\r\n"), "\n")
	e.Name = fmt.Sprintf("%.*s", titleLength, tidy(title))
	r := newRelease(knowledge.Reports)
	add(r, e)
	f.Learn(r)
	return nil, nil
}

// brokenID finds a CVE id that a line's end has cut in two, as in text taken from a PDF.
var brokenID = lazyRegexp(`(?i)\b(CVE\p{Pd}(?:\d{4}\p{Pd})?)[ \t]*\r?\n\s*`)
