// Package notify sends a message to a webhook or to syslog. Trying again is left to the caller, who knows what is still
// worth sending.
package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

const patience = 10 * time.Second

// Message is one piece of news.
type Message struct {
	Key      string // the same whenever the same news is sent again
	Severity int    // as syslog counts: 2 is critical, 6 informational
	Text     string
	Body     any // for a webhook
}

// Channel is somewhere to send messages.
type Channel struct {
	// Name holds no secret, as the path of a webhook is.
	Name string
	Send func(context.Context, Message) error
}

// Webhook posts JSON. Since that says how to break in, it goes in the clear only within this machine, and is not redirected.
func Webhook(address string) (Channel, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return Channel{}, errors.New("give the webhook as an https:// URL")
	}
	if ip, _ := netip.ParseAddr(u.Hostname()); u.Scheme == "http" && !ip.IsLoopback() && u.Hostname() != "localhost" {
		return Channel{}, errors.New("a webhook on another machine needs https")
	}
	client := &http.Client{Timeout: patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return Channel{"webhook " + u.Host, func(ctx context.Context, m Message) error {
		// Chat services show the field "text", and take these three characters for markup.
		body, err := json.Marshal(map[string]any{"text": strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(m.Text), "incident": m.Body})
		if err != nil {
			return err
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Idempotency-Key", m.Key)
		answer, err := client.Do(request)
		if err != nil {
			return errors.Unwrap(err) // without the URL
		}
		if answer.Body.Close(); answer.StatusCode/100 != 2 {
			return fmt.Errorf("it answered with status %d", answer.StatusCode)
		}
		return nil
	}}, nil
}

// Syslog writes a message's text as RFC 5424 has it, to udp://, tcp:// or tls://HOST[:PORT].
func Syslog(address string) (Channel, error) {
	const local0 = 16
	u, err := url.Parse(address)
	ports := map[string]string{"udp": "514", "tcp": "514", "tls": "6514"}
	if err != nil || u.Host == "" || ports[u.Scheme] == "" {
		return Channel{}, errors.New("give syslog as udp://, tcp:// or tls://HOST[:PORT]")
	}
	network, dial, to := u.Scheme, (&net.Dialer{}).DialContext, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), ports[u.Scheme]))
	if network == "tls" {
		network, dial = "tcp", (&tls.Dialer{}).DialContext
	}
	host, _ := os.Hostname()
	return Channel{"syslog " + to, func(ctx context.Context, m Message) error {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		link, err := dial(ctx, network, to)
		if err != nil {
			return err
		}
		line := fmt.Sprintf("<%d>1 %s %s glacis - incident - %s", 8*local0+m.Severity, time.Now().UTC().Format(time.RFC3339), cmp.Or(host, "-"),
			strings.Join(strings.Fields(m.Text), " "))
		if network == "tcp" {
			line = strconv.Itoa(len(line)) + " " + line
		}
		_, err = link.Write([]byte(line))
		return errors.Join(err, link.Close())
	}}, nil
}
