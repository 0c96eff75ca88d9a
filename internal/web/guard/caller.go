package guard

import (
	"context"
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"

	"glacis/internal/workspace"
)

// Caller is who made a request. One who has shown no valid token has an address, but no name or role.
type Caller struct {
	workspace.Actor
	Role workspace.Role
}

// May reports whether the caller has a role. An admin has all.
func (c Caller) May(role workspace.Role) bool { return c.Role == role || c.Role == workspace.RoleAdmin }

type callerKey struct{}

// Who returns the caller of a request that has passed Admit.
func Who(ctx context.Context) Caller {
	c, _ := ctx.Value(callerKey{}).(Caller)
	return c
}

// Still reports whether the caller of a long request would be let in again.
func (g *Guard) Still(r *http.Request) bool {
	c, err := g.identify(r)
	return err == nil && c == Who(r.Context())
}

// identify goes by a token, else by the proxy's word, else by a session. A token in the URL is never read.
func (g *Guard) identify(r *http.Request) (c Caller, err error) {
	c.Address = g.clientOf(r).String()
	secret := secretIn(r)
	if secret != "" {
		if c.Name, c.Role, err = g.holder(r.Context(), workspace.DigestOf(secret)); err != nil || c.Role != "" {
			return c, err
		}
	}
	// A proxy may pass on a token of its own beside the user.
	if users := r.Header.Values(g.config.UserHeader); len(users) == 1 && users[0] != "" && g.isProxy(addressOf(r.RemoteAddr)) {
		c.Name, c.Role = users[0], workspace.RoleRead
		if slices.ContainsFunc(g.config.Admins, func(admin string) bool { return strings.ToLower(admin) == strings.ToLower(c.Name) }) { //nolint:staticcheck // EqualFold takes ſ for s
			c.Role = workspace.RoleAdmin
		}
	} else if token, found := g.session(r); found && secret == "" {
		c.Name, c.Role, err = g.holder(r.Context(), token)
	}
	return c, err
}

// secretIn returns the bearer token, or the password for a sensor whose webhook can only be given a URL.
func secretIn(r *http.Request) string {
	if _, password, found := r.BasicAuth(); found {
		return password
	}
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(secret)
	}
	return ""
}

// holder asks the workspace each time, so that a revoked token is refused at once.
func (g *Guard) holder(ctx context.Context, token workspace.Digest) (string, workspace.Role, error) {
	if subtle.ConstantTimeCompare(token[:], g.owner[:]) == 1 {
		return workspace.Owner, workspace.RoleAdmin, nil
	}
	t, err := workspace.TokenWith(ctx, g.workspace, token)
	if err != nil { // the caller is a stranger so far, and is not told where the workspace is
		return "", "", Errorf(http.StatusServiceUnavailable, "the workspace's tokens cannot be read")
	} else if t == nil {
		return "", "", nil
	}
	return t.Name, t.Role, nil
}
