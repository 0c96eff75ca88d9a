package bus

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Spool is a folder of what a site has still to send, one file for each message. It outlasts a cut link and a restart.
type Spool struct {
	dir, site string
	added     chan struct{}
}

// NewSpool returns a site's spool within a folder.
func NewSpool(dir, site string) (*Spool, error) {
	s := &Spool{filepath.Join(dir, Alerts.subject(site)), site, make(chan struct{}, 1)}
	return s, os.MkdirAll(s.dir, 0o700)
}

// Put returns once a message is on the disk.
func (s *Spool) Put(q Queue, content io.Reader) error {
	file, err := os.CreateTemp(s.dir, "partial-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), filepath.Join(s.dir, fmt.Sprintf("%020d-%s.%s", time.Now().UnixNano(), rand.Text(), q)))
	}
	select {
	case s.added <- struct{}{}:
	default:
	}
	return err
}

// Send sends what the spool holds, oldest first, and says how many messages are left.
func (s *Spool) Send(ctx context.Context, b *Bus) (left int, err error) {
	files, err := os.ReadDir(s.dir)
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), "partial-") {
			if err == nil {
				err = s.send(ctx, b, file.Name())
			}
			if err != nil {
				left++
			}
		}
	}
	return left, err
}

func (s *Spool) send(ctx context.Context, b *Bus, name string) error {
	file, err := os.Open(filepath.Join(s.dir, name))
	if errors.Is(err, fs.ErrNotExist) { // another sensor of this site has sent it
		return nil
	} else if err != nil {
		return err
	}
	if strings.HasSuffix(name, string(Recordings)) {
		err = b.Offer(ctx, s.site, name, file)
	} else if data, failed := io.ReadAll(file); failed != nil {
		err = failed
	} else {
		err = b.Publish(ctx, Alerts, s.site, data)
	}
	if err = cmp.Or(err, file.Close()); err != nil {
		return err
	}
	return os.RemoveAll(file.Name())
}

// KeepSending sends until the context ends. Unless beat is nil, what it gives is published about once a minute.
func (s *Spool) KeepSending(ctx context.Context, b *Bus, beat func() []byte, report func(error)) {
	var beaten time.Time
	persist(ctx, report, func() error {
		if _, err := s.Send(ctx, b); err != nil {
			return err
		}
		if beat != nil && time.Since(beaten) > time.Minute {
			if err := b.Publish(ctx, Alerts, s.site, beat()); err != nil {
				return err
			}
			beaten = time.Now()
		}
		select {
		case <-ctx.Done():
		case <-s.added:
		case <-time.After(10 * time.Second):
		}
		return nil
	})
}
