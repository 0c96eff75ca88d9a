package directory

import (
	"fmt"
	"slices"
	"strings"

	"glacis/internal/twin"
)

// findGaps says what the collection lacks, the gravest first.
func (d *deriver) findGaps() {
	var hosts, noLogons, noGroups, objects, noRights, groups, noMembers, stale, staleFacts, noSigning, noWebClient int
	for i := range d.t.Nodes {
		n := &d.t.Nodes[i]
		if !n.Is(twin.Described) || n.Is(twin.Deleted) || d.identity[i].wellKnown {
			continue
		}
		count := func(total *int, yes bool) {
			if yes {
				*total++
			}
		}
		count(&stale, n.Is(twin.Stale))
		if n.Kind == twin.Computer && !n.Is(twin.Disabled) {
			hosts++
			count(&noSigning, d.lacks(twin.NodeID(i), "smbsigning"))
			count(&noWebClient, d.lacks(twin.NodeID(i), "webclientrunning"))
			count(&noLogons, n.Seen&twin.Logons == 0)
			count(&noGroups, n.Seen&twin.LocalAdmins == 0)
		}
		if d.isAccount(twin.NodeID(i)) || n.Kind == twin.Domain {
			objects++
			count(&noRights, n.Seen&twin.ACL == 0)
		}
		if n.Kind == twin.Group {
			groups++
			count(&noMembers, n.Seen&twin.Members == 0)
		}
	}
	for i := range d.t.Edges {
		if d.t.Edges[i].Is(twin.StaleEdge) {
			staleFacts++
		}
	}
	var unassessed []string
	lesser, say := d.Gaps, d.gap
	d.Gaps = nil
	for _, t := range d.Targets {
		if t.Unassessed != "" {
			unassessed = append(unassessed, d.node(t.Node).Label())
		}
	}
	say(noLogons > 0, "Logons were not collected on %d of %d hosts, so paths through logged-on users may be missing.", noLogons, hosts)
	say(noGroups > 0, "Local groups were not collected on %d of %d hosts, so paths through local administrators may be missing.", noGroups, hosts)
	say(objects > 0 && hosts == 0, "No computers were collected, so paths through hosts, logons and local groups are missing.")
	say(objects > 0 && noMembers == groups, "Group memberships were not collected, so most paths are missing.")
	say(noRights > 0, "Permissions were not collected for %d of %d accounts, hosts and domains.", noRights, objects)
	const fewAdmins = 10
	admins, noQuota := len(d.Admins), d.withUnknownQuota()
	say(admins > fewAdmins && 20*admins > len(d.Entries), "%d enabled accounts are in Tier Zero, and so are no entries and count in no risk; check that each must be.", admins)
	say(len(noQuota) > 0, "Whether any account may add a computer to %s was not collected, so paths through the rights of Domain Computers may be missing.", strings.Join(noQuota, ", "))
	say(len(unassessed) > 0, "Not assessed, for lack of data: %s.", strings.Join(unassessed, ", "))
	say(stale+staleFacts > 0, "%d objects and %d facts were not seen again by the newest collection; they still count, marked stale.", stale, staleFacts)
	say(objects > 0 && len(d.pki) == 0, "No certificate services were collected; if the forest has a CA, paths through it are missing.")
	d.Gaps = append(d.Gaps, lesser...)
	noRelay := d.relayGap(noSigning, noWebClient)
	say(noRelay != "", "NTLM relay paths may be missing, since these were not collected: %s.", noRelay)
	say(d.syncsWithEntra(), "The directory appears to be synchronised with Entra ID. Paths through it (SyncedToEntraUser, SyncedToADUser) are left out.")
}

// gap reports what is missing, if it is.
func (d *deriver) gap(when bool, format string, a ...any) {
	if when {
		d.Gaps = append(d.Gaps, fmt.Sprintf(format, a...))
	}
}

// few lists the first names and counts the rest.
func few(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func (e *estate) lacks(n twin.NodeID, setting string) bool {
	_, known := e.node(n).Prop(setting)
	return !known
}

// relayGap lists the settings that decide about relay and were not collected.
func (e *estate) relayGap(noSigning, noWebClient int) string {
	var missing []string
	if noSigning > 0 {
		missing = append(missing, fmt.Sprintf("SMB signing on %d hosts", noSigning))
	}
	if noWebClient > 0 {
		missing = append(missing, fmt.Sprintf("WebClient on %d", noWebClient))
	}
	if slices.ContainsFunc(e.controllers, func(dc twin.NodeID) bool { return e.lacks(dc, "ldapsigning") }) {
		missing = append(missing, "LDAP signing")
	}
	if slices.ContainsFunc(e.pki[twin.EnterpriseCA], func(ca twin.NodeID) bool { return e.lacks(ca, "hasvulnerableendpoint") }) {
		missing = append(missing, "web enrolment")
	}
	return strings.Join(missing, ", ")
}

// syncsWithEntra looks for the accounts that Entra Connect, Cloud Sync and single sign-on set up.
func (e *estate) syncsWithEntra() bool {
	for i := range e.t.Nodes {
		if n := twin.NodeID(i); e.isAccount(n) && !e.node(n).Is(twin.Deleted) &&
			(e.nameStarts(n, entraAccounts...) || e.nameStarts(n, "AZUREADSSOACC", "KRBTGT_AZUREAD")) {
			return true
		}
	}
	return e.t.Lookup("SyncedToEntraUser") >= 0 || e.t.Lookup("SyncedToADUser") >= 0
}

// withUnknownQuota returns the domains whose Domain Computers hold something, and whose quota was not collected.
func (d *deriver) withUnknownQuota() (domains []string) {
	unknown := make([]bool, len(d.t.Nodes))
	for _, domain := range d.domains {
		group, ok := d.builtInOf(domain, ridDomainComputers)
		if _, known := d.node(domain).Int("machineaccountquota"); ok && !known {
			unknown[group] = true
		}
	}
	for i := range d.t.Edges {
		if e := &d.t.Edges[i]; unknown[e.From] && !d.isBroad(e.To) {
			unknown[e.From], domains = false, append(domains, d.node(d.domain[e.From]).Label())
		}
	}
	slices.Sort(domains)
	return domains
}
