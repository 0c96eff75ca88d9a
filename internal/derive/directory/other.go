package directory

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// understood are the kinds of edge, beside the rights, that the rules of this package read or that give no control.
var understood = strings.Fields(`MemberOf MemberOfLocalGroup HasSIDHistory Contains GPLink AdminTo CanRDP CanPSRemote
	ExecuteDCOM SQLAdmin HasSession DumpSMSAPassword AllowedToDelegate AllowedToAct AffectedByPolicyOf Trust
	RemoteInteractiveLogonRight GetChanges GetChangesAll GetChangesInFilteredSet LocalToComputer
	PublishedTo HostsCAService Enroll AutoEnroll ManageCA ManageCertificates WritePKIEnrollmentFlag WritePKINameFlag
	AcceptsAgent DelegatedEnrollmentAgent EnrollOnBehalfOf OIDGroupLink ExtendedByPolicy IssuedSignedBy EnterpriseCAFor
	RootCAFor NTAuthStoreFor TrustedForNTAuth ServerIs ContainsIdentity PropagatesACEsTo GPOAppliesTo CanApplyGPO`)

// otherSteps takes every other edge as a step if the table or its collector says that it is one, and reports the rest.
func (d *deriver) otherSteps() {
	type treatment struct {
		skip, tabled bool
		kind         attack.KindID
	}
	treatments, unknown := make([]*treatment, len(d.t.Words)), map[string]int{}
	var last *treatment
	for i := range d.t.Edges {
		e := &d.t.Edges[i]
		if i == 0 || e.Kind != d.t.Edges[i-1].Kind {
			if last = treatments[e.Kind]; last == nil {
				name := d.t.Words[e.Kind]
				last = &treatment{skip: isRight(name) || slices.Contains(understood, name)}
				last.kind, last.tabled = d.b.Table.Lookup(name)
				treatments[e.Kind] = last
			}
		}
		switch name := d.t.Words[e.Kind]; {
		case last.skip || d.node(e.To).Is(twin.Disabled):
			continue
		case last.tabled && d.Declared[last.kind]:
		case e.Is(twin.NotTraversable):
			continue
		case last.tabled:
		case !e.Is(twin.Traversable):
			unknown[name]++
			continue
		case last.kind == attack.Silent:
			last.kind = d.b.Table.Define(name, attack.Reported)
		}
		s := attack.Step{From: holds(e.From), To: holds(e.To), Kind: last.kind, Fact: fact(i)}
		if !d.places.needed[e.From] && d.b.Table.Kinds[s.Kind].Remedy != "" {
			s.Fixes = d.fix("remove-relationship", e.From, e.To, d.t.Words[e.Kind])
		}
		d.b.Add(s)
	}
	if len(unknown) > 0 {
		var kinds []string
		for _, name := range slices.Sorted(maps.Keys(unknown)) {
			kinds = append(kinds, fmt.Sprintf("%s (%d)", name, unknown[name]))
		}
		d.Gaps = append(d.Gaps, "Edges of unknown kinds are kept but not followed: "+strings.Join(kinds, ", ")+
			`. To follow one, give it a probability under "steps" in the site file.`)
	}
}
