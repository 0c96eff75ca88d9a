package look

import "testing"

func TestRoundingHidesNothing(t *testing.T) {
	for share, want := range map[float64]string{
		0: "0%", 1e-12: "<0.1%", 0.00099: "<0.1%", 0.001: "0.1%", 0.05: "5%", 0.0994: "9.9%", 0.0996: "10%",
		0.729: "73%", 0.994: "99%", 0.9999: ">99%", 1 - 1e-13: "100%", 1: "100%",
	} {
		if got := Percent(share); got != want {
			t.Errorf("Percent(%v) = %s, want %s", share, got, want)
		}
	}
	for risk, want := range map[float64]string{0: "0", 1e-9: "<0.1", 0.1: "0.1", 41.26: "41.3"} {
		if got := Risk(risk); got != want {
			t.Errorf("Risk(%v) = %s, want %s", risk, got, want)
		}
	}
}

func TestDomainsAreSetBack(t *testing.T) {
	domains := Domains{"CORP.EXAMPLE": true, "EU.CORP.EXAMPLE": true}
	for text, want := range map[string]string{
		"ANN@CORP.EXAMPLE owns ws1.eu.corp.example.": `ANN<span class="domain">@CORP.EXAMPLE</span> owns ws1<span class="domain">.eu.corp.example</span>.`,
		"EU.CORP.EXAMPLE, ann@corp.example.org":      "EU.CORP.EXAMPLE, ann@corp.example.org",
		"<b>$@CORP.EXAMPLE</b>":                      `&lt;b&gt;$<span class="domain">@CORP.EXAMPLE</span>&lt;/b&gt;`,
	} {
		if got := string(domains.Mark(text)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
