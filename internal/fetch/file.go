package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// file downloads a feed that is one file. Its cursor is the server's name for that file's state: an ETag or a date.
func (c *Client) file(ctx context.Context, f Feed, cursor string) (result Result, err error) {
	path, note := filepath.Join(c.folder(f), f.File), filepath.Join(c.folder(f), ".state")
	err = c.retry(ctx, func() error {
		// Ranges count the bytes as sent, so they must not be compressed on the way.
		header, have := http.Header{"Accept-Encoding": {"identity"}}, int64(0)
		if strings.HasSuffix(cursor, `"`) {
			header.Set("If-None-Match", cursor)
		} else if cursor != "" {
			header.Set("If-Modified-Since", cursor)
		}
		state, _ := os.ReadFile(note)
		if info, err := os.Stat(path); err == nil && info.Size() > 0 && len(state) > 0 && !strings.HasPrefix(string(state), "W/") {
			have = info.Size()
			header.Set("Range", fmt.Sprintf("bytes=%d-", have))
			header.Set("If-Range", string(state))
		}
		return c.request(ctx, f.URL, header, func(r *http.Response, body io.Reader) error {
			switch {
			case r.StatusCode == http.StatusNotModified:
				result = Result{Cursor: cursor}
				return nil
			case r.StatusCode == http.StatusOK:
				have, state = 0, []byte(cmp.Or(r.Header.Get("ETag"), r.Header.Get("Last-Modified")))
			case r.StatusCode != http.StatusPartialContent || !strings.HasPrefix(r.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", have)):
				return passing{error: errors.Join(answered(r), os.RemoveAll(path))}
			}
			result = Result{path, string(state)}
			// The old bytes go before the new state is noted, so that the two never belong to different files.
			out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
			if err != nil {
				return err
			}
			if err = out.Truncate(have); err == nil {
				err = os.WriteFile(note, state, 0o600)
			}
			if err == nil {
				_, err = io.Copy(io.MultiWriter(out, &counter{c, have, have + r.ContentLength}), body)
			}
			return cmp.Or(err, out.Close())
		})
	})
	return result, err
}

type counter struct {
	*Client
	done, total int64
}

func (c *counter) Write(p []byte) (int, error) {
	if c.done += int64(len(p)); c.done > c.total {
		c.total = 0
	}
	c.Progress(c.done, c.total)
	return len(p), nil
}
