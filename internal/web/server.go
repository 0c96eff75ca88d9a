// Package web serves a workspace: the API under /api/v1, the app's pages, and the endpoints that a monitor reads.
//
// Like the command line it does no analysis: each route puts one question to package workspace and sends the value
// that comes back. Package guard decides who may ask, and how much.
package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/net/netutil"

	"glacis/internal/web/guard"
	"glacis/internal/workspace"
)

// DefaultAddress is where a server listens unless it is told otherwise.
const DefaultAddress = "127.0.0.1:8470"

// grace is how long the requests under way may take to end when the server stops.
const grace = 10 * time.Second

// shortestToken is the length below which the owner's token is not trusted beyond this machine.
const shortestToken = 16

// Config describes a server.
type Config struct {
	guard.Config
	Address           string // DefaultAddress, if empty
	CertFile, KeyFile string
	Version           string
	Simulated         bool        // the workspace is the demo's
	Log               *log.Logger // for faults of the server's own; the standard logger, if nil
}

// Server is a bound socket, with the rules for those who connect.
type Server struct {
	config   Config
	listener net.Listener
	tls      *tls.Config
	guard    *guard.Guard
	live     *workspace.Live
	desk     *workspace.Desk
	metrics  metrics
	mux      *http.ServeMux
	stopping <-chan struct{}
}

// Listen binds the socket, unless that would put the workspace on a network in the clear. Zero limits stand for the defaults.
func Listen(c Config, o workspace.Options) (*Server, error) {
	if c.Limits == (guard.Limits{}) {
		c.Limits = guard.DefaultLimits()
	}
	if c.Log == nil {
		c.Log = log.Default()
	}
	s := &Server{mux: http.NewServeMux()}
	if c.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("cannot use the certificate %s with the key %s: %w", c.CertFile, c.KeyFile, err)
		}
		s.tls, c.Certificate = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, pair.Leaf
	}
	address, err := c.address()
	if err != nil {
		return nil, err
	}
	if s.listener, err = net.ListenTCP("tcp", address); err != nil {
		return nil, fmt.Errorf("cannot listen on %s: %w; choose another address with --listen", address, errors.Unwrap(err))
	}
	s.config, s.guard = c, guard.New(c.Config, o)
	return s, nil
}

// address resolves where to listen. A bare port is one of loopback's.
func (c *Config) address() (*net.TCPAddr, error) {
	text := c.Address
	if text == "" {
		text = DefaultAddress
	} else if _, err := net.LookupPort("tcp", text); err == nil {
		text = "127.0.0.1:" + text
	}
	address, err := net.ResolveTCPAddr("tcp", text)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot listen on %q: %w; write it as in %s", text, err, DefaultAddress)
	case c.Token == "":
		return nil, errors.New("a server needs a token")
	case !address.IP.IsLoopback() && c.CertFile == "" && len(c.Proxies) == 0:
		return nil, fmt.Errorf("other machines could reach %s, so it needs TLS: give --tls-cert and --tls-key, or name the proxy that ends TLS with --proxy", text)
	case (!address.IP.IsLoopback() || len(c.Proxies) > 0) && len(c.Token) < shortestToken:
		return nil, fmt.Errorf("other machines could guess GLACIS_TOKEN; give one of at least %d characters, or unset it to have one made", shortestToken)
	}
	if host, _, _ := net.SplitHostPort(text); host != "" && net.ParseIP(host) == nil {
		c.Hosts = append([]string{host}, c.Hosts...)
	}
	return address, nil
}

// URL returns the address for a browser on this machine.
func (s *Server) URL() string {
	address := s.listener.Addr().(*net.TCPAddr)
	u, host := url.URL{Scheme: "http"}, address.IP.String()
	if address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	if s.tls != nil {
		u.Scheme = "https"
		for _, name := range append(s.config.Hosts[:len(s.config.Hosts):len(s.config.Hosts)], s.config.Certificate.DNSNames...) {
			if s.config.Certificate.VerifyHostname(host) != nil && name != "" && name[0] != '*' {
				host = name
			}
		}
	}
	u.Host = net.JoinHostPort(host, fmt.Sprint(address.Port))
	return u.String()
}

// SignInLink returns a link that signs a browser in as the owner, once.
func (s *Server) SignInLink() string { return s.URL() + signInPath + "?code=" + s.guard.NewCode() }

// Close gives up the socket of a server that is not going to serve.
func (s *Server) Close() error { return s.listener.Close() }

// Serve answers requests until the context ends, and then lets those under way finish.
func (s *Server) Serve(ctx context.Context, live *workspace.Live, desk *workspace.Desk) error {
	s.live, s.desk, s.stopping = live, desk, ctx.Done()
	limits := s.config.Limits
	server := &http.Server{Handler: s.routes(), ErrorLog: s.config.Log, MaxHeaderBytes: limits.Header,
		ReadHeaderTimeout: limits.HeaderTime, ReadTimeout: limits.Stall, WriteTimeout: limits.Stall, IdleTimeout: 2 * limits.Stall}
	listener := netutil.LimitListener(s.listener, limits.Connections)
	if s.tls != nil { // without HTTP/2, so that the limit on connections is one on requests too
		listener = tls.NewListener(listener, s.tls)
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if server.Shutdown(patience) != nil {
		s.config.Log.Printf("requests that were still under way after %v were cut off", grace)
	}
	return server.Close()
}
