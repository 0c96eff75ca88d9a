package directory

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// Bits of a trust's attributes ([MS-ADTS] 6.1.6.7.9).
const (
	trustQuarantined     = 0x4
	trustBetweenForests  = 0x8
	trustSelective       = 0x10
	trustWithinForest    = 0x20
	trustTreatAsExternal = 0x40
	trustNoDelegation    = 0x200
	trustDelegation      = 0x800
)

// answer is what a collection says about a setting.
type answer uint8

const (
	no answer = iota
	notCollected
	yes
)

// unconfirmed is the share of its probability that a step keeps when the collector's word can mean either.
const unconfirmed = 0.5

func answerOf(value, known bool) answer {
	switch {
	case !known:
		return notCollected
	case value:
		return yes
	}
	return no
}

// trust is one direction of a trust: the trusting domain accepts the accounts of the trusted one. Each side keeps its
// own record, and each setting counts only on the side that enforces it.
type trust struct {
	trusting, trusted twin.NodeID
	fact              int32
	sameForest        bool
	wholeForest       bool   // it extends to every domain of both forests
	selective         bool   // the trusting side admits only accounts that are named on each computer
	acceptsHistory    answer // the trusting side does not filter identifiers of its own out of the other's tickets
	ambiguous         bool   // see read
	delegates         answer // the trusted side lets its tickets be forwarded to the other
}

// trusts is how the domains hang together.
type trusts struct {
	all      []*trust
	forest   map[twin.NodeID]twin.NodeID // one domain stands for each forest
	accepted map[twin.NodeID][]twin.NodeID
}

func (e *estate) findTrusts() {
	e.trusts = trusts{forest: map[twin.NodeID]twin.NodeID{}, accepted: map[twin.NodeID][]twin.NodeID{}}
	byEnds := map[[2]twin.NodeID]*trust{}
	for i, edge := range e.edges("Trust") {
		settings, _ := url.ParseQuery(e.t.Words[edge.Detail])
		var ways [][2]twin.NodeID
		switch inbound, outbound := [2]twin.NodeID{edge.To, edge.From}, [2]twin.NodeID{edge.From, edge.To}; settings.Get("trustdirection") {
		case "0", "disabled":
		case "1", "inbound":
			ways = append(ways, inbound)
		case "2", "outbound":
			ways = append(ways, outbound)
		default:
			ways = append(ways, inbound, outbound)
		}
		for _, ends := range ways {
			if byEnds[ends] == nil {
				byEnds[ends] = &trust{trusting: ends[0], trusted: ends[1], fact: fact(i), acceptsHistory: notCollected, delegates: notCollected}
				e.trusts.all = append(e.trusts.all, byEnds[ends])
			}
			byEnds[ends].read(settings, edge.From)
		}
	}
	e.findForests()
}

// read takes in one side's record. Format version 4 has numbers where later ones have words.
func (t *trust) read(settings url.Values, side twin.NodeID) {
	kind := settings.Get("trusttype")
	attributes, err := strconv.ParseInt(settings.Get("trustattributes"), 10, 64)
	exact := err == nil
	t.sameForest = t.sameForest || attributes&trustWithinForest != 0 || slices.Contains([]string{"0", "1", "parentchild", "crosslink", "treeroot"}, kind)
	t.wholeForest = t.wholeForest || attributes&trustBetweenForests != 0 || kind == "2" || kind == "forest"
	if side == t.trusted {
		delegates, err := strconv.ParseBool(settings.Get("tgtdelegationenabled"))
		if t.delegates = answerOf(delegates, err == nil); err != nil && exact {
			t.delegates = answerOf(attributes&(trustDelegation|trustNoDelegation|trustQuarantined) == trustDelegation, true)
		}
		return
	}
	t.selective = attributes&trustSelective != 0
	filters, err := strconv.ParseBool(settings.Get("sidfilteringenabled"))
	if exact {
		filters = attributes&trustQuarantined != 0 || attributes&(trustBetweenForests|trustTreatAsExternal) == trustBetweenForests
	}
	t.acceptsHistory = answerOf(!filters, exact || err == nil)
	// Collectors from before these two fields report only quarantine, which a forest trust does not need to filter.
	t.ambiguous = t.wholeForest && !exact && !settings.Has("tgtdelegationenabled")
}

func (e *estate) findForests() {
	forest := e.trusts.forest
	join := func(a, b twin.NodeID) {
		if a, b = e.forestOf(a), e.forestOf(b); a != b {
			forest[max(a, b)] = min(a, b)
		}
	}
	for _, t := range e.trusts.all {
		if t.sameForest {
			join(t.trusting, t.trusted)
		}
	}
	for _, domain := range e.domains {
		if root, ok := e.node(domain).Prop("forestrootidentifier"); ok {
			if i := slices.IndexFunc(e.domains, func(n twin.NodeID) bool { return strings.EqualFold(e.node(n).ID, root) }); i >= 0 {
				join(domain, e.domains[i])
			}
		}
	}
	members := map[twin.NodeID][]twin.NodeID{}
	for _, domain := range e.domains {
		members[e.forestOf(domain)] = append(members[e.forestOf(domain)], domain)
	}
	for _, domain := range e.domains {
		accepted := slices.Clone(members[e.forestOf(domain)])
		for _, t := range e.trusts.all {
			switch {
			case t.sameForest || t.selective:
			case t.wholeForest && e.sameForest(t.trusting, domain):
				accepted = append(accepted, members[e.forestOf(t.trusted)]...)
			case t.trusting == domain:
				accepted = append(accepted, t.trusted)
			}
		}
		slices.Sort(accepted)
		e.trusts.accepted[domain] = slices.Compact(accepted)
	}
}

// forestOf returns the domain that stands for a domain's forest.
func (e *estate) forestOf(domain twin.NodeID) twin.NodeID {
	for {
		next, ok := e.trusts.forest[domain]
		if !ok {
			return domain
		}
		domain = next
	}
}

func (e *estate) sameForest(a, b twin.NodeID) bool { return e.forestOf(a) == e.forestOf(b) }

// acceptedBy returns the domains whose accounts can authenticate to a domain, itself among them.
func (e *estate) acceptedBy(domain twin.NodeID) []twin.NodeID { return e.trusts.accepted[domain] }

// trustSteps adds what control of one domain gives in another.
func (d *deriver) trustSteps() {
	var unclear []string
	for _, t := range d.trusts.all {
		inward := attack.Step{From: holds(t.trusted), To: holds(t.trusting), Fact: t.fact}
		if t.sameForest {
			inward.Kind = d.kind("SameForestTrust")
			d.b.Add(inward)
			continue
		}
		if t.acceptsHistory == yes {
			inward.Kind, inward.Fixes = d.kind("SpoofSIDHistory"), d.fix("filter-sids", t.trusted, t.trusting, "")
			if t.ambiguous {
				inward.Probability = d.b.Chance(inward.Kind, unconfirmed)
				inward.Note = "unconfirmed: this collector reports the same for a forest trust that does filter"
			}
			d.b.Add(inward)
		}
		if t.delegates == yes && d.hasDelegableController(t.trusted) {
			d.b.Add(attack.Step{From: holds(t.trusting), To: holds(t.trusted), Kind: d.kind("AbuseTGTDelegation"), Fact: t.fact,
				Fixes: d.fix("end-trust-delegation", t.trusting, t.trusted, "")})
		}
		d.trustKeyStep(t)
		if t.acceptsHistory == notCollected || t.acceptsHistory == yes && t.ambiguous || t.delegates == notCollected && t.wholeForest {
			ends := []string{d.node(t.trusting).Label(), d.node(t.trusted).Label()}
			slices.Sort(ends)
			unclear = append(unclear, strings.Join(ends, " and "))
		}
	}
	slices.Sort(unclear)
	d.gap(len(unclear) > 0, "SID filtering or ticket delegation is not fully known for the trusts between %s; collect both sides with a current SharpHound.",
		few(slices.Compact(unclear)))
}

// trustKeyStep adds the trusting domain's hold on its account in the trusted one. Older collectors leave that account
// out; it is then known only to be among the Domain Users.
func (d *deriver) trustKeyStep(t *trust) {
	s := attack.Step{From: holds(t.trusting), Kind: d.kind("HasTrustKeys"), Fact: t.fact, Fixes: d.fix("confine-trust-account", t.trusting, t.trusted, "")}
	name, ok := d.node(t.trusting).Prop("netbios")
	if !ok {
		name, _, _ = strings.Cut(d.node(t.trusting).Name, ".")
	}
	account, ok := d.dollarUsers[strings.ToUpper(name+"$@"+d.node(t.trusted).Name)]
	if !ok {
		account, ok = d.builtInOf(t.trusted, ridDomainUsers)
		s.Note = "through the trust's own account"
	}
	if ok && !d.node(account).Is(twin.Disabled) {
		s.To = holds(account)
		d.b.Add(s)
	}
}
