package directory

import (
	"slices"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// renamings derives ESC9 and ESC10. Where certificates are matched to accounts by name alone, whoever may change the
// name of an account that can enrol gets a certificate for any other. Every account may be such a one, so the steps
// meet in one hub for each principal that may enrol, from which a silent step for each template leads on.
type renamings struct {
	*deriver
	byKey map[renamingKey]*renaming
	all   []*renaming
}

type renamingKey struct {
	kind string
	victims
}

// victims are the accounts of a domain's forest within a principal, or only those of them that have a DNS name.
type victims struct {
	principal, domain twin.NodeID
	hostsOnly         bool
}

type renaming struct {
	renamingKey
	hub   attack.State
	notes []string
}

func (r *renamings) collect(c issuing, o *offer) {
	if !o.unattended() || o.suppliesSubject {
		return
	}
	if o.kerberos && c.byName == yes {
		strong := c.fix("enforce-strong-binding", twin.None, c.domain, "")
		if o.noExtension {
			r.variants("ADCSESC9", c, o, slices.Concat(c.templateFix(o, "restore-extension"), strong))
		}
		if c.omitsExtension() {
			r.variants("ADCSESC9", c, o, slices.Concat(c.fix("restore-ca-extension", twin.None, c.ca.id, ""), strong))
		}
		if c.ignoresSID == yes {
			r.variants("ADCSESC9", c, o, strong)
		}
	}
	if o.schannel && c.tlsByName == yes {
		r.variants("ADCSESC10", c, o, c.fix("end-name-mapping", twin.None, c.domain, ""))
	}
}

// variants records variant a, by principal name, and variant b, by DNS name.
func (r *renamings) variants(kind string, c issuing, o *offer, fixes []attack.FixID) {
	for i, applies := range []bool{o.byUserName, o.byHostName} {
		if !applies {
			continue
		}
		for _, g := range o.holders {
			key := renamingKey{kind + "ab"[i:i+1], victims{g.who, c.domain, o.needsHostName}}
			way := r.byKey[key]
			if way == nil {
				way = &renaming{renamingKey: key, hub: r.b.State(twin.None)}
				r.byKey[key], r.all = way, append(r.all, way)
			}
			if !slices.Contains(way.notes, o.note) {
				way.notes = append(way.notes, o.note)
			}
			r.b.Add(attack.Step{From: way.hub, To: holds(c.domain), Fixes: slices.Concat(fixes, g.fixes)})
		}
	}
}

func (r *renamings) addSteps() {
	writers := map[victims][]grant{}
	for _, way := range r.all {
		if _, ok := writers[way.victims]; !ok {
			writers[way.victims] = r.writers(way.victims)
		}
		s := attack.Step{To: way.hub, Kind: r.kind(way.kind), Note: few(way.notes) + ", through " + r.node(way.principal).Label()}
		r.addAll(writers[way.victims], s)
	}
}

// writers returns who may change the attributes of any of the victims, once for each place that grants it.
func (r *renamings) writers(v victims) []grant {
	type key struct {
		who twin.NodeID
		fix attack.FixID
	}
	var all []grant
	seen, unfixable := map[key]bool{}, map[twin.NodeID]bool{}
	names := r.words("GenericAll", "GenericWrite", "WriteDacl", "WriteOwner", "Owns")
	for _, n := range r.within(v.principal).nodes {
		if !r.isAccount(n) || v.hostsOnly && !r.hasHostName(n) || !r.sameForest(r.domain[n], v.domain) {
			continue
		}
		r.eachGrant(n, names, func(who twin.NodeID, fix attack.FixID, fact int32) {
			switch {
			case fix < 0 && !unfixable[who]:
				unfixable[who], all = true, append(all, grant{who, nil, fact})
			case fix >= 0 && !seen[key{who, fix}]:
				seen[key{who, fix}], all = true, append(all, grant{who, []attack.FixID{fix}, fact})
			}
		})
	}
	return all
}
