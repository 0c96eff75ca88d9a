package workspace

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/netip"
	"slices"
	"time"

	"glacis/internal/attack"
	"glacis/internal/twin"
)

// ImportDemo makes a workspace of the demo's files, with the planned decoys deployed.
func ImportDemo(ctx context.Context, files string, o Options) error {
	if _, err := Import(ctx, []string{files}, o); err != nil {
		return err
	}
	e, err := Open(ctx, o)
	if err != nil {
		return err
	}
	plan, err := e.StandingDecoys(ctx)
	if err == nil {
		Propose(ctx, o, plan)
		_, err = DeployDecoys(ctx, o, nil)
	}
	return err
}

// ReplayDemo sends the desk what sensors would report of an intrusion into the demo's company, an alert after each pause:
// along a likely path from an account to the plant, past a decoy, and ending in a simulated attack on the process.
func (d *Desk) ReplayDemo(ctx context.Context, seed uint64, pause time.Duration) error {
	const candidates = 200
	e, err := d.estate()
	if err != nil {
		return err
	}
	paths := e.paths(e.scenario.Part(func(entry attack.Entry) bool { return entry.Class == attack.Accounts && !e.isTarget[entry.Node] },
		func(t attack.Target) bool { return t.Group != attack.Directory }).Paths(candidates))
	hops := func(p Path) int { // the longer story has more to show
		return len(slices.DeleteFunc(slices.Clone(p.Steps), func(s Step) bool { return s.To.Kind != twin.User && s.To.Kind != twin.Computer }))
	}
	slices.SortStableFunc(paths, func(a, b Path) int { return hops(b) - hops(a) })
	if len(paths) == 0 {
		return errors.New("this company has no path from an account to its plant; try another seed")
	}
	at := time.Now().UTC().Add(-time.Duration(len(paths[0].Steps)+4) * 3 * time.Minute)
	var events []any
	report := func(level int, what, technique string, host Node, account, source string) {
		at = at.Add(3 * time.Minute)
		events = append(events, map[string]any{"timestamp": at, "manager": map[string]any{"name": "simulated"}, "agent": map[string]any{"name": host.Name},
			"rule": map[string]any{"id": "100100", "level": level, "description": what, "mitre": map[string]any{"id": technique}, "groups": "authentication_success"},
			"data": map[string]any{"dstuser": account, "srcip": source}})
	}
	account, place := paths[0].From.Name, Node{}
	report(10, "Logon with a phished password", "T1566.002", Node{}, account, "203.0.113.66")
	for _, step := range paths[0].Steps {
		if step.To.Kind == twin.User {
			report(12, "Credentials stolen", step.Technique, Node{}, step.To.Name, cmp.Or(place.Name, "203.0.113.66"))
			account = step.To.Name
		} else if n := e.twin.Called(step.To.ID)[0]; e.addressBook().homes[n] != nil || step.To.Kind == twin.Computer {
			if step.To.ID == paths[0].To.ID {
				break
			}
			report(12, "Unusual remote access", step.Technique, step.To, account, place.Name)
			if place.Name == "" && len(e.deployed) > 0 {
				events = append(events, map[string]any{"logtype": 4002, "node_id": e.deployed[0].Label, "utc_time": at.Add(time.Minute),
					"src_host": step.To.Name, "logdata": map[string]any{"USERNAME": "admin"}})
			}
			place = step.To
		}
	}
	if workstation, known := e.addressBook().hosts[sitedAddress{"", netip.MustParseAddr(demoHosts.Engineering)}]; known && e.node(workstation).ID != place.ID {
		report(12, "Unusual remote access", "T0886", e.node(workstation), account, place.Name)
	}
	found, err := DemoDetection(ctx, seed, at.Add(time.Minute))
	if err != nil {
		return err
	}
	for _, event := range append(events, found) {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		text, _ := json.Marshal(event) // plain values cannot fail
		if _, err := d.Ingest(ctx, "", bytes.NewReader(text)); err != nil {
			return err
		}
	}
	return nil
}
