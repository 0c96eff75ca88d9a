package report

import (
	"fmt"
	"time"

	"glacis/internal/workspace"
)

var day = time.Date(2026, 10, 5, 9, 0, 0, 0, time.UTC)

func node(kind, name string) workspace.Node {
	if kind == "Domain" {
		return workspace.Node{ID: kind + ":" + name, Name: name, Short: name, Kind: kind}
	}
	return workspace.Node{ID: kind + ":" + name, Name: name + "@CORP.EXAMPLE", Short: name, Kind: kind}
}

// path makes a path through the nodes, in which each step has a fix named after its start.
func path(kind string, nodes ...workspace.Node) workspace.Path {
	p := workspace.Path{Likelihood: 1, From: nodes[0], To: nodes[len(nodes)-1], Entries: 1}
	for i, to := range nodes[1:] {
		from := nodes[i]
		p.Likelihood *= 0.9
		p.Steps = append(p.Steps, workspace.Step{
			From: from, To: to, Kind: kind, Technique: "T1098", Probability: 0.9, Source: "corp.zip", Collected: day,
			Explanation: from.Name + " controls " + to.Name + ".",
			Fixes:       []workspace.FixRef{{ID: from.ID, Action: "Remove the right of " + from.Name}},
		})
	}
	return p
}

func exposed(group string, p workspace.Path) workspace.Target {
	return workspace.Target{
		Node: p.To, Group: group, Value: 0.25, Status: workspace.Exposed, Worst: &p.Likelihood, WorstPath: &p, Exposed: 312, ExposedShare: 0.26,
	}
}

// company is an analysis with every part filled in. Each text that comes from the estate passes through say.
func company(say func(string) string) *workspace.Analysis {
	n := func(kind, name string) workspace.Node { return node(kind, say(name)) }
	ann, bob, desk := n("User", "ANN"), n("User", "BOB"), n("Group", "HELPDESK")
	admin, domain, plc := n("User", "ADMIN"), n("Domain", "CORP"), n("Controller", "PLC1")
	admin.TierZero, domain.Target, plc.Target = true, true, true

	first := path(say("AdminTo"), ann, desk, n("Computer", "WS1"), admin, domain)
	first.Entries, first.Alike = 312, []workspace.Node{ann, n("User", "EVE")}
	second := path(say("AdminTo"), bob, desk, n("Computer", "WS2"), admin, domain)
	web, jump, operator := n("Host", "WEB1"), n("Host", "JUMP1"), n("User", "OPERATOR")
	plant := path(say("RemoteExploit"), n("Internet", "Internet"), web, jump, plc)
	side := path(say("HasSession"), web, operator).Steps[0]
	side.Side, side.Stale, side.Note, side.Also = true, true, say("The logon is 40 days old."), []string{say("CanRDP")}
	plant.Steps[1].Needs = []workspace.Node{operator}
	plant.Steps = []workspace.Step{plant.Steps[0], side, plant.Steps[1], plant.Steps[2]}

	accepted := workspace.Acceptance{FixRef: plant.Steps[0].Fixes[0], Owner: say("Operations"), Expires: "2027-03-31", Reason: say("Due for replacement.")}
	a := &workspace.Analysis{
		Paths: []workspace.Path{first, second}, FindingCount: 7, Nodes: map[string]int{"User": 1200, say("Group"): 80}, Simulated: true,
		Findings: []workspace.Finding{
			{Title: say("An administrator is logged on to a workstation"), Tier: say("Tier Zero"), To: admin, Objects: 3, Exposed: 313, ExposedShare: 0.26, Fix: &first.Steps[1].Fixes[0]},
			{Title: say("A password lies in a description"), To: bob, Objects: 1, Exposed: 1, ExposedShare: 0.0004, Direct: true, Stale: true, Accepted: &accepted},
		},
		Sources: []workspace.Source{{Name: say("corp.zip"), Format: "SharpHound", Collected: day, Dated: true}, {Name: "scan.xml", Format: "Nmap", Site: say("north"), Collected: day}},
	}
	for i, risk := range []*float64{new(52.0), nil, new(47.5), new(41.2)} {
		a.Trend = append(a.Trend, workspace.Moment{Import: i + 1, Collected: day.AddDate(0, i-3, 0), Risk: risk, Entries: 1200, Exposed: 313})
	}
	unknown := workspace.Target{Node: n("Controller", "PLC2"), Group: say("plant"), Status: workspace.NotAssessed, Missing: say("It was not scanned.")}
	closed := workspace.Target{Node: n("Controller", "PLC3"), Group: say("plant"), Value: 0.25, Status: workspace.NoKnownPath, Worst: new(0.0)}
	a.Risk, a.RiskAfter, a.Budget, a.Accepted = new(41.2), new(12.5), 2, []workspace.Acceptance{accepted}
	a.Warnings = []string{say("Logons were not collected on 14 of 600 computers.")}
	a.Targets = []workspace.Target{closed, unknown, exposed("directory", first), exposed(say("plant"), plant)}
	a.TargetsAfter = []workspace.Target{closed, unknown, {Node: domain, Status: workspace.NoKnownPath, Worst: new(0.0)}, a.Targets[3]}
	a.Classes = []workspace.EntryClass{
		{Name: say("accounts"), Entries: 1200, Exposed: 313, Weight: 0.5, Risk: 30, Paths: []workspace.Path{first}},
		{Name: "internet", Entries: 1, Exposed: 1, Weight: 0.5, Risk: 52.4, Paths: []workspace.Path{plant}},
	}
	a.Fixes = []workspace.Fix{
		{FixRef: first.Steps[3].Fixes[0], Cost: 1, RiskAfter: 41.2, WithNext: true, Inferred: true, Cautions: []string{say("The place was not collected.")}},
		{
			FixRef: first.Steps[1].Fixes[0], Cost: 1, RiskAfter: 12.5, CutOff: 313, Accounts: []workspace.Node{ann, bob}, Who: &desk, Where: &domain,
			How: say("Remove the member."), Confirm: say("The group no longer lists it."), Loses: say("The help desk."), Undo: say("Add it again."),
		},
	}
	return a
}

func asIs(text string) string { return text }

// conglomerate has 20 domains, 1,000 controllers in 5 plants, and paths of 40 steps.
func conglomerate() *workspace.Analysis {
	a := company(asIs)
	a.Targets, a.TargetsAfter, a.Paths = nil, nil, nil
	for i := range 1020 {
		group, target := fmt.Sprint("plant ", i%5), node("Controller", fmt.Sprint("PLC-", i, "-X"))
		if i < 20 {
			group, target = "directory", node("Domain", fmt.Sprint("DOMAIN-", i, "-X"))
			a.Warnings = append(a.Warnings, "Logons were not collected in "+target.Name+".")
		}
		target.Target = true
		nodes := []workspace.Node{node("User", fmt.Sprint("USER", i))}
		for j := range 39 {
			nodes = append(nodes, node("Group", fmt.Sprint("GROUP ", i%(1+(39-j)/3), "-", j)))
		}
		p := path("MemberOf", append(nodes, target)...)
		a.Targets = append(a.Targets, exposed(group, p))
		if i < 30 {
			a.Paths = append(a.Paths, p)
		}
	}
	return a
}
