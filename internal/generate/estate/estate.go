// Package estate invents a company's Active Directory and writes it as the files SharpHound 2 would collect from it.
//
// The company is mostly well run: default ACLs, protected admins, delegations that stay within their site, a healthy
// certificate authority. On top of that lie a few planted mistakes that cross into Tier Zero (flaws.go) and a tail of
// small ones that grows with the company. The directory is built as a compact model of explicit facts; what makes
// real collections large (inherited rights, empty local groups, properties) is expanded only while it is written.
package estate

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"time"
)

// The sizes that can be generated. A domain needs room for its built-in accounts and its core servers.
const (
	MinUsersPerDomain     = 20
	MinComputersPerDomain = 10
	MaxUsers              = 2_000_000
	MaxComputers          = 2_000_000
	MaxDomains            = 200
)

// Options describe the company. Equal options give identical files.
type Options struct {
	Users        int       // over all domains, built-in and service accounts included
	Computers    int       // over all domains; 0 means half the users
	Domains      int       // 0 means 1. Two are a parent and a child; from three on, the last is a second forest
	Seed         uint64    // chooses among the companies of this size
	CollectedAt  time.Time // zero means a fixed day, so that the files do not depend on the clock
	DeepNesting  bool      // long chains and cycles of groups
	OpenTemplate bool      // a certificate template that lets every account name any subject (ESC1)
}

// Role is what a notable host or account is for.
type Role string

// The roles of notable hosts. Every domain has the first six; the first domain has them all.
const (
	DomainController       Role = "domain controller"
	DatabaseServer         Role = "database server"
	FileServer             Role = "file server"
	WebServer              Role = "web server"
	JumpHost               Role = "jump host"
	EngineeringWorkstation Role = "engineering workstation"
	CertificateAuthority   Role = "certificate authority"
	SyncServer             Role = "Entra Connect server"
	Historian              Role = "historian"
)

// The roles of notable accounts.
const (
	DomainAdmin    Role = "domain admin"
	ServerAdmin    Role = "server admin"
	Helpdesk       Role = "helpdesk"
	PlantEngineer  Role = "plant engineer"
	ServiceAccount Role = "service account"
	SyncAccount    Role = "Entra Connect account"
)

// Notable is a host or account that other generated files may refer to.
type Notable struct {
	Role   Role   `json:"role"`
	ID     string `json:"id"`           // its SID
	Name   string `json:"name"`         // as in the files: WEB01.CORP.EXAMPLE or SVC_SQL@CORP.EXAMPLE
	Domain string `json:"domain"`       // CORP.EXAMPLE
	OS     string `json:"os,omitempty"` // hosts only
}

// Machine is a computer as a scan or an inventory would list it.
type Machine struct {
	Name, OS           string
	Server, Controller bool
}

// Domain names one generated domain.
type Domain struct {
	Name   string `json:"name"`
	SID    string `json:"sid"`
	Forest string `json:"forest"`
}

// Summary says what was written.
type Summary struct {
	Domains     []Domain  `json:"domains"`
	Hosts       []Notable `json:"hosts"` // by domain, the first domain first
	Accounts    []Notable `json:"accounts"`
	Machines    []Machine `json:"-"` // every computer that is still in use
	CollectedAt time.Time `json:"collected_at"`
	Users       int       `json:"users"`
	Computers   int       `json:"computers"`
	Groups      int       `json:"groups"`
	Rights      int       `json:"rights"`
	Bytes       int64     `json:"bytes"` // of JSON, before any compression
}

// Find returns the first host or account with the role, which is in the first domain. Every role has one.
func (s Summary) Find(role Role) Notable {
	for _, list := range [][]Notable{s.Hosts, s.Accounts} {
		for _, n := range list {
			if n.Role == role {
				return n
			}
		}
	}
	return Notable{}
}

// Write generates the company into the folder at path, or into one archive if path ends in ".zip". It never replaces
// a file, since that could be a real collection, and leaves none of its own behind if it fails.
func Write(path string, o Options) (Summary, error) {
	o.Domains = cmp.Or(o.Domains, 1)
	o.Computers = cmp.Or(o.Computers, o.Users/2)
	if o.CollectedAt.IsZero() {
		o.CollectedAt = time.Date(2026, time.October, 5, 9, 30, 0, 0, time.UTC)
	}
	o.CollectedAt = o.CollectedAt.UTC().Truncate(time.Second)
	if err := o.check(); err != nil {
		return Summary{}, err
	}
	c := newCompany(o)
	if err := c.save(path); err != nil {
		return Summary{}, err
	}
	return c.summary, nil
}

func (o Options) check() error {
	if o.Domains < 1 || o.Domains > MaxDomains {
		return fmt.Errorf("cannot generate %d domains: choose 1 to %d", o.Domains, MaxDomains)
	}
	if least := MinUsersPerDomain * o.Domains; o.Users < least || o.Users > MaxUsers {
		return fmt.Errorf("cannot generate %d users: choose %d (%d for each domain) to %d",
			o.Users, least, MinUsersPerDomain, MaxUsers)
	}
	if least := MinComputersPerDomain * o.Domains; o.Computers < least || o.Computers > MaxComputers {
		return fmt.Errorf("cannot generate %d computers: choose %d (%d for each domain) to %d",
			o.Computers, least, MinComputersPerDomain, MaxComputers)
	}
	return nil
}

// company is the whole model, and the one source of chance for building and writing it.
type company struct {
	Options
	rand    *rand.Rand
	domains []*domain
	summary Summary
}

func newCompany(o Options) *company {
	//nolint:gosec // the point is a stream that a seed repeats
	c := &company{Options: o, rand: rand.New(rand.NewPCG(o.Seed, 0)), summary: Summary{CollectedAt: o.CollectedAt}}
	users := shares(o.Users, o.Domains, MinUsersPerDomain)
	computers := shares(o.Computers, o.Domains, MinComputersPerDomain)
	for i := range o.Domains {
		d := c.addDomain(i)
		d.addBuiltins()
		d.addLayout(users[i])
		d.addAdmins(users[i])
		d.addCoreServers(computers[i])
		d.addServices(users[i])
		d.addStaff(users[i] - len(d.users))
		d.addResourceGroups()
		d.addServers((computers[i] - len(d.computers)) / 12)
		d.addWorkstations(computers[i] - len(d.computers))
		if d.forest == d {
			d.addCertificateServices()
		}
		if o.DeepNesting {
			d.addDeepNesting()
		}
		d.plantChains()
		d.scatterMistakes()
		d.summarize()
	}
	return c
}

// shares splits total so that each part has its least and the rest falls off as 1, 1/2, 1/3, as subsidiaries do.
func shares(total, parts, least int) []int {
	harmonic := 0.0
	for i := range parts {
		harmonic += 1 / float64(i+1)
	}
	split := make([]int, parts)
	split[0] = total
	for i := 1; i < parts; i++ {
		split[i] = least + int(float64(total-parts*least)/harmonic/float64(i+1))
		split[0] -= split[i]
	}
	return split
}

func (c *company) chance(percent int) bool { return c.rand.IntN(100) < percent }

func pick[T any](c *company, from []T) T { return from[c.rand.IntN(len(from))] }

func (c *company) guid() string {
	a, b := c.rand.Uint64(), c.rand.Uint64()
	return fmt.Sprintf("%08X-%04X-4%03X-%04X-%012X", a>>32, a>>16&0xFFFF, a&0xFFF, 0x8000|b>>50, b&(1<<48-1))
}
