// Package bus joins many sites through NATS JetStream. Sensors publish alerts, or recordings for workers to judge, and the
// server takes the alerts. A message is acknowledged only once its work is safe, and so may come twice; alerts have ids
// that make that harmless.
package bus

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Queue is a kind of message. Its subjects are glacis.QUEUE.SITE, so that NATS can hold a sensor to its own site.
type Queue string

// The queues.
const (
	Alerts     Queue = "alerts"
	Recordings Queue = "recordings" // each message names an object
)

const (
	bucket   = "GLACIS_FILES"
	patience = 5 * time.Second
	// ackWait is how long after a consumer's death its message goes to another.
	ackWait = 6 * time.Second
)

// Config says how to reach NATS.
type Config struct{ URL, Credentials, CA, Cert, Key string }

// Bus is a connection that mends itself.
type Bus struct {
	link  *nats.Conn
	js    jetstream.JetStream
	files atomic.Pointer[jetstream.ObjectStore]
}

// Connect returns at once, even if NATS cannot be reached yet.
func Connect(c Config) (*Bus, error) {
	// Without a buffer a publication fails while the link is down, and stays in the spool.
	options := []nats.Option{nats.Name("glacis"), nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.ReconnectWait(time.Second), nats.ReconnectBufSize(-1),
		nats.IgnoreAuthErrorAbort(), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})}
	if c.Credentials != "" {
		options = append(options, nats.UserCredentials(c.Credentials))
	}
	if c.CA != "" {
		options = append(options, nats.RootCAs(c.CA))
	}
	if c.Cert != "" {
		options = append(options, nats.ClientCert(c.Cert, c.Key))
	}
	link, err := nats.Connect(c.URL, options...)
	if bad, is := errors.AsType[*url.Error](err); is { // which would show the password
		err = bad.Err
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use NATS: %w", err)
	}
	js, err := jetstream.New(link, jetstream.WithDefaultTimeout(patience))
	return &Bus{link: link, js: js}, err
}

// Close ends the connection.
func (b *Bus) Close() { b.link.Close() }

func (q Queue) stream() string { return "GLACIS_" + strings.ToUpper(string(q)) }

func (q Queue) subject(site string) string {
	return "glacis." + string(q) + "." + cmp.Or(strings.ReplaceAll(url.QueryEscape(site), ".", "%2E"), "%")
}

func siteOf(subject string) string {
	site, _ := url.QueryUnescape(subject[strings.LastIndexByte(subject, '.')+1:]) // "%" is no site
	return site
}

func (b *Bus) connected() error {
	if b.link.IsConnected() {
		return nil
	}
	return fmt.Errorf("NATS cannot be reached: %w", cmp.Or(b.link.LastError(), nats.ErrNoServers))
}

// Publish returns once JetStream has stored a message.
func (b *Bus) Publish(ctx context.Context, q Queue, site string, data []byte) error {
	if err := b.connected(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := b.js.Publish(ctx, q.subject(site), data, jetstream.WithMsgID(fmt.Sprintf("%x", sha256.Sum256(append([]byte(site), data...)))))
	if errors.Is(err, jetstream.ErrNoStreamResponse) {
		return fmt.Errorf(`NATS has no stream %s at the moment; "glacis serve --nats" makes it`, q.stream())
	}
	return err
}

func (b *Bus) store(ctx context.Context) (jetstream.ObjectStore, error) {
	if known := b.files.Load(); known != nil {
		return *known, nil
	} else if err := b.connected(); err != nil {
		return nil, err
	}
	files, err := b.js.ObjectStore(ctx, bucket)
	if err == nil {
		b.files.Store(&files)
	}
	return files, err
}

// Offer stores a recording under a name, and asks for a worker.
func (b *Bus) Offer(ctx context.Context, site, name string, recording *os.File) error {
	about, err := recording.Stat()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeFor(about.Size()))
	defer cancel()
	files, err := b.store(ctx)
	if err == nil {
		_, err = files.Put(ctx, jetstream.ObjectMeta{Name: name}, recording)
	}
	if err != nil {
		return err
	}
	return b.Publish(ctx, Recordings, site, []byte(name))
}

// Work gives recordings to a function until the context ends, each in a file at path. All workers share one queue.
func (b *Bus) Work(ctx context.Context, path string, judge func(site, name string) error, report func(error)) {
	b.consume(ctx, Recordings, 1, report, func(m jetstream.Msg) error {
		files, err := b.store(ctx)
		if err != nil {
			return err
		}
		name := string(m.Data())
		about, err := files.GetInfo(ctx, name, jetstream.GetObjectInfoShowDeleted())
		if err != nil || about.Deleted { // by a worker who then died before saying so
			return err
		}
		fetching, cancel := context.WithTimeout(ctx, timeFor(int64(about.Size)))
		defer cancel()
		if err = files.GetFile(fetching, name, path); err != nil {
			return err
		} else if err := judge(siteOf(m.Subject()), name); err != nil {
			return err
		}
		return files.Delete(ctx, name)
	})
}

// timeFor is how long a recording may take to travel: a transfer whose node has died would wait for ever.
func timeFor(size int64) time.Duration {
	const slowest = 128 << 10 // bytes a second
	return patience + time.Duration(size/slowest)*time.Second
}

// Take gives the sites' alerts to a function until the context ends. Those that it fails on come again.
func (b *Bus) Take(ctx context.Context, take func(site string, events io.Reader) error, report func(error)) {
	b.consume(ctx, Alerts, 64, report, func(m jetstream.Msg) error { return take(siteOf(m.Subject()), bytes.NewReader(m.Data())) })
}

// prepare makes what is missing, with three replicas on a cluster, and leaves alone what an operator has made.
func (b *Bus) prepare(ctx context.Context, q Queue) (jetstream.Consumer, error) {
	if err := b.connected(); err != nil {
		return nil, err
	}
	replicas := 1
	if b.link.ConnectedClusterName() != "" {
		replicas = 3
	}
	_, err := b.store(ctx)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		_, err = b.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: bucket, Replicas: replicas})
	}
	for _, each := range []Queue{Alerts, Recordings} {
		if err != nil {
			return nil, err
		} else if _, err = b.js.Stream(ctx, each.stream()); errors.Is(err, jetstream.ErrStreamNotFound) {
			_, err = b.js.CreateStream(ctx, jetstream.StreamConfig{Name: each.stream(), Subjects: []string{"glacis." + string(each) + ".*"},
				Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew, Replicas: replicas})
		}
	}
	if err != nil {
		return nil, err
	}
	return b.js.CreateOrUpdateConsumer(ctx, q.stream(), jetstream.ConsumerConfig{Durable: "glacis", AckPolicy: jetstream.AckExplicitPolicy, AckWait: ackWait})
}

func (b *Bus) consume(ctx context.Context, q Queue, atOnce int, report func(error), handle func(jetstream.Msg) error) {
	var consumer jetstream.Consumer
	persist(ctx, report, func() (err error) {
		if consumer == nil {
			if consumer, err = b.prepare(ctx, q); err != nil {
				return err
			}
		}
		batch, err := consumer.Fetch(atOnce, jetstream.FetchMaxWait(time.Second))
		if err != nil {
			consumer = nil
			return err
		}
		for m := range batch.Messages() {
			if failed := holding(m, handle); failed != nil {
				err = errors.Join(failed, m.NakWithDelay(ackWait))
			} else {
				err = cmp.Or(err, m.Ack())
			}
		}
		if batch.Error() != nil {
			consumer = nil
		}
		return cmp.Or(err, batch.Error())
	})
}

// holding keeps a message from going to another consumer while it is handled.
func holding(m jetstream.Msg, handle func(jetstream.Msg) error) error {
	done := make(chan error, 1)
	go func() { done <- handle(m) }()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(ackWait / 3):
			_ = m.InProgress() // at worst the work is done twice
		}
	}
}

// persist repeats some work until the context ends, with a pause after a failure. The same failure is reported once.
func persist(ctx context.Context, report func(error), work func() error) {
	for last := ""; ctx.Err() == nil; {
		err := work()
		if err == nil || ctx.Err() != nil {
			last = ""
			continue
		} else if err.Error() != last {
			last = err.Error()
			report(err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}
