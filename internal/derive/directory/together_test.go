package directory

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"glacis/internal/attack"
)

// On random nested and cyclic groups, a user reaches the domain exactly if it has both replication rights, and no
// fixes hide a user who would still have them.
func TestRightsTogetherAgainstBruteForce(t *testing.T) {
	const users, groups = 5, 6
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		name := func(i int) string { return fmt.Sprint("p", i) }
		l := newLab("Domain corp")
		for i := range users + groups {
			l.run([]string{"User ", "Group "}[min(i/users, 1)] + name(i))
		}
		facts := map[string][2]string{} // by the fix that removes it
		for range 16 {
			if member, group := name(random.IntN(users+groups)), name(users+random.IntN(groups)); member != group {
				l.run(member + " MemberOf " + group)
				facts[fmt.Sprintf("leave-group(%s,%s)", member, group)] = [2]string{member, group}
			}
		}
		for _, right := range []string{"GetChanges", "GetChanges", "GetChangesAll"} {
			holder := name(random.IntN(users + groups))
			l.run(holder + " " + right + " corp")
			facts[fmt.Sprintf("remove-right(%s,corp,%s)", holder, right)] = [2]string{holder, right}
		}
		d := l.derive(t)
		for round := range 30 {
			var fixes []string
			for _, id := range random.Perm(len(d.g.Fixes))[:round%4] {
				fixes = append(fixes, d.fixName(attack.FixID(id)))
			}
			for user := range users {
				has := []string{name(user)}
				for i := 0; i < len(has); i++ {
					for fix, ends := range facts {
						if ends[0] == has[i] && !slices.Contains(fixes, fix) && !slices.Contains(has, ends[1]) {
							has = append(has, ends[1])
						}
					}
				}
				want := slices.Contains(has, "GetChanges") && slices.Contains(has, "GetChangesAll")
				if got := d.likelihood(t, name(user), "corp", fixes...) > 0; got != want && (want || len(fixes) == 0) {
					t.Fatalf("seed %d: %s reaches the domain after %v: %v, want %v", seed, name(user), fixes, got, want)
				}
			}
		}
	}
}
