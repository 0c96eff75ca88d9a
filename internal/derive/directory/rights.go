package directory

import (
	"math/bits"
	"slices"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// right is what an access entry lets its holder do.
type right uint8

const (
	control  right = 1 << iota // take the object over
	enables                    // also enable it, if it is a disabled account
	rewrites                   // change its permissions, and so what its children inherit
	links                      // link a policy to it, if it is an OU or domain
	remote                     // only log on to it, which takes a connection
)

var rights = map[string]right{
	"GenericAll": control | enables | rewrites, "WriteDacl": control | enables | rewrites,
	"WriteOwner": control | enables | rewrites, "Owns": control | enables | rewrites,
	"OwnsLimitedRights": control | enables, "WriteOwnerLimitedRights": control | enables,
	"GenericWrite": control | enables | links, "WriteAccountRestrictions": control | enables, "WriteGPLink": links,
	"AllExtendedRights": control, "ForceChangePassword": control, "AddMember": control, "AddSelf": control,
	"AddKeyCredentialLink": control, "WriteSPN": control, "AddAllowedToAct": control, "ReadGMSAPassword": control,
	"ReadLAPSPassword": control | remote, "WriteAltSecurityIdentities": control, "WritePublicInformation": control,
}

func isRight(kind string) bool { return rights[kind] != 0 }

// entry is an access entry as a step takes it. Objects with equal lists of them share one hub.
type entry struct {
	who    twin.NodeID
	fix    attack.FixID // or -1
	kind   attack.KindID
	source uint16
	stale  bool
}

// rightSteps turns access entries into steps. Most entries are inherited or are Windows' defaults, and the same on
// thousands of objects; those go through a hub, so that the steps grow with the objects and not with their entries.
func (d *deriver) rightSteps() {
	powers, kinds := make([]right, len(d.t.Words)), make([]attack.KindID, len(d.t.Words))
	for w, name := range d.t.Words {
		if powers[w] = rights[name]; powers[w] != 0 {
			kinds[w] = d.kind(name)
		}
	}
	d.findPlaces()
	hubs, writeSPN := map[uint64]attack.State{}, d.kind("WriteSPN")
	var shared [2][]entry // without and with the need to reach the host
	var facts [2][]int32
	for i := range d.t.Nodes {
		n := twin.NodeID(i)
		in, first := d.t.In(n)
		container, disabled := d.isContainer(n), d.node(n).Is(twin.Disabled)
		limits, isTemplate := d.ownerLimitOf(n), d.node(n).Kind == twin.CertTemplate
		for j := range in {
			e, power, kind := &in[j], powers[in[j].Kind], kinds[in[j].Kind]
			if limits != (ownerLimit{}) {
				if l, name := limits.of(d.t.Words[e.Kind]); l.limited {
					power, kind = l.left, d.kind(name)
				} else if d.identity[e.From].ownerRights {
					continue
				}
			}
			if kind == writeSPN && d.node(n).Kind == twin.Computer { // nobody guesses a machine's password
				continue
			}
			// On a template, the extended rights are only those to enrol.
			if power == 0 || (disabled || isTemplate) && power&enables == 0 || e.Is(twin.NotTraversable) {
				continue
			}
			for _, f := range d.fixesOfRight(first + j) {
				s := attack.Step{From: holds(e.From), To: holds(n), Kind: kind, Fact: fact(first + j)}
				s.Fixes = d.only(f)
				switch {
				case container:
					d.containerRight(s, n, power)
				case power&control == 0:
				case f < 0 || e.Is(twin.Inherited):
					list := min(power&remote, 1)
					shared[list] = append(shared[list], entry{e.From, f, s.Kind, e.Source, e.Is(twin.StaleEdge)})
					facts[list] = append(facts[list], s.Fact)
				case power&remote != 0:
					d.addRemote(s, n, adminPorts)
				default:
					d.b.Add(s)
				}
			}
		}
		for list, entries := range shared {
			if len(entries) == 0 {
				continue
			}
			var signature uint64
			for _, e := range entries {
				signature = mix(mix(signature, uint64(e.who)<<32|uint64(uint32(e.fix))), e.rest())
			}
			hub, ok := hubs[signature]
			if !ok {
				hub = d.hubOf(entries, facts[list])
				hubs[signature] = hub
			}
			if s := (attack.Step{From: hub, To: holds(n)}); list == 0 {
				d.b.Add(s)
			} else {
				d.addRemote(s, n, adminPorts)
			}
			shared[list], facts[list] = entries[:0], facts[list][:0]
		}
	}
}

// mix folds a value into a 64-bit hash. The constants are wyhash's.
func mix(hash, value uint64) uint64 {
	high, low := bits.Mul64(hash^0xa0761d6478bd642f, value^0xe7037ed1a0b428db)
	return high ^ low
}

func (e entry) rest() uint64 {
	rest := uint64(e.kind)<<32 | uint64(e.source)<<1
	if e.stale {
		rest++
	}
	return rest
}

func (d *deriver) hubOf(entries []entry, facts []int32) attack.State {
	hub := d.b.State(twin.None)
	for i, e := range entries {
		s := attack.Step{From: holds(e.who), To: hub, Kind: e.kind, Fact: facts[i], Fixes: d.only(e.fix)}
		if !slices.Contains(entries[max(0, i-2):i], e) {
			d.b.Add(s)
		}
	}
	return hub
}

// containerRight adds what a right on an OU, container or domain gives: control of what inherits from it, or only the
// means to link a policy.
func (d *deriver) containerRight(s attack.Step, n twin.NodeID, power right) {
	kind := d.node(n).Kind
	if power&rewrites != 0 || kind == twin.Domain && s.Kind == d.kind("AllExtendedRights") {
		if kind == twin.Domain && power&rewrites != 0 && slices.Contains(administrators, int(d.identity[s.From].rid)) {
			s.Probability = 1 // they need not use the right to have the domain
		}
		d.b.Add(s)
		// A linked policy also reaches objects whose permissions are protected. It takes a policy to link, which an
		// intruder can make where ordinary accounts may add computers.
		// A site has no other way to its controllers.
		quota, _ := d.node(d.domainOr(n, n)).Int("machineaccountquota")
		if kind != twin.ADSite && (kind != twin.OU || len(s.Fixes) == 0 || quota <= 0) {
			return
		}
	} else if power&links == 0 || kind == twin.Container {
		return
	}
	if link := d.kind("WriteGPLink"); s.Kind != link {
		s.Probability, s.Note = d.b.Chance(link, d.b.Table.Kinds[s.Kind].Probability), "by linking a policy"
	}
	s.To = d.policy(n, true)
	d.b.Add(s)
}

// words returns which of the twin's words are among these.
func (e *estate) words(names ...string) []bool {
	wanted := make([]bool, len(e.t.Words))
	for _, name := range names {
		if w := e.t.Lookup(name); w >= 0 {
			wanted[w] = true
		}
	}
	return wanted
}

// eachGrant yields who has any of the wanted rights on an object, once for each place that grants it, with the fix
// there or -1. An owner whose rights are limited has just those of OWNER RIGHTS.
func (d *deriver) eachGrant(n twin.NodeID, wanted []bool, yield func(who twin.NodeID, fix attack.FixID, fact int32)) {
	in, first := d.t.In(n)
	limits := d.ownerLimitOf(n)
	for i := range in {
		e := &in[i]
		has := wanted[e.Kind] && !d.identity[e.From].ownerRights
		if l, _ := limits.of(d.t.Words[e.Kind]); l.limited {
			has = slices.ContainsFunc(in, func(left twin.Edge) bool {
				return d.identity[left.From].ownerRights && wanted[left.Kind] && (left.Is(twin.Inherited) || d.t.Words[e.Kind] == "Owns")
			})
		}
		if has {
			for _, f := range d.fixesOfRight(first + i) {
				yield(e.From, f, fact(first+i))
			}
		}
	}
}

// grants returns who has any of these rights on an object, once for each place that grants it.
func (d *deriver) grants(n twin.NodeID, names ...string) []grant {
	var all []grant
	d.eachGrant(n, d.words(names...), func(who twin.NodeID, fix attack.FixID, fact int32) {
		g := grant{who: who, fact: fact}
		if fix >= 0 {
			g.fixes = []attack.FixID{fix}
		}
		all = append(all, g)
	})
	return all
}
