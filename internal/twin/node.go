package twin

import (
	"slices"
	"strconv"
	"strings"
)

// NodeID is a node's position in its Facts or Twin.
type NodeID int32

// None stands where there is no node.
const None NodeID = -1

// Kinds of directory node, as BloodHound names them. Other collectors may bring kinds of their own.
const (
	User           = "User"
	Computer       = "Computer"
	Group          = "Group"
	LocalGroup     = "LocalGroup"
	Domain         = "Domain"
	OU             = "OU"
	Container      = "Container"
	GPO            = "GPO"
	CertTemplate   = "CertTemplate"
	EnterpriseCA   = "EnterpriseCA"
	RootCA         = "RootCA"
	AIACA          = "AIACA"
	NTAuthStore    = "NTAuthStore"
	IssuancePolicy = "IssuancePolicy"
	ADSite         = "Site"
	SiteServer     = "SiteServer"
	SiteSubnet     = "SiteSubnet"
	Unknown        = "Base"
)

// Node is an account, host or other thing.
type Node struct {
	ID     string // for a directory node its ObjectIdentifier, in upper case
	Name   string // empty if the node was only ever referred to
	Kind   string // empty in Facts if the reader does not know it
	Domain string // DNS name of its domain, in upper case
	Flags  Flag
	Known  Flag   // the flags that were collected, whether true or false
	Seen   Aspect // the kinds of fact that were collected for it
	Source int32  // in a Twin, the newest source that describes it
	// LogonSource is, in a Twin, the newest source that collected its logons, if it has Seen them.
	LogonSource int32
	Props       []Prop
}

// Prop is a property that is too rare to be a flag. A list has one item a line.
type Prop struct{ Key, Value string }

// Properties that Glacis makes itself.
const (
	PasswordProp = "exposedpassword" // lists the attributes that appear to hold a password
	SQLHostsProp = "sqlhosts"        // lists the hosts on which its service names say that it runs SQL Server
	ParentProp   = "parentdn"        // the distinguished name of its container, where no edge leads from that container
)

// Flag is a yes-or-no property of a node. The values are stored in workspaces: add only at the end.
type Flag uint32

// The flags.
const (
	Described Flag = 1 << iota // a source holds the object itself, not just a reference to it
	Stale                      // its domain was collected again without it
	Deleted                    // the directory says that it is gone
	Disabled
	ACLProtected
	BlocksInheritance
	AdminCount
	HasSPN
	NoPreauth
	Unconstrained
	ProtocolTransition
	Sensitive
	HasLAPS
	DomainController
	ReadOnlyController
	ManagedAccount // a gMSA or sMSA
	PasswordNeverExpires
	PasswordNotRequired
	TierZero // tagged so by the collector
	HasEmail
)

// Is reports whether the flag is known to be true.
func (n *Node) Is(f Flag) bool { return n.Flags&f != 0 }

// Set records a collected flag.
func (n *Node) Set(f Flag, value bool) {
	n.Known |= f
	n.Flags &^= f
	if value {
		n.Flags |= f
	}
}

// Label is the node's name, or its id if it has none.
func (n *Node) Label() string {
	if n.Name == "" {
		return n.ID
	}
	return n.Name
}

// Prop returns a property and whether it was collected.
func (n *Node) Prop(key string) (string, bool) {
	for _, p := range n.Props {
		if p.Key == key {
			return p.Value, true
		}
	}
	return "", false
}

// SetProp records a property, replacing any with that key.
func (n *Node) SetProp(key, value string) {
	if i := slices.IndexFunc(n.Props, func(p Prop) bool { return p.Key == key }); i >= 0 {
		n.Props[i].Value = value
		return
	}
	n.Props = append(n.Props, Prop{key, value})
}

// Bool returns a yes-or-no property and whether it was collected.
func (n *Node) Bool(key string) (value, known bool) {
	text, ok := n.Prop(key)
	if !ok {
		return false, false
	}
	value, err := strconv.ParseBool(text)
	return value, err == nil
}

// Int returns a whole-number property and whether it was collected.
func (n *Node) Int(key string) (value int64, known bool) {
	text, _ := n.Prop(key)
	value, err := strconv.ParseInt(text, 10, 64)
	return value, err == nil
}

// List returns the items of a list property.
func (n *Node) List(key string) []string {
	if text, _ := n.Prop(key); text != "" {
		return strings.Split(text, "\n")
	}
	return nil
}

// Absorb takes over whatever newer says, and keeps the rest.
func (n *Node) Absorb(newer *Node) {
	described := newer.Is(Described)
	if newer.Name != "" && (described || n.Name == "") {
		n.Name = newer.Name
	}
	if newer.Kind != "" && newer.Kind != Unknown && (described || n.Kind == "") {
		n.Kind = newer.Kind
	}
	if newer.Domain != "" {
		n.Domain = newer.Domain
	}
	n.Flags = n.Flags&^newer.Known | newer.Flags
	n.Known |= newer.Known
	n.Seen |= newer.Seen
	// These say what was found among the properties, so to be absent from a newer reading is to be gone.
	found := func(p Prop) bool { return p.Key == PasswordProp || p.Key == SQLHostsProp }
	if newer.Seen&Properties != 0 && slices.ContainsFunc(n.Props, found) {
		n.Props = slices.DeleteFunc(slices.Clone(n.Props), found)
	}
	if n.Props == nil {
		n.Props = newer.Props
	} else if len(newer.Props) > 0 {
		n.Props = slices.Clone(n.Props) // they may still be a source's own
		for _, p := range newer.Props {
			n.SetProp(p.Key, p.Value)
		}
	}
}

// ParentDN returns a distinguished name without its first part, in upper case.
func ParentDN(dn string) string {
	for i := 0; i < len(dn); i++ {
		switch dn[i] {
		case '\\':
			i++
		case ',':
			return strings.ToUpper(strings.TrimSpace(dn[i+1:]))
		}
	}
	return ""
}
