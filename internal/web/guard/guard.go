// Package guard stands between the network and the handlers, since a workspace is a map of how to break in.
//
// Every request passes Admit, which sets the headers that confine a browser, checks the peer, the Host and the Origin,
// learns who is calling and holds each caller to a rate. Every route is then wrapped by Require, which checks the
// caller's role and bounds the body, the time and how many such requests are worked on at once. A handler thus never
// sees a request that it should not answer, and has only to call Who and Status.
package guard

import (
	"context"
	"crypto/x509"
	"net/http"
	"net/netip"
	"sync"

	"golang.org/x/time/rate"

	"glacis/internal/workspace"
)

// Config says whom a server lets in.
type Config struct {
	Token string // the owner's, who is an admin
	// Hosts are the names that the server may be called by, beside localhost, its own address and its Certificate's.
	Hosts       []string
	Certificate *x509.Certificate
	// Proxies end TLS in front of the server. If there are any, no other machine may connect.
	Proxies []netip.Prefix
	// UserHeader is where the proxies name a user whom they have signed in. Those who are not Admins only read.
	UserHeader string
	Admins     []string
	Limits     Limits
}

// Guard holds what the checks remember: sessions, rates, and the work under way.
type Guard struct {
	config    Config
	workspace workspace.Options
	owner     workspace.Digest
	slots     [laneCount]chan struct{}

	mu       sync.Mutex
	sessions table[workspace.Digest, grant]
	links    table[workspace.Digest, grant]
	rates    table[string, *rate.Limiter]
}

// New returns a guard for a workspace, which holds the named tokens.
func New(c Config, o workspace.Options) *Guard {
	g := &Guard{config: c, workspace: o, owner: workspace.DigestOf(c.Token),
		sessions: newTable[workspace.Digest, grant](), links: newTable[workspace.Digest, grant](), rates: newTable[string, *rate.Limiter]()}
	for lane := range g.slots {
		g.slots[lane] = make(chan struct{}, c.Limits.Lanes[lane].AtOnce)
	}
	return g
}

// contentPolicy lets a page use what this server serves and nothing else, not even a script or style in its own text.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Admit makes the checks that hold for every request, and notes the caller for Who.
func (g *Guard) Admit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("X-Frame-Options", "DENY")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		if r.TLS != nil {
			h.Set("Strict-Transport-Security", "max-age=31536000")
		}
		if refusal := g.checkRoute(r); refusal != nil {
			Refuse(w, refusal)
			return
		}
		caller, err := g.identify(r)
		if err != nil {
			Refuse(w, err)
			return
		}
		if caller.Role != "" && !g.allow("caller "+caller.Name, g.config.Limits.Requests) {
			Refuse(w, tooOften(g.config.Limits.Requests, "requests a second from one caller; send alerts in batches"))
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller)))
	})
}
