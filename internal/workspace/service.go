package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"glacis/internal/bus"
	"glacis/internal/notify"
)

// Service says what a server does beside answering requests.
type Service struct {
	Follow          []string // logs, each as FILE or SITE=FILE
	Webhook, Syslog string
	PerMinute       int // messages to each of those, at most
	Retention       time.Duration
	NATS            NATS
	URL             string // of the app, for links
}

// Run starts the loop from alert to response, and returns a function that waits for it to end with the context.
func (d *Desk) Run(ctx context.Context, s Service, report func(error)) (wait func(), err error) {
	from := func(what string) func(error) { return func(err error) { report(fmt.Errorf("%s: %w", what, err)) } }
	jobs := []func(){func() { d.Respond(ctx, from("responding")) }, func() { d.Keep(ctx, cmp.Or(s.Retention, UsualRetention), from("housekeeping")) }}
	for _, log := range s.Follow {
		site, path, sited := strings.Cut(log, "=")
		if _, err := os.Stat(log); !sited || err == nil {
			site, path = "", log
		}
		jobs = append(jobs, func() { d.Follow(ctx, site, path, from("following a log")) })
	}
	for i, address := range []string{s.Webhook, s.Syslog} {
		if address == "" {
			continue
		}
		channel, err := []func(string) (notify.Channel, error){notify.Webhook, notify.Syslog}[i](address)
		if err != nil {
			return nil, err
		}
		pace := rate.NewLimiter(rate.Limit(s.PerMinute)/60, max(s.PerMinute/6, 1))
		send := func(ctx context.Context, c *Case) error { return channel.Send(ctx, c.message(s.URL)) }
		jobs = append(jobs, func() { d.Tell(ctx, channel.Name, pace.Wait, send, from(channel.Name)) })
	}
	if s.NATS.URL != "" {
		b, err := bus.Connect(s.NATS)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, func() {
			defer b.Close()
			d.Consume(ctx, b, from("NATS"))
		})
	}
	var running sync.WaitGroup
	for _, job := range jobs {
		running.Go(job)
	}
	return running.Wait, nil
}

func (c *Case) message(app string) notify.Message {
	r, text := c.Response, fmt.Sprintf("Incident %d (%s): %s.", c.ID, c.Severity, c.Title)
	if len(r.At) > 0 {
		text += fmt.Sprintf(" At: %s. Targets within reach: %d.", r.At[len(r.At)-1].Name, r.Reached)
	}
	if len(r.Next) > 0 {
		text += fmt.Sprintf(" Predicted next: %s %s.", r.Next[0].ID, r.Next[0].Name)
	}
	if len(r.Containment) > 0 {
		text += " First fix: " + r.Containment[0].Action + "."
	}
	c.Latest, c.Plotted = first(c.Latest, 3), []Alert{}
	return notify.Message{Key: fmt.Sprintf("%d-%d-%d", c.First.Unix(), c.ID, r.Version), Severity: 6 - c.Severity.Rank(),
		Text: fmt.Sprintf("%s %s/incidents/%d", text, app, c.ID), Body: c}
}
