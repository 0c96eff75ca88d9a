package detect

import (
	"fmt"
	"math"
	"net/netip"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
)

const (
	leastGap = 10 * time.Second // of quiet, after which an incident has ended
	// A listed host is often called only now and then.
	indicatorGap = 10 * time.Minute
	mostOpen     = 256
	leadSteps    = 30  // before an incident, that its plot shows
	mostPlotted  = 300 // steps; beyond that every other is dropped
)

// incidents merges findings.
type incidents struct {
	model    *Model
	baseline *Baseline
	site     string
	raise    func(Alert) error
	gap      time.Duration

	open []*incident
	lead []*step
}

type incident struct {
	id         string
	start, end time.Time
	source     netip.Addr
	targets    []netip.Addr
	// strongest is the finding with the highest score, in the step peak; acted is the like among those with an act.
	strongest, acted finding
	peak             *step
	plotted          []*step
	stride, skipped  int
}

func (in *incident) fits(f *finding) bool {
	if a, b := in.strongest.listed, f.listed; a != nil || b != nil {
		return a != nil && b != nil && a.Indicator == b.Indicator && in.source == f.source()
	}
	return !in.source.IsValid() || !f.source().IsValid() || in.source == f.source()
}

func (all *incidents) update(s *step, found []finding) error {
	err := all.closeWhere(func(in *incident) bool {
		gap := all.gap
		if in.strongest.listed != nil {
			gap = max(gap, indicatorGap)
		}
		changed := slices.ContainsFunc(found, func(f finding) bool { return in.fits(&f) }) &&
			!slices.ContainsFunc(found, func(f finding) bool { return in.fits(&f) && f.class == in.strongest.class })
		return changed || s.time().Sub(in.end).Abs() > gap
	})
	for _, in := range all.open {
		in.plot(s)
	}
	for k := 0; err == nil && k < len(found); k++ {
		f := &found[k]
		i := slices.IndexFunc(all.open, func(in *incident) bool { return in.strongest.class == f.class && in.fits(f) })
		if i >= 0 {
			all.open[i].extend(s, f)
			continue
		}
		if len(all.open) == mostOpen {
			err = all.closeWhere(func(in *incident) bool { return in == all.open[0] })
		}
		in := &incident{start: f.at, stride: 1, plotted: append(slices.Clone(all.lead), s)}
		in.extend(s, f)
		in.id = fmt.Sprintf("d-%012x", xxhash.Sum64(fmt.Append(nil, all.site, in.start.UnixNano(), f.class, in.source, describeListing(f.listed)))>>16)
		if all.open = append(all.open, in); err == nil {
			err = all.raise(all.alert(in, true))
		}
	}
	all.lead = append(all.lead[max(0, len(all.lead)-leadSteps+1):], s)
	return err
}

func (in *incident) plot(s *step) {
	if in.skipped++; in.skipped < in.stride {
		return
	}
	if in.plotted, in.skipped = append(in.plotted, s), 0; len(in.plotted) > mostPlotted {
		for i := range (len(in.plotted) + 1) / 2 {
			in.plotted[i] = in.plotted[2*i]
		}
		in.plotted, in.stride = slices.Delete(in.plotted, (len(in.plotted)+1)/2, len(in.plotted)), 2*in.stride
	}
}

func (in *incident) extend(s *step, f *finding) {
	if f.at.After(in.end) {
		in.end = f.at
	}
	// A classifier is surest once an attack is under way, but the process is most surprised when it begins.
	weight := func(f *finding, s *step) float32 {
		if f.plant {
			return f.score + log1p(largest(s.verdict.Surprise))
		}
		return f.score
	}
	score := max(f.score, in.strongest.score)
	if in.peak == nil || weight(f, s) > weight(&in.strongest, in.peak) {
		in.strongest, in.peak = *f, s
	}
	if in.strongest.score = score; !in.source.IsValid() {
		in.source = f.source()
	}
	target := func(a netip.Addr) {
		if len(in.targets) < mostListed && !slices.Contains(in.targets, a) {
			in.targets = append(in.targets, a)
		}
	}
	if f.listed != nil {
		target(f.listed.event.Server().Addr())
	}
	if f.act == nil {
		return
	}
	if in.acted.act == nil || f.score > in.acted.score && len(f.act.written) >= len(in.acted.act.written) {
		in.acted = *f
	}
	for _, w := range f.act.written {
		target(w.server)
	}
	for i := 0; f.act.past[writes]+f.act.now[writes] == 0 && i < len(f.act.targets); i++ {
		target(f.act.targets[i].Addr())
	}
}

func (all *incidents) closeWhere(ended func(*incident) bool) (err error) {
	var open []*incident
	for _, in := range all.open {
		if !ended(in) {
			open = append(open, in)
		} else if err == nil {
			err = all.raise(all.alert(in, false))
		}
	}
	all.open = open
	return err
}

func (all *incidents) alert(in *incident, open bool) Alert {
	f := in.strongest
	a := Alert{ID: in.id, Site: all.site, Start: in.start.UTC(), End: in.end.UTC(), Open: open, Class: f.class, Basis: f.basis,
		Score: math.Round(float64(f.score)*1000) / 1000, Evidence: all.evidence(in)}
	if in.source.IsValid() {
		a.Source = in.source.String()
	}
	for _, target := range in.targets {
		a.Targets = append(a.Targets, target.String())
	}
	if in.acted.act != nil {
		a.mapTechnique(wordFor(in.acted.act))
	} else {
		a.mapTechnique("control")
	}
	return a
}
