package twin

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// AliasProp is the list property that holds a node's other names and its addresses.
const AliasProp = "aliases"

const maxSuggestions = 5

// NameError says that a name is unknown or ambiguous.
type NameError struct {
	Message     string
	Suggestions []string // names or ids that may have been meant
}

func (e *NameError) Error() string { return e.Message }

// Find returns the node that a user means by an id, a name or an address, in any letter case. A name may leave out
// its domain, or be written DOMAIN\name. An unknown or ambiguous name is an error that suggests what was meant.
func (t *Twin) Find(name string) (NodeID, error) {
	key := strings.ToUpper(strings.TrimSpace(name))
	matches := t.matches(key)
	if described := slices.DeleteFunc(slices.Clone(matches), func(n NodeID) bool {
		return !t.Nodes[n].Is(Described)
	}); len(described) > 0 {
		matches = described
	}
	// Active Directory names containers and templates after the hosts and accounts that they serve.
	if principals := slices.DeleteFunc(slices.Clone(matches), func(n NodeID) bool {
		return t.Nodes[n].Kind == Container || t.Nodes[n].Kind == CertTemplate || t.Nodes[n].Kind == SiteServer
	}); len(principals) > 0 {
		matches = principals
	}
	switch len(matches) {
	case 0:
		if near := t.nearest(key); len(near) > 0 {
			return None, &NameError{fmt.Sprintf("nothing is named %q; did you mean %s?", name, strings.Join(near, ", ")), near}
		}
		return None, &NameError{Message: fmt.Sprintf("nothing is named %q", name)}
	case 1:
		return matches[0], nil
	}
	var choices, ids []string
	for _, n := range matches[:min(len(matches), maxSuggestions)] {
		choices = append(choices, fmt.Sprintf("%s (%s, id %s)", t.Nodes[n].Label(), t.Nodes[n].Kind, t.Nodes[n].ID))
		ids = append(ids, t.Nodes[n].ID)
	}
	return None, &NameError{fmt.Sprintf("%q is ambiguous: it names %d things, such as %s", name, len(matches), strings.Join(choices, "; ")), ids}
}

// Called returns the nodes that a name fits best, and spends no time on what else may have been meant.
func (t *Twin) Called(name string) []NodeID {
	return t.matches(strings.ToUpper(strings.TrimSpace(name)))
}

// matches returns the nodes that fit the key best: by id, else by full name or alias, else by short name.
func (t *Twin) matches(key string) []NodeID {
	domain, account, qualified := strings.Cut(key, `\`)
	if !qualified {
		domain, account = "", key
	}
	account = strings.TrimSuffix(account, "$")
	var byID, byName, byShortName []NodeID
	for i := range t.candidates(key, account) {
		n := &t.Nodes[i]
		switch {
		case n.Is(Deleted):
		case strings.EqualFold(n.ID, key):
			byID = append(byID, i)
		case strings.EqualFold(n.Name, key) && key != "":
			byName = append(byName, i)
		case slices.ContainsFunc(n.List(AliasProp), func(alias string) bool { return strings.EqualFold(alias, key) }):
			byName = append(byName, i)
		case account != "" && strings.EqualFold(strings.TrimSuffix(n.ShortName(), "$"), account) &&
			(domain == "" || n.Domain == domain || strings.HasPrefix(n.Domain, domain+".")):
			byShortName = append(byShortName, i)
		}
	}
	if len(byID) > 0 {
		return byID
	}
	if len(byName) > 0 {
		return byName
	}
	return byShortName
}

// ShortName is the node's name without its domain.
func (n *Node) ShortName() string {
	name := n.Label()
	if at := strings.LastIndexByte(name, '@'); at > 0 {
		return name[:at]
	}
	if dot := strings.IndexByte(name, '.'); dot > 0 && (n.Kind == Computer || n.Kind == "Host") {
		if _, err := netip.ParseAddr(name); err != nil {
			return name[:dot]
		}
	}
	return name
}

// nearest returns the names that contain the key or are a few typing slips away from it.
func (t *Twin) nearest(key string) []string {
	type candidate struct {
		name     string
		distance int
	}
	var found []candidate
	slips := 1 + len(key)/6
	for i := range t.Nodes {
		n := &t.Nodes[i]
		if n.Name == "" || n.Is(Deleted) || key == "" {
			continue
		}
		best := slips + 2
		for _, name := range []string{strings.ToUpper(n.Name), strings.ToUpper(n.ShortName())} {
			if strings.Contains(name, key) {
				best = min(best, slips+1)
			}
			if gap := len(name) - len(key); -slips <= gap && gap <= slips {
				best = min(best, levenshtein.ComputeDistance(name, key))
			}
		}
		if best <= slips+1 {
			found = append(found, candidate{n.Name, best})
		}
	}
	slices.SortFunc(found, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(len(a.name), len(b.name)), strings.Compare(a.name, b.name))
	})
	var names []string
	for _, c := range found[:min(len(found), maxSuggestions)] {
		names = append(names, c.name)
	}
	return names
}
