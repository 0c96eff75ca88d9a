package workspace

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"glacis/internal/alert"
	"glacis/internal/bus"
	"glacis/internal/format/tap"
)

// NATS says how to reach the other sites.
type NATS = bus.Config

// Consume takes the alerts that the sites publish, until the context ends.
func (d *Desk) Consume(ctx context.Context, b *bus.Bus, report func(error)) {
	b.Take(ctx, func(site string, events io.Reader) error {
		r, err := d.Ingest(ctx, site, events)
		if err != nil && (IsFault(err) || ctx.Err() != nil) {
			return err
		} else if err != nil { // it would be no better a second time
			report(fmt.Errorf("site %q: %w", site, err))
		} else if len(r.Problems) > 0 {
			report(fmt.Errorf("site %q: %s", site, strings.Join(r.Problems, "; ")))
		}
		return nil
	}, report)
}

// Sensing is what a sensor has done.
type Sensing struct {
	Published int      `json:"published"`
	Warnings  []string `json:"warnings"`
}

// Sense publishes the attacks in recordings or, with forward, the recordings themselves for workers to judge. All goes
// through a spool in the workspace. It is an error if some is still there at the end; the next run sends it.
func Sense(ctx context.Context, o Options, c NATS, files []string, q DetectQuestion, forward bool, report func(error)) (*Sensing, error) {
	spool, err := bus.NewSpool(filepath.Join(o.Dir, "spool"), alert.SiteKey(o.Site))
	if err != nil {
		return nil, err
	}
	b, err := bus.Connect(c)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	var beat func() []byte
	if slices.Contains(files, tap.Stdin) { // only a sensor that stays is missed
		beat = func() []byte { return fmt.Appendf(nil, `{"heartbeat": %d, "sensor": "detect"}`, time.Now().Unix()) }
	}
	sending, stop := context.WithCancel(ctx)
	var sender sync.WaitGroup
	sender.Go(func() { spool.KeepSending(sending, b, beat, report) })
	s := &Sensing{Warnings: []string{}}
	if forward {
		err = s.forward(spool, files)
	} else {
		var found *Detection
		if found, err = Detect(ctx, o, files, q, func(a Detected) error {
			s.Published++
			return spool.Put(bus.Alerts, bytes.NewReader(line(a)))
		}); found != nil {
			s.Warnings = found.Warnings
		}
	}
	stop()
	sender.Wait()
	if left, unsent := spool.Send(context.WithoutCancel(ctx), b); unsent != nil {
		err = errors.Join(err, fmt.Errorf("%d messages wait in the spool for the next run: %w", left, unsent))
	}
	return s, err
}

func line(a Detected) []byte {
	text, _ := json.Marshal(a) // its numbers are finite
	return text
}

func (s *Sensing) forward(spool *bus.Spool, paths []string) error {
	recording, err := tap.Options{}.Open(paths)
	if err != nil {
		return err
	} else if recording.Once() {
		return errors.New(`only files can be forwarded; have "tcpdump -G" start a new one every few minutes`)
	} else if len(recording.Named) > 0 {
		return fmt.Errorf("%s: %w", recording.Named[0], tap.ErrFormat)
	}
	for _, path := range recording.Files() {
		file, err := os.Open(path)
		if err != nil {
			return err
		} else if err := errors.Join(spool.Put(bus.Recordings, file), file.Close()); err != nil {
			return err
		}
		s.Published++
	}
	return nil
}

// Work judges the recordings that sensors forward, each by its site's model in this workspace, until the context ends.
func Work(ctx context.Context, o Options, c NATS, q DetectQuestion, report func(error)) error {
	b, err := bus.Connect(c)
	if err != nil {
		return err
	}
	defer b.Close()
	dir, err := os.MkdirTemp("", "glacis-worker-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "recording")
	b.Work(ctx, path, func(site, name string) error {
		o.Site = site
		// One that cannot be judged stays in the queue: the site's model may be still to come.
		if _, err := Detect(ctx, o, []string{path}, q, func(a Detected) error { return b.Publish(ctx, bus.Alerts, site, line(a)) }); err != nil {
			return fmt.Errorf("site %q, %s: %w", site, name, err)
		}
		return nil
	}, report)
	return nil
}
