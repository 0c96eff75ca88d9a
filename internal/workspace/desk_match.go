package workspace

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"glacis/internal/alert"
	"glacis/internal/twin"
)

// addressBook says who has which address at which site.
type addressBook struct {
	hosts map[sitedAddress]twin.NodeID
	sites map[string]bool
	homes map[twin.NodeID][]string // the sites of each host
}

type sitedAddress struct {
	site    string
	address netip.Addr
}

func (e *Estate) addressBook() *addressBook {
	book, _ := remember(e, "addresses", nil, func() (*addressBook, error) {
		e.twin.Index() // alerts also name hosts
		b := &addressBook{map[sitedAddress]twin.NodeID{}, map[string]bool{}, map[twin.NodeID][]string{}}
		for i := range e.twin.Assets {
			a := &e.twin.Assets[i]
			site := alert.SiteKey(a.Site)
			b.sites[site], b.homes[a.Node] = true, append(b.homes[a.Node], site)
			for _, face := range a.Interfaces {
				if face.Address.IsValid() {
					b.hosts[sitedAddress{site, face.Address}] = a.Node
				}
			}
		}
		return b, nil
	})
	return book
}

// matcher tells what the parties of alerts are in an estate, which may be nil.
type matcher struct {
	*Estate
	decoys func() []Decoy
}

func (e *Estate) matcher(ctx context.Context) matcher {
	return matcher{e, sync.OnceValue(func() []Decoy { // someone may have set a decoy up, and not said so yet
		if kept, err := ListDecoys(ctx, Options{Dir: e.dir}); err == nil {
			return slices.Concat(kept.Deployed, kept.Proposed)
		}
		return e.deployed
	})}
}

func (m matcher) match(a *Alert) {
	if m.Estate == nil {
		return
	}
	for _, p := range a.Parties() {
		if n := m.nodeOf(p, a.Site, p != &a.Source); n != twin.None {
			node := &m.twin.Nodes[n]
			p.Node, a.Matched = &alert.Node{ID: node.ID, Name: node.Label(), Kind: node.Kind}, true
		}
	}
	if a.Severity.Rank() < alert.High.Rank() && slices.ContainsFunc(a.Parties(), func(p *alert.Party) bool { return p.Decoy != "" }) {
		a.Severity = alert.High
	}
}

func (m matcher) nodeOf(p *alert.Party, site string, actedOn bool) twin.NodeID {
	book := m.addressBook()
	if !book.sites[site] { // an estate that was imported without sites is everywhere
		site = ""
	}
	n := m.decoyFor(p, site, actedOn)
	if known, ok := book.hosts[sitedAddress{site, p.Addr()}]; ok && p.Decoy == "" {
		return known
	} else if p.Decoy == "" && p.Name != "" {
		return m.byName(p, site, book)
	}
	return n
}

// decoyFor marks a party that is one of our decoys, and returns the node that it stands at.
func (m matcher) decoyFor(p *alert.Party, site string, actedOn bool) twin.NodeID {
	if !actedOn {
		return twin.None
	}
	decoys, name := m.deployed, p.Name[strings.LastIndexByte(p.Name, '\\')+1:]
	if p.Decoy != "" {
		decoys, name = m.decoys(), p.Decoy
	}
	for _, d := range decoys {
		if name != "" && d.isCalled(name) || d.Address.IsValid() && d.Address == p.Addr() && alert.SiteKey(d.Site) == site {
			if p.Decoy = d.Label; len(m.twin.Called(d.ID)) > 0 {
				return m.twin.Called(d.ID)[0]
			}
		}
	}
	return twin.None
}

// byName returns the one node that has a party's name. An account without a domain may be any machine's own.
func (m matcher) byName(p *alert.Party, site string, book *addressBook) twin.NodeID {
	if p.Account && !strings.ContainsAny(p.Name, `@\`) {
		return twin.None
	}
	fits := slices.DeleteFunc(m.twin.Called(p.Name), func(n twin.NodeID) bool {
		if homes := book.homes[n]; !p.Account && homes != nil {
			return !slices.Contains(homes, site) && (m.twin.Nodes[n].Kind != twin.Computer || !strings.Contains(p.Name, "."))
		}
		return m.twin.Nodes[n].Kind != twin.Computer && (!p.Account || m.twin.Nodes[n].Kind != twin.User)
	})
	if len(fits) != 1 {
		return twin.None
	}
	return fits[0]
}
