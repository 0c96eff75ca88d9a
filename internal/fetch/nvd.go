package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"
)

// NVD's published limits. It allows 5 requests in 30 seconds, or 50 with a key, and asks for a pause between them.
const (
	apiKeyHeader  = "apiKey"
	pageSize      = 2000
	pause         = 6500 * time.Millisecond
	pauseWithKey  = time.Second
	longestWindow = 120 * 24 * time.Hour
	shortestGap   = 2 * time.Hour // between updates

	// overlap allows for records that become visible a little after the time that they bear.
	overlap = 15 * time.Minute
	nvdTime = "2006-01-02T15:04:05.000"
)

// progress is how far a download of NVD has come. It is noted after every page.
type progress struct {
	URL, Cursor string    // that it started from
	Began       time.Time // by NVD's clock if that is behind ours
	From        time.Time // of the present window of changes; zero for the first download, which has no windows
	Next, Total int       // in that window
	Pages       int
	Done        bool
}

// pages downloads all of NVD, or what has changed since the time in the cursor.
func (c *Client) pages(ctx context.Context, f Feed, cursor string) (Result, error) {
	note, now := filepath.Join(c.folder(f), ".state"), c.now().UTC().Truncate(time.Second)
	var p progress
	if text, err := os.ReadFile(note); err != nil || json.Unmarshal(text, &p) != nil || p.URL != withoutUser(f.URL) || p.Cursor != cursor {
		p = progress{URL: withoutUser(f.URL), Cursor: cursor, Began: now}
		if last, err := time.Parse(time.RFC3339, cursor); err == nil && !last.After(now) {
			if now.Sub(last) < shortestGap {
				return Result{Cursor: cursor}, nil
			}
			p.From = last.Add(-overlap)
		}
		if err := errors.Join(os.RemoveAll(c.folder(f)), os.MkdirAll(c.folder(f), 0o700)); err != nil {
			return Result{}, err
		}
	}
	header, wait := http.Header{}, pause
	if c.APIKey != "" && c.Mirror == "" {
		header.Set(apiKeyHeader, c.APIKey)
		wait = pauseWithKey
	}
	for !p.Done {
		if p.Pages > 0 {
			if err := c.sleep(ctx, wait); err != nil {
				return Result{}, err
			}
		}
		err := c.retry(ctx, func() error {
			return c.request(ctx, f.URL+"?"+p.query(), header, func(_ *http.Response, body io.Reader) error { return c.page(f, &p, body) })
		})
		if err != nil {
			return Result{}, err
		}
		text, err := json.Marshal(p)
		if err = errors.Join(err, os.WriteFile(note+".new", text, 0o600), os.Rename(note+".new", note)); err != nil {
			return Result{}, err
		}
	}
	return Result{c.folder(f), p.Began.Format(time.RFC3339)}, nil
}

// withoutUser keeps a mirror's password off the disk.
func withoutUser(address string) string {
	if u, err := url.Parse(address); err == nil {
		return u.Redacted()
	}
	return ""
}

func (p *progress) windowEnd() time.Time {
	if end := p.From.Add(longestWindow); !p.From.IsZero() && end.Before(p.Began) {
		return end
	}
	return p.Began
}

func (p *progress) query() string {
	q := url.Values{"startIndex": {strconv.Itoa(p.Next)}, "resultsPerPage": {strconv.Itoa(pageSize)}}
	if !p.From.IsZero() {
		q.Set("lastModStartDate", p.From.Format(nvdTime)+"Z")
		q.Set("lastModEndDate", p.windowEnd().Format(nvdTime)+"Z")
	}
	return q.Encode()
}

// page saves one page and moves on to the next.
func (c *Client) page(f Feed, p *progress, body io.Reader) error {
	text, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	var page struct {
		Start     int        `json:"startIndex"`
		Total     *int       `json:"totalResults"`
		Timestamp string     `json:"timestamp"`
		Records   []struct{} `json:"vulnerabilities"`
	}
	err = json.Unmarshal(text, &page, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err != nil || page.Total == nil || page.Start != p.Next || len(page.Records) == 0 && p.Next < *page.Total {
		return passing{error: fmt.Errorf("the answer is not the page of NVD from record %d", p.Next)}
	}
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
	_, err = w.Write(text)
	if err = errors.Join(err, w.Close(), os.WriteFile(filepath.Join(c.folder(f), fmt.Sprintf("page-%05d.json.gz", p.Pages)), packed.Bytes(), 0o600)); err != nil {
		return err
	}
	if theirs, err := time.Parse("2006-01-02T15:04:05", page.Timestamp); err == nil && p.Pages == 0 && theirs.Before(p.Began) && theirs.After(p.From) {
		p.Began = theirs.Truncate(time.Second)
	}
	// A record that changes meanwhile leaves the window, and all after it move up: some may have slipped past.
	if left := p.Total - *page.Total; left > 0 {
		p.Next = max(0, p.Next-left)
	} else {
		p.Next += len(page.Records)
	}
	p.Total, p.Pages = *page.Total, p.Pages+1
	c.Progress(int64(p.Next), int64(p.Total))
	if p.Next >= p.Total {
		p.From, p.Next, p.Total = p.windowEnd(), 0, 0
		p.Done = p.From.Equal(p.Began)
	}
	return nil
}
