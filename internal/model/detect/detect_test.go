package detect_test

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"glacis/internal/format/tap"
	"glacis/internal/model/detect"
	"glacis/internal/testkit"
	"glacis/internal/traffic"
)

type renumbering struct {
	traffic.Receiver
	from, to netip.Addr
}

func (r renumbering) Event(e *traffic.Event) error {
	for _, end := range []*netip.AddrPort{&e.Src, &e.Dst} {
		if end.Addr() == r.from {
			*end = netip.AddrPortFrom(r.to, end.Port())
		}
	}
	return r.Receiver.Event(e)
}

func TestClassesDoNotDependOnTheAttackersAddress(t *testing.T) {
	recording := func(run string) detect.Recording {
		return func(ctx context.Context, to traffic.Receiver) error {
			r, err := tap.Options{}.Open([]string{testkit.Data(t, "ics/simlab/"+run+".pcapng")})
			if err == nil {
				_, err = r.Play(ctx, to)
			}
			return err
		}
	}
	labels, err := tap.Options{}.Labels(testkit.Data(t, "ics/simlab/intervals.csv"))
	if err != nil {
		t.Fatal(err)
	}
	m, _, err := detect.Train(t.Context(), recording("24-30_29"), detect.Training{Labels: labels, Seed: 1, Effort: 0.05})
	if err != nil {
		t.Fatal(err)
	}
	attacker, other := netip.MustParseAddr("192.168.0.1"), netip.MustParseAddr("192.168.0.177")
	classes := func(as netip.Addr, authorised []netip.Prefix) (found []string) {
		o := detect.Options{Method: detect.Forest}
		o.Authorised.Sources = authorised
		d := m.Detector(o, func(a detect.Alert) error {
			if !a.Open && a.Basis == detect.ByClassifier {
				found = append(found, fmt.Sprint(a.Start.Unix(), a.End.Unix(), a.Class))
			}
			return nil
		})
		if err := recording("29-46_04")(t.Context(), renumbering{d, attacker, as}); err != nil || d.Close() != nil {
			t.Fatal(err)
		}
		return found
	}
	want, got := classes(attacker, nil), classes(other, []netip.Prefix{netip.PrefixFrom(other, 32)})
	if len(want) < 3 || !slices.Equal(got, want) {
		t.Errorf("renumbered and authorised:\n%q, want\n%q", got, want)
	}
}
