package twin

import (
	"net/netip"
	"slices"
)

// Segmentation is what one source says about who may talk to whom, in terms that belong to no vendor. It concerns new
// TCP and UDP connections only: replies are taken to pass, and no step uses another protocol.
type Segmentation struct {
	Zones     []Zone
	Flows     []Flow
	Firewalls []Firewall
	Routes    []Route
}

// Zone is a named part of a network, inside which nothing is filtered. Its hosts are those in its networks, where the
// narrowest network wins, and those that an inventory puts there. Zones of one name, in any letter case, are one.
type Zone struct {
	Name     string
	Networks []netip.Prefix
	Users    bool // people log on here
}

// Flow is a kind of connection that is allowed between zones. Once a site has flows, others are closed.
type Flow struct {
	From, To Addresses
	Ports    []Ports
	Control  bool   // the plant needs it, so no fix may close it
	Text     string // the flow as a person would say it
	Place    string // where it is declared
}

// Route says through which of its interfaces a host reaches a network.
type Route struct {
	Host      string
	Network   netip.Prefix
	Interface string
}

// Firewall is an ordered rule set on a router or on a single host.
type Firewall struct {
	Name       string // also the name or address of its host, if an inventory or a scan knows it
	Family     int    // 4 or 6 if it sees that version of IP only
	Interfaces []FirewallInterface
	Chains     []Chain

	// The chains at which a connection starts; an empty name lets everything pass.
	Translate string // destination NAT, before the others
	Input     string // connections to the firewall itself
	Forward   string // connections through it

	// Central is set if the rules are meant for the whole site, as those of a table that names no device are.
	Central bool
	// Guests is set if it forwards for its own containers or virtual machines, which makes no router of it.
	Guests bool
}

// ChainsFrom returns the chains with these names, followed by all that they call.
func (f *Firewall) ChainsFrom(names ...string) (chains []Chain) {
	unseen := make(map[string]Chain, len(f.Chains))
	for _, c := range f.Chains {
		unseen[c.Name] = c
	}
	for todo := slices.Clone(names); len(todo) > 0; todo = todo[1:] {
		if c, ok := unseen[todo[0]]; ok {
			delete(unseen, c.Name)
			chains = append(chains, c)
			for _, r := range c.Rules {
				if r.Target != "" {
					todo = append(todo, r.Target)
				}
			}
		}
	}
	return chains
}

// FirewallInterface is one side of a firewall.
type FirewallInterface struct {
	Name      string         // as rules name it
	Label     string         // as people name it
	Addresses []netip.Prefix // the firewall's own, each with the length of its network
	Routed    []netip.Prefix // networks behind other routers on this side
	Outside   bool           // everything else lies this way
	Public    bool           // it is outside, and no private network lies between it and the internet
}

// Chain is a list of rules, of which the first that matches decides.
type Chain struct {
	Name    string
	Rules   []FirewallRule
	Default Verdict // Allow or Deny where a connection starts; other chains return to their caller
}

// Verdict is what a rule does with a connection that it matches.
type Verdict uint8

// The verdicts. In the chain for destination NAT, Allow means "leave it as it is".
const (
	Return    Verdict = iota // go on after the rule that called this chain
	Allow                    // let it pass
	Deny                     // drop or refuse it
	Jump                     // run the chain named in Target, then go on
	Goto                     // run the chain named in Target in place of the rest of this one
	Translate                // send it to the address and port in To
)

// FirewallRule matches a connection if all its conditions hold.
type FirewallRule struct {
	Sources, Destinations []Addresses // each must hold; none means any address
	In, Out               Sides
	Ports                 []Ports // of the destination; a rule with none matches nothing
	// Translated and Untranslated limit the rule to connections that destination NAT did, or did not, change.
	Translated, Untranslated bool
	// Unknown lists conditions that are not understood, or that the sender controls, such as its own port. Such a
	// rule may let a connection pass, and is never relied on to stop one.
	Unknown []string

	Verdict Verdict
	Target  string
	To      Translation

	Control bool   // the plant needs it, so no fix may close it
	Text    string // the rule as its administrator knows it
	Place   string
}

// Sides is a condition on an interface. A name that ends in "+" is a prefix; no names means any interface.
type Sides struct {
	Names []string
	Not   bool
}

// Translation is where destination NAT sends a connection.
type Translation struct {
	Address     netip.Addr // invalid for the firewall itself
	First, Last uint16     // any port of this run; 0 keeps the port
	Shift       int        // added to a port that is kept
}
