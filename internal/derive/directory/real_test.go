package directory

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"glacis/internal/attack"
	"glacis/internal/testkit"
	"glacis/internal/twin"
)

// deriveSet derives a published collection. Its nodes go by their names, with _ for a space.
func deriveSet(t *testing.T, pattern string) *derived {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(testkit.Data(t, "ad"), pattern))
	d := deriveFiles(t, Options{}, paths...)
	for i := range d.names {
		d.names[i] = strings.ReplaceAll(d.names[i], " ", "_")
	}
	return d
}

func TestGOAD(t *testing.T) {
	expand := strings.NewReplacer("@S", "@SEVENKINGDOMS.LOCAL", "@E", "@ESSOS.LOCAL", "@N", "@NORTH.SEVENKINGDOMS.LOCAL")
	deriveSet(t, "goad-sharphound-v6/*.zip").check(t, expand.Replace(`
		TYWIN.LANNISTER@S ForceChangePassword JAIME.LANNISTER@S
		JAIME.LANNISTER@S GenericWrite JOFFREY.BARATHEON@S
		JOFFREY.BARATHEON@S WriteDacl TYRON.LANNISTER@S
		TYRON.LANNISTER@S AddSelf SMALL_COUNCIL@S
		SMALL_COUNCIL@S AddMember DRAGONSTONE@S
		DRAGONSTONE@S WriteOwner KINGSGUARD@S
		KINGSGUARD@S GenericAll STANNIS.BARATHEON@S
		STANNIS.BARATHEON@S GenericAll KINGSLANDING.SEVENKINGDOMS.LOCAL
		KINGSLANDING.SEVENKINGDOMS.LOCAL DCFor SEVENKINGDOMS.LOCAL :

		DOMAIN_USERS@E ADCSESC1 ESSOS.LOCAL : build-subject(ESC1@E) remove-enrolment(DOMAIN_USERS@E,ESC1@E,Enroll)
		KHAL.DROGO@E ADCSESC4 ESSOS.LOCAL : remove-right(KHAL.DROGO@E,ESC4@E,GenericAll)
		DOMAIN_USERS@E ADCSESC3 ESSOS.LOCAL
		BRAAVOS.ESSOS.LOCAL GoldenCert ESSOS.LOCAL
		no ENTERPRISE_READ-ONLY_DOMAIN_CONTROLLERS@E ADCSESC3 ESSOS.LOCAL
		no DOMAIN_USERS@S ADCSESC1 SEVENKINGDOMS.LOCAL

		NORTH.SEVENKINGDOMS.LOCAL SameForestTrust SEVENKINGDOMS.LOCAL :
		SEVENKINGDOMS.LOCAL SpoofSIDHistory ESSOS.LOCAL x0.5
		JON.SNOW@N reaches ESSOS.LOCAL
		MISSANDEI@E reaches NORTH.SEVENKINGDOMS.LOCAL
		AUTHENTICATED_USERS@N ExposedPassword SAMWELL.TARLY@N
		gap Certificate mapping was not collected; no gap Entra`))
}

func TestPhantom(t *testing.T) {
	deriveSet(t, "phantom-v6/*.zip").check(t, `
		GHOST.CORP SameForestTrust PHANTOM.CORP; PHANTOM.CORP SameForestTrust GHOST.CORP
		no PHANTOM.CORP SpoofSIDHistory WRAITH.CORP; no WRAITH.CORP SpoofSIDHistory PHANTOM.CORP
		DOMAIN_USERS@GHOST.CORP reaches PHANTOM.CORP; DOMAIN_USERS@PHANTOM.CORP reaches WRAITH.CORP
		no ORGANIZATION_MANAGEMENT@WRAITH.CORP ADCSESC10a PHANTOM.CORP
		no gap stale; gap REVENANT.CORP; gap PHANTOM-SRV-SHARPHOUND-CA`)
}

// Whatever the collection, every fix can be told from every other, and none takes a right from Windows' own principals.
func TestEverySet(t *testing.T) {
	for _, set := range []string{"goad-sharphound-v6/*.zip", "phantom-v6/*.zip", "goad-bloodhoundpy-v6/*.zip", "bhce-adcs-v6/*.zip",
		"bhce-fixtures-v5/*.json", "bhce-fixtures-v6/*.json", "bofhound-v4/*.json"} {
		d := deriveSet(t, set)
		if d.check(t, "no gap unknown kinds"); len(d.Entries) == 0 || len(d.Targets) == 0 {
			t.Errorf("%s: %d entries, %d targets", set, len(d.Entries), len(d.Targets))
		}
		for _, target := range d.Targets {
			if id := d.t.Nodes[target.Node].ID; !strings.HasPrefix(id, "S-1-5-21-") {
				t.Errorf("%s: %s is taken for a domain", set, id)
			}
		}
		seen := map[attack.Fix]bool{}
		for id, f := range d.g.Fixes {
			name := d.fixName(attack.FixID(id))
			if f.Flags = 0; seen[f] {
				t.Errorf("%s: %s stands twice", set, name)
			}
			seen[f] = true
			for _, needed := range []string{"(DOMAIN_ADMINS@", "(ENTERPRISE_ADMINS@", "(ADMINISTRATORS@", "DOMAIN_CONTROLLERS@"} {
				if who, _, _ := strings.Cut(name, ","); strings.HasPrefix(name, "remove-") && strings.Contains(who, needed) {
					t.Errorf("%s: proposes %s", set, name)
				}
			}
		}
	}
}

// SharpHound and BloodHound.py collected NORTH a day apart. Steps that rest on permissions and memberships must be the
// same wherever both have that fact about the object.
func TestCollectorsAgree(t *testing.T) {
	views := []*derived{deriveSet(t, "goad-sharphound-v6/NORTH*.zip"), deriveSet(t, "goad-bloodhoundpy-v6/*.zip")}
	seen := make([]map[string]twin.Aspect, len(views))
	for i, d := range views {
		seen[i] = map[string]twin.Aspect{}
		for n, node := range d.t.Nodes {
			d.names[n], seen[i][node.ID] = node.ID, node.Seen
			if strings.HasSuffix(node.ID, sidEnterpriseControllers) { // they name it after different domains
				d.names[n] = sidEnterpriseControllers
			}
		}
	}
	found := map[string]int{}
	for i, d := range views {
		for _, h := range d.hops() {
			aspect := map[string]twin.Aspect{"MemberOf": twin.Members, "DCSync": twin.ACL, "GPLink": twin.Links, "AdminTo": twin.LocalAdmins}[h.kind]
			if isRight(h.kind) {
				aspect = twin.ACL
			}
			if slices.Contains([]string{"Kerberoast", "ASREPRoast", "ExposedPassword", "AllowedToDelegate", "SQLAdmin"}, h.kind) {
				aspect = twin.Properties
			}
			if seen[0][h.to]&seen[1][h.to]&aspect != 0 || h.kind == "SameForestTrust" || h.kind == "DCFor" {
				found[h.String()] |= 1 << i
			}
		}
	}
	// The files themselves differ here: Guest is enabled in one, and only one has two delegations and a user without
	// pre-authentication.
	differs := regexp.MustCompile(`-501$|ASREPRoast \S+-1115$|-(1105|1118) AllowedToDelegate`)
	agreed := 0
	for _, step := range slices.Sorted(maps.Keys(found)) {
		if found[step] == 3 {
			agreed++
		} else if !differs.MatchString(step) {
			t.Errorf("only collector %d gives %s", found[step], step)
		}
	}
	if t.Logf("%d of %d steps agree", agreed, len(found)); agreed < 500 {
		t.Errorf("only %d steps were compared", agreed)
	}
}
