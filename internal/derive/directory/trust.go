package directory

import "glacis/internal/twin"

// acceptedBy returns the domains whose accounts can authenticate to a domain, itself among them.
func (e *estate) acceptedBy(domain twin.NodeID) []twin.NodeID {
	return []twin.NodeID{domain}
}
