package detect

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"glacis/internal/nn/metric"
	"glacis/internal/traffic"
)

const mostEvidence = 4 // of each kind

func rounded(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 5, 64), 64)
	return x
}

func describeListing(l *listing) string {
	if l == nil {
		return ""
	}
	text := fmt.Sprintf("%s exchanged %s traffic with %s, and threat intelligence lists %s", l.event.Client().Addr(), l.event.Protocol, l.event.Server().Addr(), l.Indicator)
	if l.event.Protocol == traffic.DNS && l.Name != "" {
		text = fmt.Sprintf("%s looked up %s, and threat intelligence lists %s", l.event.Client().Addr(), l.event.Text, l.Indicator)
	}
	if l.About != "" {
		text += " (" + l.About + ")"
	}
	return text + "."
}

func (all *incidents) evidence(in *incident) (evidence []Evidence) {
	if l := in.strongest.listed; l != nil {
		return []Evidence{{Kind: OfIndicator, Name: l.String(), Host: in.source.String(), Text: describeListing(l)}}
	}
	if in.strongest.plant {
		evidence = all.tagEvidence(in)
	}
	if a := in.acted.act; a != nil {
		evidence = append(evidence, all.actEvidence(in, a)...)
	}
	if len(evidence) == 0 {
		evidence = append(evidence, Evidence{Kind: OfFeature, Name: "traffic", Text: "The traffic of these seconds is like that of a labelled attack."})
	}
	return evidence
}

// tagEvidence names the tags that were furthest from their predictions, and plots the first two.
func (all *incidents) tagEvidence(in *incident) (evidence []Evidence) {
	v := in.peak.verdict
	weights := make([]float32, len(v.Surprise))
	for j := range weights {
		if v.Seen[j] == v.Seen[j] {
			weights[j] = max(v.Surprise[j], -v.Surprise[j]) + max(v.Lasting[j], -v.Lasting[j])/2 + max(in.peak.memory[j], -in.peak.memory[j])
		}
	}
	for _, j := range metric.Order(weights)[:min(len(weights), mostEvidence)] {
		if weights[j] == 0 || len(evidence) > 0 && weights[j] < 5 {
			break
		}
		seen, expected := rounded(v.Seen[j]), rounded(v.Expected[j])

		e := Evidence{Kind: OfTag, Name: all.model.tags[j], Expected: &expected, Seen: &seen,
			Text: fmt.Sprintf("%s was %v where %v was expected.", all.model.tags[j], seen, expected)}
		if max(v.Surprise[j], -v.Surprise[j]) < 3 { // these two values alone would only puzzle
			e.Text = fmt.Sprintf("%s had been off its expected course for a while, and was now %v.", all.model.tags[j], seen)
		}
		for _, s := range in.plotted {
			if len(evidence) < 2 && s.verdict != nil && s.verdict.Seen[j] == s.verdict.Seen[j] {
				e.Series = append(e.Series, Point{s.read, rounded(s.verdict.Expected[j]), rounded(s.verdict.Seen[j])})
			}
		}
		evidence = append(evidence, e)
	}
	return evidence
}

// actEvidence names what a source did beyond its habit, who it is, and what it wrote.
func (all *incidents) actEvidence(in *incident, a *act) (evidence []Evidence) {
	host, limits := a.source.String(), all.baseline.limits(a.source)
	var beyond []int
	for f, seen := range a.now {
		if _, telling := harmless[f]; seen > limits[f] && (telling || f == freshReads || f == freshWrites || f == stops) && (f < portable || all.baseline.home) {
			beyond = append(beyond, f)
		}
	}
	ratio := func(f int) float32 { return (a.now[f] + 1) / (limits[f] + 1 + harmless[f]/10) }
	slices.SortStableFunc(beyond, func(f, g int) int { return cmp.Compare(ratio(g), ratio(f)) })
	for _, f := range beyond[:min(len(beyond), mostEvidence-1)] {
		seen, expected := float64(a.now[f]), float64(limits[f])
		e := Evidence{Kind: OfFeature, Name: featureNames[f], Host: host, Expected: &expected, Seen: &seen,
			Text: fmt.Sprintf("%s%s by %s: %v in a second", strings.ToUpper(featureNames[f][:1]), featureNames[f][1:], host, seen)}
		if all.baseline.Seconds > 0 {
			e.Text += fmt.Sprintf(", where the most in normal operation was %v", expected)
		}
		e.Text += "."
		for i := 0; len(evidence) == 0 && i < len(in.plotted); i++ {
			point := Point{Time: in.plotted[i].time(), Expected: expected}
			if k := slices.IndexFunc(in.plotted[i].acts, func(other *act) bool { return other.source == a.source }); k >= 0 {
				point.Seen = float64(in.plotted[i].acts[k].now[f])
			}
			e.Series = append(e.Series, point)
		}
		evidence = append(evidence, e)
	}
	who := Evidence{Kind: OfHost, Name: host, Text: host + " is a known source."}
	if a.stranger.IsValid() {
		who.Text = fmt.Sprintf("%s sent a change to %s, which had not heard from it in normal operation.", host, a.stranger)
	} else if a.flags[flagSource] {
		who.Text = host + " is not among the known or authorised sources."
	}
	evidence = append(evidence, who)
	for _, w := range a.written[:min(len(a.written), mostEvidence)] {
		e := Evidence{Kind: OfTag, Name: w.point, Host: w.server.String(), Text: fmt.Sprintf("%s wrote %s on %s.", host, w.point, w.server)}
		if math.Abs(w.value) <= math.MaxFloat32 {
			e.Seen, e.Text = new(rounded(w.value)), fmt.Sprintf("%s set %s on %s to %v.", host, w.point, w.server, rounded(w.value))
		}
		evidence = append(evidence, e)
	}
	return evidence
}
