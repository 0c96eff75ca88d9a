package guard

import (
	"net/http"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"
)

// Lane is a sort of work with limits of its own, so that no sort can crowd out another.
type Lane int

// The lanes.
const (
	Question Lane = iota // pages, and answers that take a moment
	Long                 // simulations, plans, comparisons and exports
	Change
	Import
	Alerts
	Events
	laneCount
)

// LaneLimits bound the requests of one lane. Time includes the wait for a turn.
type LaneLimits struct {
	Body   int64
	Time   time.Duration
	AtOnce int
}

// Rate is so many a second, after a burst.
type Rate struct{ PerSecond, Burst int }

// Limits are set well above real use. docs/security.md states them.
type Limits struct {
	Lanes [laneCount]LaneLimits
	// Requests is for each caller, and Refusals for the requests from one address that show no valid token.
	Requests, Refusals Rate
	Connections        int
	Header             int
	// HeaderTime is for sending a request's header, and Stall for a client that has stopped reading or sending.
	HeaderTime, Stall time.Duration
	Session, Link     time.Duration
}

// DefaultLimits returns the limits of a server.
func DefaultLimits() Limits {
	return Limits{
		Lanes: [laneCount]LaneLimits{
			Question: {Body: 1 << 20, Time: 30 * time.Second, AtOnce: 16},
			Long:     {Body: 1 << 20, Time: 5 * time.Minute, AtOnce: 2},
			Change:   {Body: 1 << 20, Time: 3 * time.Minute, AtOnce: 8},
			Import:   {Body: 4 << 30, Time: time.Hour, AtOnce: 1},
			Alerts:   {Body: 16 << 20, Time: time.Minute, AtOnce: 64},
			Events:   {Time: time.Hour, AtOnce: 256},
		},
		Requests: Rate{2000, 10_000}, Refusals: Rate{10, 200},
		Connections: 2048, Header: 64 << 10,
		HeaderTime: 10 * time.Second, Stall: 30 * time.Second,
		Session: 12 * time.Hour, Link: 15 * time.Minute,
	}
}

// remembered bounds each of the guard's tables. The entry that was used longest ago makes room.
const remembered = 10_000

type table[K comparable, V any] = *simplelru.LRU[K, V]

func newTable[K comparable, V any]() table[K, V] {
	t, _ := simplelru.NewLRU[K, V](remembered, nil) // only a size of 0 fails
	return t
}

func (g *Guard) allow(who string, r Rate) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	limiter, known := g.rates.Get(who)
	if !known {
		limiter = rate.NewLimiter(rate.Limit(r.PerSecond), r.Burst)
		g.rates.Add(who, limiter)
	}
	return limiter.Allow()
}

func tooOften(r Rate, what string) error {
	return Errorf(http.StatusTooManyRequests, "the limit is %d %s", r.PerSecond, what)
}

// stranger returns the refusal for a request without a valid token. Valid ones from the same address still pass, so
// that one misconfigured sensor cannot lock out its neighbours.
func (g *Guard) stranger(r *http.Request, why string) error {
	if !g.allow("address "+Who(r.Context()).Address, g.config.Limits.Refusals) {
		return tooOften(g.config.Limits.Refusals, "requests a second without a valid token")
	}
	return Errorf(http.StatusUnauthorized, "%s", why)
}
