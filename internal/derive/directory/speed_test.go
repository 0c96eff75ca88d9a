package directory

import (
	"path/filepath"
	"testing"

	"glacis/internal/attack"
	generate "glacis/internal/generate/estate"
	"glacis/internal/twin"
)

func generated(t testing.TB, o generate.Options) *twin.Twin {
	dir := filepath.Join(t.TempDir(), "estate")
	if _, err := generate.Write(dir, o); err != nil {
		t.Fatal(err)
	}
	return readFiles(t, dir)
}

// weaken gives every host and CA the weak value of every setting, which makes each rule apply to every account.
func weaken(t *twin.Twin) {
	for i := range t.Nodes {
		if n := &t.Nodes[i]; n.Kind == twin.Computer || n.Kind == twin.EnterpriseCA {
			for key, value := range map[string]string{"smbsigning": "false", "webclientrunning": "true", "ldapsigning": "false",
				"ldapsepa": "false", "certificatemappingmethodsraw": "31", "strongcertificatebindingenforcementraw": "0",
				"isuserspecifiessanenabled": "true", "hasvulnerableendpoint": "true", "rpcencryptionenforced": "false"} {
				n.SetProp(key, value)
			}
		}
	}
}

func countSteps(t *twin.Twin) int {
	b := attack.NewBuilder(attack.NewTable(), len(t.Nodes))
	Derive(b, t, Options{})
	return b.Graph().Steps()
}

func TestStepsGrowWithTheFacts(t *testing.T) {
	for _, users := range []int{500, 4000} {
		estate := generated(t, generate.Options{Users: users, Domains: 5, DeepNesting: true, OpenTemplate: true})
		weaken(estate)
		if steps := countSteps(estate); steps > len(estate.Edges) {
			t.Errorf("%d users: %d steps from %d facts", users, steps, len(estate.Edges))
		}
	}
}

func BenchmarkDerive(b *testing.B) {
	run := func(name string, t *twin.Twin) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(float64(countSteps(t)), "steps")
			}
			b.ReportMetric(float64(len(t.Edges)), "facts")
		})
	}
	run("plain", generated(b, generate.Options{Users: 100_000}))
	hard := generated(b, generate.Options{Users: 100_000, Domains: 20, DeepNesting: true, OpenTemplate: true})
	run("hard", hard)
	weaken(hard)
	run("hard and weak", hard)
}
