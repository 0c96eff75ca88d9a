package guard

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"
	"time"

	"glacis/internal/workspace"
)

// grant lets whoever shows a session's id or a link's code act as the holder of a token, for a time.
type grant struct {
	token workspace.Digest
	until time.Time
}

func (g *Guard) grant(in table[workspace.Digest, grant], token workspace.Digest, life time.Duration) string {
	secret := rand.Text()
	g.mu.Lock()
	defer g.mu.Unlock()
	in.Add(workspace.DigestOf(secret), grant{token, time.Now().Add(life)})
	return secret
}

// cookie has the port in its name, since a browser shares cookies between the servers of one host. It is Lax so that
// the link in a notification opens its page; isForeign refuses all else that comes from another origin.
func (g *Guard) cookie(r *http.Request) *http.Cookie {
	c := &http.Cookie{Name: "glacis" + (&url.URL{Host: r.Host}).Port(), Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if c.Secure = r.TLS != nil || g.isProxy(addressOf(r.RemoteAddr)); c.Secure {
		c.Name = "__Host-" + c.Name
	}
	return c
}

func (g *Guard) session(r *http.Request) (token workspace.Digest, found bool) {
	c, err := r.Cookie(g.cookie(r).Name)
	if err != nil {
		return token, false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	s, found := g.sessions.Get(workspace.DigestOf(c.Value))
	return s.token, found && time.Now().Before(s.until)
}

func (g *Guard) begin(w http.ResponseWriter, r *http.Request, token workspace.Digest) {
	c := g.cookie(r)
	c.Value = g.grant(g.sessions, token, g.config.Limits.Session)
	http.SetCookie(w, c)
}

// NewCode returns the code for a link that signs the owner in. It works once, so what a browser's history keeps of it
// is of no use.
func (g *Guard) NewCode() string { return g.grant(g.links, g.owner, g.config.Limits.Link) }

// Redeem begins a session for a link's code.
func (g *Guard) Redeem(w http.ResponseWriter, r *http.Request, code string) error {
	digest := workspace.DigestOf(code)
	g.mu.Lock()
	link, found := g.links.Get(digest)
	g.links.Remove(digest)
	g.mu.Unlock()
	if !found || !time.Now().Before(link.until) {
		return g.stranger(r, "this link has been used or has expired; sign in with a token")
	}
	g.begin(w, r, link.token)
	return nil
}

// SignIn begins a session for a token's secret.
func (g *Guard) SignIn(w http.ResponseWriter, r *http.Request, secret string) error {
	token := workspace.DigestOf(strings.TrimSpace(secret))
	switch _, role, err := g.holder(r.Context(), token); {
	case err != nil:
		return err
	case role == "":
		return g.stranger(r, "that token is not valid; it may have been revoked")
	case role == workspace.RoleIngest:
		return Errorf(http.StatusForbidden, "that token may only send alerts")
	}
	g.begin(w, r, token)
	return nil
}

// SignOut ends the request's session, if it has one.
func (g *Guard) SignOut(w http.ResponseWriter, r *http.Request) {
	c := g.cookie(r)
	if given, err := r.Cookie(c.Name); err == nil {
		g.mu.Lock()
		g.sessions.Remove(workspace.DigestOf(given.Value))
		g.mu.Unlock()
	}
	c.MaxAge = -1
	http.SetCookie(w, c)
}
