package twin

import (
	"net/netip"
	"slices"
	"strings"
)

// Add appends what a newer source says. A firewall replaces an earlier one of the same name and version of IP.
func (s *Segmentation) Add(other *Segmentation) {
	if other == nil {
		return
	}
	s.Zones = append(s.Zones, other.Zones...)
	s.Flows = append(s.Flows, other.Flows...)
	s.Routes = append(s.Routes, other.Routes...)
	for _, f := range other.Firewalls {
		namesake := func(old Firewall) bool { return old.Family == f.Family && strings.EqualFold(old.Name, f.Name) }
		i := slices.IndexFunc(s.Firewalls, namesake)
		// Appliances often keep their factory name, so those with no address in common are different ones.
		if own := f.addresses(); i >= 0 && len(own) > 0 {
			if old := s.Firewalls[i].addresses(); len(old) > 0 && !slices.ContainsFunc(own, func(a netip.Addr) bool { return slices.Contains(old, a) }) {
				f.Name += " at " + own[0].String()
				i = slices.IndexFunc(s.Firewalls, namesake)
			}
		}
		if i >= 0 {
			s.Firewalls[i] = f
		} else {
			s.Firewalls = append(s.Firewalls, f)
		}
	}
}

func (f *Firewall) addresses() (own []netip.Addr) {
	for _, i := range f.Interfaces {
		for _, n := range i.Addresses {
			own = append(own, n.Addr())
		}
	}
	return own
}

// mergeSegmentation unites the sources of each site. A file that is imported again replaces its earlier self, so a
// flow that has been taken out of it is gone.
func mergeSegmentation(t *Twin, oldestFirst []Source) {
	type file struct{ site, name string }
	latest := map[file]int{}
	for _, source := range oldestFirst {
		latest[file{source.Site, source.Name}] = source.Import
	}
	for _, source := range oldestFirst {
		for _, facts := range source.Facts {
			part := facts.Segmentation
			if source.Import != latest[file{source.Site, source.Name}] {
				part = Segmentation{Firewalls: part.Firewalls} // they go by their own names: every pfSense file is config.xml
			}
			if len(part.Zones)+len(part.Flows)+len(part.Firewalls)+len(part.Routes) == 0 {
				continue
			}
			if t.SegmentationOf == nil {
				t.SegmentationOf = map[string]*Segmentation{}
			}
			if t.SegmentationOf[source.Site] == nil {
				t.SegmentationOf[source.Site] = &Segmentation{}
			}
			t.SegmentationOf[source.Site].Add(&part)
		}
	}
}
