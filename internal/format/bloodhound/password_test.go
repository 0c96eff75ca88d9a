package bloodhound

import "testing"

func TestHoldsPassword(t *testing.T) {
	for text, want := range map[string]bool{
		"Night porter (Password : Lanternlight)":   true,
		"pwd=winter-garden":                        true,
		"PW:abc123":                                true,
		"the password was set to Autumn2026":       true,
		"Kennwort: Herbstlaub":                     true,
		"Tr1cky!Value":                             true,
		"Password is hunter2x":                     true,
		"password changed to Winter2027!":          true,
		"creds admin/Sup3rS3cret!":                 true,
		"Password last changed 12/Jan/2024":        false,
		"Password reset per INC0012345/Helpdesk":   false,
		"password: KeePass":                        false,
		"":                                         false,
		"Password never expires":                   false,
		"Password: managed by the vault":           false,
		"password changed 2026-01-04":              false,
		"Built-in account for guest access":        false,
		"Handles password resets for the Helpdesk": false,
		"Room-B12":                                 false,
		"ticket: INC0012345":                       false,
	} {
		if got := HoldsPassword(text); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
