package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"glacis/internal/report/look"
	"glacis/internal/report/terminal"
	"glacis/internal/web"
	"glacis/internal/workspace"
)

func serveCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the web app and the API, and answer alerts as they come",
		Long: `Serve the workspace: the web app, and the API under /api/v1. The other commands keep working meanwhile.
Every request needs a token: GLACIS_TOKEN, or one that is made for this run, or one from "glacis token create".
Beyond this machine it needs TLS, or a proxy that ends TLS.`,
		Example: `  glacis serve
  glacis serve --listen 0.0.0.0:8443 --tls-cert glacis.pem --tls-key glacis.key
  glacis serve --proxy 127.0.0.1 --host glacis.example.org --proxy-user-header X-Forwarded-User --proxy-admin alice`,
		Args: cobra.NoArgs,
	}
	config, service := serveFlags(cmd), serviceFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, stop := interruptible(cmd)
		defer stop()
		return a.serve(ctx, *config, *service, nil)
	}
	return cmd
}

// serveFlags are those that say where a server listens and whom it lets in.
func serveFlags(cmd *cobra.Command) *web.Config {
	c, flags := &web.Config{}, cmd.Flags()
	flags.StringVar(&c.Address, "listen", web.DefaultAddress, "`address` and port to listen on")
	flags.StringVar(&c.CertFile, "tls-cert", "", "PEM `file` of the server's certificate and its chain")
	flags.StringVar(&c.KeyFile, "tls-key", "", "PEM `file` of the certificate's key")
	flags.StringSliceVar(&c.Hosts, "host", nil, "`name` that clients call the server by, beside localhost, its address and its certificate's names")
	flags.Var(&checked{set: func(text string) error {
		for part := range strings.SplitSeq(text, ",") {
			network, err := netip.ParsePrefix(strings.TrimSpace(part))
			if address, bad := netip.ParseAddr(strings.TrimSpace(part)); bad == nil {
				network, err = address.Prefix(address.BitLen())
			}
			if err != nil {
				return errors.New("give the proxy's address, such as 10.0.0.5, or its network, such as 10.0.0.0/28")
			}
			c.Proxies = append(c.Proxies, network)
		}
		return nil
	}}, "proxy", "`address` or network of a reverse proxy that ends TLS; no other machine may then connect")
	flags.StringVar(&c.UserHeader, "proxy-user-header", "", "`header` in which the proxy names the user whom it has signed in")
	flags.StringSliceVar(&c.Admins, "proxy-admin", nil, "`user` from the proxy who may change things; the others only read")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return c
}

// serviceFlags are those that say where alerts come from and where responses go.
func serviceFlags(cmd *cobra.Command) *workspace.Service {
	s, flags := &workspace.Service{PerMinute: 30}, cmd.Flags()
	flags.StringArrayVar(&s.Follow, "follow", nil, "take alerts from this growing `[SITE=]FILE`; may be repeated")
	flags.StringVar(&s.Webhook, "webhook", "", "post each response to this `URL` (or set GLACIS_WEBHOOK)")
	flags.StringVar(&s.Syslog, "syslog", "", "send a line on each response to this `URL`: udp://, tcp:// or tls://HOST[:PORT]")
	rangeFlag(cmd, &s.PerMinute, "notify-per-minute", 1, 6000, "`number` of messages a minute to the webhook or syslog, at most")
	flags.StringVar(&s.URL, "public-url", "", "`URL` of the app in those messages (default: where it listens)")
	s.Retention = workspace.UsualRetention
	flags.Var(&checked{"90", func(text string) error {
		days, err := strconv.Atoi(text)
		if s.Retention = time.Duration(days) * 24 * time.Hour; err != nil || days < 1 || days > 36500 {
			return errors.New("give a whole number of days")
		}
		return nil
	}}, "retention", "`days` for which alerts, and incidents that nothing has changed, are kept")
	natsFlags(cmd, &s.NATS)
	return s
}

func natsFlags(cmd *cobra.Command, c *workspace.NATS) {
	flags := cmd.Flags()
	flags.StringVar(&c.URL, "nats", "", "`URL` of NATS, or several with commas between, to join many sites")
	flags.StringVar(&c.Credentials, "nats-creds", "", "credentials `file` for NATS")
	flags.StringVar(&c.CA, "nats-ca", "", "PEM `file` of the authority that signed NATS's certificate")
	flags.StringVar(&c.Cert, "nats-cert", "", "PEM `file` of a client certificate for NATS")
	flags.StringVar(&c.Key, "nats-key", "", "PEM `file` of that certificate's key")
	cmd.MarkFlagsRequiredTogether("nats-cert", "nats-key")
}

var faults = log.New(os.Stderr, "glacis: ", log.LstdFlags|log.LUTC|log.Lmsgprefix)

// logFault reports a failure that does not end a long-running command.
func logFault(err error) { faults.Print(look.Line(err.Error())) }

// welcome is what a server says once it listens.
type welcome struct {
	URL       string `json:"url"`
	Link      string `json:"sign_in,omitempty"`
	TokenFile string `json:"token_file,omitempty"`
}

// serve runs a server until the context ends and, unless it is nil, a function beside it.
func (a *app) serve(ctx context.Context, c web.Config, service workspace.Service, beside func(context.Context, *workspace.Desk) error) error {
	if c.UserHeader != "" && len(c.Proxies) == 0 {
		return usageError("--proxy-user-header needs --proxy, the address that may be believed")
	} else if len(c.Admins) > 0 && c.UserHeader == "" {
		return usageError("--proxy-admin needs --proxy-user-header")
	}
	c.Version, c.Log = version(), faults
	c.Token = strings.TrimSpace(os.Getenv("GLACIS_TOKEN"))
	made := c.Token == ""
	if made {
		c.Token = workspace.NewSecret()
	}
	server, err := web.Listen(c, a.options)
	if err != nil {
		return err
	}
	defer server.Close()
	paceCollector()
	done := busy("Opening the workspace")
	live := workspace.Watch(ctx, a.options)
	done()
	var warnings []string
	if _, err := live.Estate(); errors.Is(err, workspace.ErrEmpty) {
		warnings = append(warnings, "The workspace "+a.options.Dir+" is empty: upload files in the app, or import them.")
	} else if err != nil {
		return err
	}
	desk, err := workspace.OpenDesk(ctx, a.options, live)
	if err != nil {
		return err
	}
	defer desk.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	service.Webhook, service.URL = cmp.Or(service.Webhook, os.Getenv("GLACIS_WEBHOOK")), strings.TrimSuffix(cmp.Or(service.URL, server.URL()), "/")
	wait, err := desk.Run(ctx, service, logFault)
	if err != nil {
		return err
	}
	defer func() {
		stop()
		wait()
	}()
	if beside != nil {
		go func() {
			if err := beside(ctx, desk); err != nil && ctx.Err() == nil {
				logFault(err)
			}
		}()
	}
	// What is not a terminal may be a log, which must not hold the token.
	w, watched := welcome{URL: server.URL()}, term.IsTerminal(int(os.Stdout.Fd())) && !a.json
	if made || watched {
		w.Link = server.SignInLink()
	}
	if made && !watched {
		if w.TokenFile, err = a.keepToken(c.Token, w.URL); err != nil {
			return err
		}
		defer os.Remove(w.TokenFile)
	}
	err = a.answer(w, warnings, func(s *terminal.Screen) {
		s.Verbatim("Serving at", w.URL)
		if w.Link != "" {
			s.Verbatim("Sign in with this link, which works once:", w.Link)
		}
		if w.TokenFile != "" {
			s.Verbatim("The admin token for this run is in", w.TokenFile)
		} else if made {
			s.Verbatim("The admin token for this run:", c.Token)
		}
	})
	if err != nil {
		return err
	}
	return server.Serve(ctx, live, desk)
}

// keepToken writes a token that was made for this run where only the workspace's owner can read it.
func (a *app) keepToken(token, address string) (path string, err error) {
	u, _ := url.Parse(address) // the server made it
	path = filepath.Join(a.options.Dir, "token-"+u.Port())
	if err := os.MkdirAll(a.options.Dir, 0o700); err != nil {
		return "", err
	}
	return path, replace(path, func(w io.Writer) error { _, err := fmt.Fprintln(w, token); return err })
}
