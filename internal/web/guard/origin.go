package guard

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// checkRoute refuses a request that came by a way which the user has not allowed.
func (g *Guard) checkRoute(r *http.Request) error {
	switch peer := addressOf(r.RemoteAddr); {
	case len(g.config.Proxies) > 0 && !g.isProxy(peer) && !peer.IsLoopback():
		return Errorf(http.StatusForbidden, "this server is reached only through its proxy")
	case !g.knowsHost(r):
		return Errorf(http.StatusForbidden, "this server does not go by the name in the Host header; start it with --host NAME to add one")
	case g.isForeign(r):
		return Errorf(http.StatusForbidden, "a page of another origin may not call this server")
	}
	return nil
}

// addressOf returns the address in "host:port" or a bare host, or the invalid address if that is a name.
func addressOf(host string) netip.Addr {
	address, _ := netip.ParseAddr(hostname(host))
	if address.IsValid() {
		return address.Unmap().WithZone("")
	}
	address, _ = netip.ParseAddr(host) // IPv6 without brackets
	return address.Unmap()
}

func hostname(host string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), ".")
}

func (g *Guard) isProxy(address netip.Addr) bool {
	return slices.ContainsFunc(g.config.Proxies, func(p netip.Prefix) bool { return p.Contains(address) })
}

// knowsHost defeats DNS rebinding, by which a stranger's name comes to mean this machine. The port plays no part, so
// that a tunnel may use another.
func (g *Guard) knowsHost(r *http.Request) bool {
	name, address := hostname(r.Host), addressOf(r.Host)
	local, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	return name == "localhost" || address.IsLoopback() || local != nil && address == addressOf(local.String()) ||
		slices.ContainsFunc(g.config.Hosts, func(h string) bool { return hostname(h) == name }) ||
		g.config.Certificate != nil && g.config.Certificate.VerifyHostname(name) == nil
}

// isForeign reports whether a browser makes the request for a page of another origin, which another port of the same
// host is too. Such a page may link here, and no more. Unlike http.CrossOriginProtection this covers reading as well.
func (g *Guard) isForeign(r *http.Request) bool {
	switch r.Header.Get("Sec-Fetch-Site") {
	case "same-origin": // only the browser can say so, and it holds even if a proxy has rewritten the Host
		return false
	case "cross-site", "same-site":
		return r.Method != http.MethodGet || r.Header.Get("Sec-Fetch-Dest") != "document"
	}
	origin := r.Header.Get("Origin")
	_, host, _ := strings.Cut(origin, "://")
	return origin != "" && !strings.EqualFold(host, r.Host)
}

// clientOf returns where a request began: the last address that one of the proxies has vouched for.
func (g *Guard) clientOf(r *http.Request) netip.Addr {
	client := addressOf(r.RemoteAddr)
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		address := addressOf(strings.TrimSpace(hop))
		if !g.isProxy(client) || !address.IsValid() {
			break
		}
		client = address
	}
	return client
}
