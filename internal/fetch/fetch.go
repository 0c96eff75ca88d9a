// Package fetch downloads threat knowledge from its publishers into a folder. It is the only part of Glacis that goes
// to the internet, and it sends nothing about the estate.
//
// What has arrived stays in the folder until the caller has stored it, so a download that is cut off goes on where it
// stopped: a file from its last byte, NVD from its last page.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"glacis/internal/knowledge"
)

// Feed is where one source is published.
type Feed struct {
	Name   string // as a user names it
	Source knowledge.Source
	File   string // its name in the folder, and on a mirror
	URL    string
}

const (
	attackData = "https://raw.githubusercontent.com/mitre-attack/attack-stix-data/master/"
	ctid       = "https://raw.githubusercontent.com/center-for-threat-informed-defense/"
)

// Feeds are in the order of download: NVD takes longest, so the others need not wait for it.
var Feeds = []Feed{
	{"kev", knowledge.KEV, "known_exploited_vulnerabilities.json", "https://www.cisa.gov/sites/default/files/feeds/known_exploited_vulnerabilities.json"},
	{"epss", knowledge.EPSS, "epss_scores-current.csv.gz", "https://epss.empiricalsecurity.com/epss_scores-current.csv.gz"},
	{"cwe", knowledge.CWE, "cwec_latest.xml.zip", "https://cwe.mitre.org/data/xml/cwec_latest.xml.zip"},
	{"capec", knowledge.CAPEC, "stix-capec.json", "https://raw.githubusercontent.com/mitre/cti/master/capec/2.1/stix-capec.json"},
	{"attack", knowledge.AttackEnterprise, "enterprise-attack.json", attackData + "enterprise-attack/enterprise-attack.json"},
	{"attack", knowledge.AttackICS, "ics-attack.json", attackData + "ics-attack/ics-attack.json"},
	{"ctid", knowledge.CTIDKEV, "kev-attack-enterprise.json",
		ctid + "mappings-explorer/main/mappings/kev/attack-16.1/kev-07.28.2025/enterprise/kev-07.28.2025_attack-16.1-enterprise.json"},
	{"ctid", knowledge.CTID2021, "attack_to_cve.csv", ctid + "attack_to_cve/master/Att%26ckToCveMappings.csv"},
	{"nvd", knowledge.NVD, "nvd", "https://services.nvd.nist.gov/rest/json/cves/2.0"},
}

// Client downloads feeds, one at a time.
type Client struct {
	Dir      string
	Mirror   string                  // if set, every feed is asked of Mirror/File
	APIKey   string                  // NVD's; it is sent nowhere else
	Progress func(done, total int64) // bytes, or NVD's records; total is 0 if unknown

	// Tests stand in for these.
	now   func() time.Time
	sleep func(context.Context, time.Duration) error
	stall time.Duration
}

// Limits.
const (
	attempts     = 5
	firstBackoff = 6 * time.Second // doubles; NVD's own pause, so that retries stay within its limit too
	longestWait  = 5 * time.Minute
	stallLimit   = 3 * time.Minute // NVD may think for minutes before a page's first byte
	maxDownload  = 1 << 30
	maxRedirects = 10
)

// Result is a finished download.
type Result struct {
	// Path is a file or a folder to import, or empty if nothing is new.
	Path string
	// Cursor is to be stored with what was imported, and given to the next Get.
	Cursor string
}

// Get downloads what has changed since the cursor of an earlier result, or without one everything.
func (c *Client) Get(ctx context.Context, f Feed, cursor string) (Result, error) {
	if c.now == nil {
		c.now, c.sleep, c.stall = time.Now, sleep, stallLimit
	}
	if c.Progress == nil {
		c.Progress = func(int64, int64) {}
	}
	if c.Mirror != "" {
		f.URL = strings.TrimSuffix(c.Mirror, "/") + "/" + f.File
	}
	if err := os.MkdirAll(c.folder(f), 0o700); err != nil {
		return Result{}, err
	}
	if f.Source == knowledge.NVD {
		return c.pages(ctx, f, cursor)
	}
	return c.file(ctx, f, cursor)
}

// Discard removes what was downloaded of a feed, once it is stored or has proved unreadable.
func (c *Client) Discard(f Feed) error {
	err := os.RemoveAll(c.folder(f))
	_ = os.Remove(c.Dir) // if that was the last
	return err
}

func (c *Client) folder(f Feed) string { return filepath.Join(c.Dir, f.File) }

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// passing is a failure that another attempt may not meet.
type passing struct {
	error
	wait time.Duration // that the server asked for
}

func (p passing) Unwrap() error { return p.error }

// retry runs attempt until it succeeds or fails for good, with ever longer pauses.
func (c *Client) retry(ctx context.Context, attempt func() error) error {
	for n := 0; ; n++ {
		err := attempt()
		p, again := errors.AsType[passing](err)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if !again || n+1 == attempts || p.wait > longestWait {
			return err
		}
		if err := c.sleep(ctx, max(p.wait, firstBackoff<<n)); err != nil {
			return err
		}
	}
}

// client uses the default transport, which follows HTTPS_PROXY, HTTP_PROXY and NO_PROXY.
var client = &http.Client{CheckRedirect: func(next *http.Request, before []*http.Request) error {
	if next.URL.Host != before[0].URL.Host {
		next.Header.Del(apiKeyHeader)
	}
	if len(before) >= maxRedirects || before[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return errors.New("refused a redirect that loops or leaves HTTPS")
	}
	return nil
}}

// request makes one request and hands its answer to use. It gives up on a server that falls silent.
func (c *Client) request(ctx context.Context, address string, header http.Header, use func(*http.Response, io.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watch := time.AfterFunc(c.stall, func() { cancel(errors.New("the server fell silent")) })
	defer watch.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header = header
	header.Set("User-Agent", "glacis")
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// Without a connection there is no use in waiting minutes for each of nine feeds.
		if err = fmt.Errorf("cannot reach %s: %w", request.URL.Host, failure.Err); ctx.Err() != nil || errors.Is(err, io.EOF) {
			return passing{error: err}
		}
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch code := response.StatusCode; {
	case code < http.StatusBadRequest || code == http.StatusRequestedRangeNotSatisfiable:
		return use(response, &watched{ctx: ctx, Reader: response.Body, alive: func() { watch.Reset(c.stall) }})
	case code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || code == http.StatusForbidden && request.URL.RawQuery != "":
		// NVD, the only feed with a query, answers too many requests with 403.
		return passing{answered(response), c.retryAfter(response.Header.Get("Retry-After"))}
	}
	return answered(response)
}

func answered(r *http.Response) error {
	err := fmt.Errorf("%s answered %s", r.Request.URL.Host, r.Status)
	if message := r.Header.Get("Message"); message != "" { // NVD explains itself here
		err = fmt.Errorf("%w: %.200s", err, message)
	}
	return err
}

func (c *Client) retryAfter(value string) time.Duration {
	if at, err := http.ParseTime(value); err == nil {
		return at.Sub(c.now())
	}
	seconds, _ := strconv.ParseInt(value, 10, 32)
	return time.Duration(seconds) * time.Second
}

// watched is a body that tells of each sign of life, and that ends if it grows past any real feed.
type watched struct {
	ctx context.Context
	io.Reader
	alive func()
	size  int64
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	w.alive()
	if w.size += int64(n); w.size > maxDownload {
		return 0, fmt.Errorf("the download is larger than %d GiB", maxDownload>>30)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = passing{error: fmt.Errorf("the download was cut off: %w", cmp.Or(context.Cause(w.ctx), err))}
	}
	return n, err
}
