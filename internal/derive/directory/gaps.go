package directory

import (
	"fmt"
	"slices"
	"strings"

	"glacis/internal/twin"
)

// findGaps says what the collection lacks, the gravest first.
func (d *deriver) findGaps() {
	var hosts, noLogons, noGroups, objects, noRights, groups, noMembers, stale, staleFacts int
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
	var gaps, unassessed []string
	say := func(when bool, format string, a ...any) {
		if when {
			gaps = append(gaps, fmt.Sprintf(format, a...))
		}
	}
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
	say(len(unassessed) > 0, "Not assessed, for lack of data: %s.", strings.Join(unassessed, ", "))
	say(stale+staleFacts > 0, "%d objects and %d facts were not seen again by the newest collection; they still count, marked stale.", stale, staleFacts)
	d.Gaps = slices.Concat(gaps, d.Gaps)
}
