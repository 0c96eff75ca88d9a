package reach

import (
	"slices"

	"glacis/internal/twin"
)

const (
	maxCalls        = 64 // chains within chains; the kernel allows 16
	maxTranslations = 4  // of one connection, which ends a loop between two routers
)

// filter returns what a device lets pass of a box that comes in by an interface, after any translation.
func (s *site) filter(d *device, in string, b box) (passed []box) {
	unseen := b.to
	for _, set := range d.sets {
		unseen = unseen.without(set.sees)
		w := walk{site: s, device: d, set: set, in: in, translating: true}
		w.start(set.Translate, b.towards(set.sees), func(r *rule, b box) {
			if r == nil || r.Verdict != twin.Translate {
				passed = append(passed, w.admit(b, false)...)
			} else if b.translations < maxTranslations {
				passed = append(passed, w.translate(r, b)...)
			}
		})
	}
	if len(unseen) > 0 {
		passed = append(passed, b.towards(unseen))
	}
	return passed
}

// walk is one box's way through one rule set.
type walk struct {
	*site
	device      *device
	set         *ruleSet
	in          string
	translating bool // in the chains of NAT, where the first match alone counts
	translated  bool
	accept      func(*rule, box)
	blocked     []region // what cannot get as far as the current rule
}

// admit runs the filtering chains.
func (w walk) admit(b box, translated bool) (passed []box) {
	w.translating, w.translated = false, translated
	keep := func(r *rule, b box) {
		// A host that allows by default is as one without rules: closing that default is no small fix.
		if r != nil && (w.device.router || r.Text != "") {
			b = b.needing(r.permit)
		}
		passed = append(passed, b)
	}
	w.start(w.set.Input, b.towards(w.device.own), keep)
	b.to = b.to.without(w.device.own)
	w.start(w.set.Forward, b, keep)
	return passed
}

// translate sends a box where a rule of destination NAT says, and filters it there.
func (w walk) translate(r *rule, b box) (passed []box) {
	// What is addressed to the target already stays as it is, and the kernel does not count it as translated.
	target := w.target(r.To, b)
	same := region{b.from, target, nil}
	if r.To.Shift == 0 {
		same.ports = translatePorts(b.ports, r.To)
	}
	passed = w.admit(b.within(b.and(same)), false)
	var pieces []box
	changed, _ := b.without([]region{same})
	for _, c := range changed {
		if w.device.router {
			pieces = append(pieces, w.apart(b.within(c))...)
		} else {
			pieces = append(pieces, b.within(c))
		}
	}
	for _, before := range pieces {
		after := before.needing(r.permit)
		after.translations++
		after.to, after.ports = target, translatePorts(before.ports, r.To)
		unknown := true
		for id := range after.to.all() {
			unknown = unknown && w.segments[id].endpoints == 0
		}
		for _, p := range w.admit(after, true) {
			passed = append(passed, p)
			// Behind it is a container, or a host that no file lists. A scan shows its service at the front address.
			if unknown {
				passed = append(passed, p.within(region{p.from, before.to.and(w.device.own), before.ports}))
			}
		}
	}
	return passed
}

// target returns where a translation leads. With no address, that is the device's own on the interface of arrival.
func (w walk) target(to twin.Translation, b box) set {
	if to.Address.IsValid() {
		return w.at(to.Address)
	}
	if !w.device.router {
		return b.to
	}
	for _, n := range w.device.sides {
		if here := n.attached.and(w.device.own); n.name == w.in && w.in != "" && len(here) > 0 {
			return here
		}
	}
	return w.device.own
}

func translatePorts(ports set, to twin.Translation) set {
	list := portList(ports)
	shift := func(port uint16) uint16 { return uint16(min(max(int(port)+to.Shift, 0), 65535)) }
	for i, p := range list {
		if to.First != 0 {
			list[i].First, list[i].Last = to.First, max(to.First, to.Last)
		} else {
			list[i].First, list[i].Last = shift(p.First), shift(p.Last)
		}
	}
	return portSet(list)
}

// start runs a box through a chain and its default. With no such chain, all of it is accepted by a nil rule.
func (w walk) start(name string, b box, accept func(*rule, box)) {
	c := w.set.chains[name]
	switch {
	case b.empty():
	case c == nil:
		accept(nil, b)
	default:
		w.accept, w.blocked = accept, nil
		if w.blocked = w.run(c, b, 0); c.policy != nil {
			w.let(c.policy, b)
		}
	}
}

// run takes a box through a chain. It returns the regions that surely end there, and so never come back to the caller.
func (w *walk) run(c *chain, b box, depth int) (ended []region) {
	var left []region // may have returned already
	outer := len(w.blocked)
	end := func(r region) {
		w.blocked = append(w.blocked, r)
		if len(left) == 0 {
			ended = append(ended, r)
		} else if pieces, exact := r.without(left); exact {
			ended = append(ended, pieces...)
		}
	}
	for i := range c.rules {
		r := &c.rules[i]
		if !b.meets(r.may) || r.Translated && !w.translated || r.Untranslated && w.translated {
			continue
		}
		may, must := onSide(r.In, w.in)
		if !may {
			continue
		}
		hit := b.within(b.and(r.may))
		hit.doubtful = b.doubtful || r.doubtful || !must
		var sure region
		if must {
			sure = b.and(r.must)
		}
		switch r.Verdict {
		case twin.Allow, twin.Translate:
			if w.let(r, hit); w.translating && !sure.empty() {
				end(sure)
			}
		case twin.Deny:
			if !sure.empty() {
				end(sure)
			}
		case twin.Jump, twin.Goto:
			if r.target == nil || depth >= maxCalls {
				w.warn("%s: chain %q is missing or calls itself, so it may let anything pass", r.Place, r.Target)
				hit.doubtful = true
				w.let(nil, hit)
				break
			}
			for _, e := range w.run(r.target, hit, depth+1) {
				if e.meets(sure) {
					end(e.and(sure))
				}
			}
		}
		if r.Verdict == twin.Return || r.Verdict == twin.Goto {
			if left = append(left, hit.region); !sure.empty() {
				w.blocked = append(w.blocked, sure)
			}
		}
	}
	w.blocked = slices.Delete(w.blocked, outer, len(w.blocked))
	return ended
}

// let accepts whatever of a box has not been stopped before.
func (w *walk) let(r *rule, b box) {
	pieces, exact := b.without(w.blocked)
	if !exact {
		b.doubtful = true
		w.warn("%s has too many overlapping denials to apply them all, so the later ones may let connections pass", w.device.name)
	}
	for _, p := range pieces {
		w.accept(r, b.within(p))
	}
}
