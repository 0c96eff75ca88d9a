package twin

import "slices"

// replaces reports whether a record was made after another. Files of one import that carry no date stand side by side.
func (r *record) replaces(old *record) bool {
	if r.source.Dated && old.source.Dated {
		return r.source.Collected.After(old.source.Collected)
	}
	return r.source.Import > old.source.Import
}

func (r *record) lists(p Port) bool {
	if r.open == nil { // a tarpit answers on every port
		r.open = make(map[Port]bool, len(r.Services))
		for _, s := range r.Services {
			r.open[s.Port] = true
		}
	}
	return r.open[p]
}

func covered(runs []Ports, p Port) bool {
	return slices.ContainsFunc(runs, func(r Ports) bool { return r.Has(p) })
}

// sameView reports whether two scans looked at the same address from the same place, as far as they say.
func (r *record) sameView(old *record) bool {
	differ := r.scan.From != "" && old.scan.From != "" && r.scan.From != old.scan.From
	return !differ && r.address() == old.address()
}

func (r *record) sameProfile(old *record) bool {
	return r.scan.Scanner == old.scan.Scanner && r.scan.Profile != "" && r.scan.Profile == old.scan.Profile &&
		(r.Credentialed || !old.Credentialed)
}

// foundClosed reports whether a newer scan shows that a port which an older one found open is no longer so.
func (r *record) foundClosed(old *record, p Port) bool {
	return r.scan != nil && old.scan != nil && r.replaces(old) && r.sameView(old) &&
		(r.scan.TellsClosed || r.scan.Scanner == old.scan.Scanner && !r.scan.Partial) &&
		covered(r.scan.Probed, p) && !covered(r.Silent, p) && !r.lists(p)
}

// couldSee reports whether a newer scan would have reported an older finding, were it still there.
func (r *record) couldSee(old *record, f Finding, v *Vulnerability) bool {
	if r.scan == nil || old.scan == nil || !r.replaces(old) {
		return false
	}
	if !f.NeedsLogin && f.Port != (Port{}) && r.foundClosed(old, f.Port) {
		return true
	}
	if r.scan.Scanner != old.scan.Scanner || !r.scan.ran(v) || f.NeedsLogin && !r.Credentialed {
		return false
	}
	if f.Port == (Port{}) {
		return f.NeedsLogin || r.sameView(old) && (r.sameProfile(old) || r.scan.probedAllOf(old.scan))
	}
	return r.lists(f.Port) || (f.NeedsLogin || r.sameView(old)) && !covered(r.Silent, f.Port) &&
		(r.sameProfile(old) || covered(r.scan.Probed, f.Port))
}

func (s *Scan) ran(v *Vulnerability) bool {
	_, byCheck := slices.BinarySearch(s.Checks, v.Check)
	_, byFamily := slices.BinarySearch(s.Checks, v.Family)
	return !s.Partial && !slices.Contains(s.Skipped, v.Family) && (len(s.Checks) == 0 || byCheck || byFamily)
}

// probedAllOf reports whether the scan is known to be no narrower than an older one.
func (s *Scan) probedAllOf(old *Scan) bool {
	wanted := old.Probed
	if len(wanted) == 0 {
		wanted = []Ports{{TCP, 1, 65535}}
	}
	return !slices.ContainsFunc(wanted, func(w Ports) bool {
		return !slices.ContainsFunc(s.Probed, func(r Ports) bool {
			return r.Transport == w.Transport && r.First <= w.First && w.Last <= r.Last
		})
	})
}

// probedControlPorts reports whether a scan would have found any control protocol. One that does not spell out its
// ports is taken at its word only if it looked for vulnerabilities.
func (r *record) probedControlPorts() bool {
	if len(r.scan.Probed) == 0 {
		return !r.scan.Partial
	}
	return !slices.ContainsFunc(Protocols, func(p Protocol) bool {
		return p.Control && (!covered(r.scan.Probed, p.Port) || covered(r.Silent, p.Port))
	})
}
