package guard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"glacis/internal/workspace"
)

// Rule is what a route asks of a request.
type Rule struct {
	Role workspace.Role
	Lane Lane
	// Streamed is set for an answer that is too large or too long-lived to be held back until it is whole.
	Streamed bool
}

// Require lets through the requests that meet a rule.
//
// A search cannot be interrupted. So the caller of a question that runs out of time is told so at once, but the question
// keeps its place in the lane until it ends, and work cannot pile up. A change is never abandoned in that way, since its
// caller must learn whether it was made.
func (g *Guard) Require(rule Rule, next http.Handler) http.Handler {
	limits := g.config.Limits.Lanes[rule.Lane]
	inTurn := g.inTurn(rule.Lane, next)
	late := Errorf(http.StatusServiceUnavailable, "there is no answer within the limit of %v; ask for less, or use the command line", limits.Time)
	abandoning := http.TimeoutHandler(inTurn, limits.Time, string(late.json()))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch caller := Who(r.Context()); {
		case caller.Role == "":
			Refuse(w, g.stranger(r, `send a valid token as "Authorization: Bearer TOKEN"`))
			return
		case !caller.May(rule.Role):
			Refuse(w, Errorf(http.StatusForbidden, "this needs the role %s, and %s has the role %s", rule.Role, caller.Name, caller.Role))
			return
		case r.ContentLength > limits.Body:
			Refuse(w, &http.MaxBytesError{Limit: limits.Body})
			return
		}
		link := &patient{w, r.Body, http.NewResponseController(w), g.config.Limits.Stall}
		if r.Body != http.NoBody {
			r.Body = http.MaxBytesReader(w, link, limits.Body)
		}
		// Until there is something to write, the client is not the one who stalls.
		_ = link.control.SetWriteDeadline(time.Time{})
		defer link.allowWrite()
		if r.Method == http.MethodGet && !rule.Streamed {
			abandoning.ServeHTTP(lateWriter{link}, r)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), limits.Time)
		defer cancel()
		inTurn.ServeHTTP(link, r.WithContext(ctx))
	})
}

// inTurn waits for a place in a lane. Nobody waits for a stream of events to end.
func (g *Guard) inTurn(lane Lane, next http.Handler) http.Handler {
	slots := g.slots[lane]
	busy := Errorf(http.StatusServiceUnavailable, "the server is busy with %d such requests, which is its limit; try again", cap(slots))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if lane == Events && len(slots) == cap(slots) {
			Refuse(w, busy)
			return
		}
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
			next.ServeHTTP(w, r)
		case <-r.Context().Done():
			Refuse(w, busy)
		}
	})
}

// patient is a connection to a client who may be slow, but may not stall: each read and write has its own deadline.
type patient struct {
	http.ResponseWriter
	io.ReadCloser
	control *http.ResponseController
	stall   time.Duration
}

// stride is how much a client must take within one deadline.
const stride = 64 << 10

func (p *patient) Unwrap() http.ResponseWriter { return p.ResponseWriter }

func (p *patient) allowWrite() { _ = p.control.SetWriteDeadline(time.Now().Add(p.stall)) }

func (p *patient) Read(b []byte) (int, error) {
	_ = p.control.SetReadDeadline(time.Now().Add(p.stall))
	n, err := p.ReadCloser.Read(b)
	if errors.Is(err, io.EOF) {
		_ = p.control.SetReadDeadline(time.Time{})
	} else if err != nil {
		err = fmt.Errorf("the request's body broke off: %w", err)
	}
	return n, err
}

func (p *patient) Write(b []byte) (written int, err error) {
	for part := range slices.Chunk(b, stride) {
		p.allowWrite()
		n, err := p.ResponseWriter.Write(part)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// lateWriter gives http.TimeoutHandler's refusal the headers of any other.
type lateWriter struct{ http.ResponseWriter }

func (w lateWriter) WriteHeader(status int) {
	if status == http.StatusServiceUnavailable && w.Header().Get("Content-Type") == "" {
		(&Problem{Status: status}).setHeaders(w.Header())
	}
	w.ResponseWriter.WriteHeader(status)
}
