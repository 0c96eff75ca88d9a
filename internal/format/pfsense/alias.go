package pfsense

import (
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"glacis/internal/twin"
)

func items(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// expand replaces the aliases in a list by their content, each once. One whose content is fetched at run time, such
// as a country or a URL's list, stays a name; so does one that excludes addresses.
func (c *converter) expand(list string) (words []string) {
	seen := map[string]bool{}
	for todo := items(list); len(todo) > 0; todo = todo[1:] {
		word := todo[0]
		if seen[word] {
			continue
		}
		seen[word] = true
		a, ok := c.aliases[word]
		content := a.Address + " " + a.Content
		if ok && slices.Contains([]string{"host", "network", "networkgroup", "port"}, a.Type) && !strings.Contains(content, "!") {
			todo = append(todo, items(content)...)
		} else {
			words = append(words, word)
		}
	}
	return words
}

// addresses resolves addresses, aliases and the words for an interface's network ("lan") or address ("lanip").
func (c *converter) addresses(list string) twin.Addresses {
	a, ok := c.resolved[list]
	if ok {
		return a
	}
	for _, word := range c.sides(c.expand(list)) {
		name, own := strings.CutSuffix(word, "ip")
		side := c.side(strings.TrimSuffix(strings.TrimPrefix(name, "__"), "_network"))
		switch {
		case word == "(self)":
			a.Self = true
		case side != nil && (own || side.Outside) && !slices.ContainsFunc(side.Addresses, func(n netip.Prefix) bool { return n.Addr().Is4() }):
			a.Self = true // the address comes by DHCP or from a tunnel
		case side != nil && len(side.Addresses) > 0:
			for _, n := range side.Addresses {
				if own {
					n = netip.PrefixFrom(n.Addr(), n.Addr().BitLen())
				}
				a.Ranges = append(a.Ranges, twin.RangeOf(n))
			}
		case a.Add(word) != nil:
			a.Names = append(a.Names, word)
		}
	}
	c.resolved[list] = a
	return a
}

// sides replaces each group of interfaces by its members.
func (c *converter) sides(words []string) (names []string) {
	for _, word := range words {
		if members := c.members[word]; len(members) > 0 {
			names = append(names, members...)
		} else {
			names = append(names, word)
		}
	}
	return names
}
