package decoy_test

import (
	"math"
	"net/netip"
	"slices"
	"testing"

	"glacis/internal/attack"
	"glacis/internal/attack/attacktest"
	"glacis/internal/decoy"
	"glacis/internal/nn"
	"glacis/internal/twin"
)

func anywhere(twin.NodeID) (float64, bool) { return 1, true }

// fork leads from entry 0 through 1 or 2, then 3 or 4 in turn, to target 5. Three intruders in four pass 1 and 3.
func fork() *attack.Scenario {
	table := attack.NewTable()
	b := attack.NewBuilder(table, 6)
	for _, s := range []attack.Step{{From: 0, To: 1, Probability: 0.9}, {From: 0, To: 2, Probability: 0.3},
		{From: 1, To: 3}, {From: 2, To: 4}, {From: 3, To: 5}, {From: 4, To: 5}} {
		s.Kind = table.Kind("GenericAll")
		b.Add(s)
	}
	return attack.NewScenario(b.Graph(), []attack.Entry{{Node: 0}}, []attack.Target{{Node: 5}}, nil)
}

func TestAPlanFiresEarlyAndFollowsAlerts(t *testing.T) {
	p, o := decoy.NewPlanner(fork(), decoy.Mixed, anywhere, 1), decoy.Options{Budget: 1, Penalty: 0.001, Delta: 0.05, Moves: 1}
	first := p.Plan(o, nil, nil).Nodes
	for _, c := range []struct {
		alerts []twin.NodeID
		moves  int
		want   twin.NodeID
	}{{nil, 1, 1}, {[]twin.NodeID{2}, 1, 4}, {[]twin.NodeID{2}, 0, 1}, {[]twin.NodeID{2, 1}, 1, 3}} {
		o.Moves = c.moves
		if got := p.Plan(o, first, c.alerts).Nodes; !slices.Equal(got, []twin.NodeID{c.want}) {
			t.Errorf("alerts %v with %d moves: got %v, want %d", c.alerts, c.moves, got, c.want)
		}
	}
}

func TestCaptureRatesMatchTheProbabilities(t *testing.T) {
	p := decoy.NewPlanner(fork(), decoy.Mixed, anywhere, 1)
	for _, c := range []struct {
		intruder    decoy.Intruder
		decoys      []twin.NodeID
		rate, steps float64
	}{{decoy.ByChance, []twin.NodeID{3}, 0.75, 2}, {decoy.Likeliest, []twin.NodeID{1}, 1, 1}, {decoy.Likeliest, []twin.NodeID{2}, 0, 0},
		{decoy.Wary, []twin.NodeID{1, 3}, 0, 0}, {decoy.Wary, []twin.NodeID{1, 2}, 1, 1}, {decoy.ByChance, []twin.NodeID{0, 5}, 0, 0}} {
		o := p.Episodes(c.intruder, 3000).Run(decoy.Fixed(c.decoys), 0)
		if math.Abs(float64(o.Captures)/float64(o.Episodes)-c.rate) > 0.03 || float64(o.Steps) != c.steps*float64(o.Captures) {
			t.Errorf("%v: got %+v", c, o)
		}
	}
}

func TestPlansKeepToTheirLimits(t *testing.T) {
	for seed := range uint64(12) {
		s := attacktest.Random(seed, attacktest.Shape{Nodes: 60, Steps: 200, Fixes: 30, Entries: 5, Targets: 3, Joint: 0.1})
		p := decoy.NewPlanner(s, decoy.Mixed, func(n twin.NodeID) (float64, bool) { return 1, n%4 != 0 }, seed)
		if seed%6 == 0 {
			var err error
			if p, _, err = p.WithNetwork(t.Context(), nil, func(string, nn.Progress) {}); err != nil {
				t.Fatal(err)
			}
		}
		o := decoy.Options{Budget: 4, Required: 2, Penalty: 0.001, Delta: 0.05, Moves: int(seed % 3)}
		current := p.Plan(o, nil, nil).Nodes
		for alerts := []twin.NodeID{10}; len(alerts) < 5; alerts = append(alerts, twin.NodeID(10*len(alerts)+11)) {
			next := p.Plan(o, current, alerts).Nodes
			moved := slices.DeleteFunc(current, func(n twin.NodeID) bool { return slices.Contains(next, n) })
			if len(next) > o.Budget || len(moved) > o.Moves || slices.ContainsFunc(next, func(n twin.NodeID) bool { return n < 5 || n >= 57 || n%4 == 0 }) {
				t.Fatalf("seed %d: %v, after moving %v", seed, next, moved)
			}
			current = next
		}
	}
}

// Four gates, where no decoy may go, each lead to a host of their own and to one that they share. The shared host is
// on few routes, but a decoy there hears of every intruder in time.
func TestAnticipationFindsTheSensor(t *testing.T) {
	const entry, shared, target = 0, 9, 10
	table := attack.NewTable()
	b := attack.NewBuilder(table, 11)
	add := func(from, to attack.State, p float64) {
		b.Add(attack.Step{From: from, To: to, Probability: p, Kind: table.Kind("GenericAll")})
	}
	for gate := attack.State(1); gate <= 4; gate++ {
		add(entry, gate, 1)
		add(gate, gate+4, 0.9)
		add(gate, shared, 0.05)
		add(gate+4, target, 1)
	}
	add(shared, target, 1)
	s := attack.NewScenario(b.Graph(), []attack.Entry{{Node: entry}}, []attack.Target{{Node: target}}, nil)
	p := decoy.NewPlanner(s, decoy.Mixed, func(n twin.NodeID) (float64, bool) { return 1, n > 4 }, 1)
	for anticipate, want := range map[bool]float64{false: 0.237, true: 0.947} {
		o := p.Episodes(decoy.ByChance, 2000).Run(p.Dynamic(decoy.Options{Budget: 1, Moves: 1, Delta: 0.05, Anticipate: anticipate}), 1)
		if got := float64(o.Captures) / float64(o.Episodes); math.Abs(got-want) > 0.03 {
			t.Errorf("anticipate %v: captured %v, want %v", anticipate, got, want)
		}
	}
}

func TestServicesGetFreeAddressesAndStayOutOfThePlant(t *testing.T) {
	tw := &twin.Twin{}
	for i, h := range []struct{ name, address, purdue string }{
		{"web01", "10.0.0.2", "4"}, {"web02", "10.0.0.5", ""}, {"plc", "10.0.1.2", "1"}, {"printer", "10.0.1.3", ""}} {
		tw.Nodes = append(tw.Nodes, twin.Node{Name: h.name, Kind: twin.HostKind})
		tw.Assets = append(tw.Assets, twin.Asset{Node: twin.NodeID(i),
			Host: twin.Host{Purdue: h.purdue, Interfaces: []twin.Interface{{Address: netip.MustParseAddr(h.address)}}}})
	}
	g := decoy.NewGround(tw, map[string]*twin.Segmentation{"": {Zones: []twin.Zone{{Name: "dmz", Networks: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/29")}}}}}, nil)
	for _, want := range []string{"web03 10.0.0.4", "web04 10.0.0.3", "web05 invalid IP"} {
		if got := g.Make(0); got.Label+" "+got.Address.String() != want || got.Zone != "dmz" {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
	if g.InPlant(0) || g.InPlant(1) || !g.InPlant(2) || !g.InPlant(3) {
		t.Error("the controller and its neighbour, and only they, are in the plant")
	}
}

func TestAHoneyAccountIsHiddenOnlyWithoutRights(t *testing.T) {
	for rights := range 2 {
		tw := &twin.Twin{}
		honey, users, admins := tw.Node("S-1-5-21-1-1200"), tw.Node("S-1-5-21-1-513"), tw.Node("S-1-5-21-1-512")
		tw.Nodes[honey].Name, tw.Nodes[honey].Kind, tw.Nodes[honey].Domain = "SVC_WEB02@CORP.EXAMPLE", twin.User, "CORP.EXAMPLE"
		for _, group := range []twin.NodeID{users, admins}[:1+rights] {
			tw.Add(twin.Edge{From: honey, To: group, Kind: tw.Word("MemberOf")})
		}
		decoy.Hide(tw, []decoy.Thing{{Type: decoy.Credential, Label: "svc_web02", Domain: "CORP.EXAMPLE"}})
		if tw.Nodes[honey].Is(twin.Deleted) != (rights == 0) || len(tw.Warnings) != rights {
			t.Errorf("with %d rights: %+v, %v", rights, tw.Nodes[honey], tw.Warnings)
		}
	}
}
