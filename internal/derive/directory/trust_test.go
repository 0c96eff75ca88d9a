package directory

import "testing"

const twoDomains = `Domain corp; Domain other; User ann; User ole of=other; Computer pc; Computer far of=other
	ann PrimaryGroup DomainUsers; ole PrimaryGroup DomainUsers/other; AuthenticatedUsers AdminTo pc; AuthenticatedUsers/other AdminTo far`

var trustCases = []labCase{
	{"none", "", "no ole reaches pc; no other reaches corp"},
	{"same forest", "corp Trust other TrustDirection=Bidirectional TrustType=ParentChild",
		"other SameForestTrust corp :; corp SameForestTrust other :; ole reaches pc; no gap SID filtering"},
	{"numbers", "corp Trust other TrustDirection=3 TrustType=0", "other SameForestTrust corp"},
	{"outbound by number", "corp Trust other TrustDirection=2 TrustType=3 SidFilteringEnabled=false",
		"other SpoofSIDHistory corp x1 : filter-sids(other,corp); no corp reaches other"},
	{"inbound", "corp Trust other TrustDirection=Inbound TrustType=External SidFilteringEnabled=false",
		"ann reaches far; no ole reaches pc; no corp reaches other; gap SID filtering"},
	{"disabled", "corp Trust other TrustDirection=Disabled TrustType=ParentChild", "no ole reaches pc"},
	{"filtered", "corp Trust other TrustDirection=Outbound TrustType=External SidFilteringEnabled", "ole reaches pc; no other reaches corp; no ann reaches far"},
	{"each side filters for itself", `corp Trust other TrustDirection=3 TrustType=External SidFilteringEnabled
		other Trust corp TrustDirection=3 TrustType=External SidFilteringEnabled=false`, "corp SpoofSIDHistory other; no other SpoofSIDHistory corp"},
	{"forest trust from an older collector", "corp Trust other TrustDirection=Outbound TrustType=Forest SidFilteringEnabled=false",
		"other SpoofSIDHistory corp x0.5; gap SID filtering"},
	{"forest trust by default", "corp Trust other TrustDirection=Outbound TrustType=Forest SidFilteringEnabled=false TrustAttributes=8", "no other reaches corp"},
	{"forest trust with SID history", "corp Trust other TrustDirection=Outbound TrustType=Forest TrustAttributes=72", "other SpoofSIDHistory corp x1"},
	{"selective authentication", "corp Trust other TrustDirection=Outbound TrustType=Forest TrustAttributes=24", "no ole reaches pc"},
	{"a forest trust reaches children", `Domain child; User kid of=child; other Trust child TrustDirection=3 TrustType=ParentChild
		corp Trust other TrustDirection=Outbound TrustType=Forest TrustAttributes=8`, "kid reaches pc"},
	{"an external trust does not", `Domain child; User kid of=child; other Trust child TrustDirection=3 TrustType=ParentChild
		corp Trust other TrustDirection=Outbound TrustType=External TrustAttributes=4`, "no kid MemberOf AuthenticatedUsers; kid MemberOf AuthenticatedUsers/other"},
	{"nor does a second forest trust", `Domain third; User tia of=third; other Trust third TrustDirection=3 TrustType=Forest TrustAttributes=8
		corp Trust other TrustDirection=3 TrustType=Forest TrustAttributes=8`, "no tia MemberOf AuthenticatedUsers; tia reaches far"},
	{"ticket delegation", "corp Trust other TrustDirection=Inbound TrustType=Forest TGTDelegationEnabled",
		"other AbuseTGTDelegation corp : end-trust-delegation(other,corp); no corp AbuseTGTDelegation other"},
	{"ticket delegation by attribute", "corp Trust other TrustDirection=Inbound TrustType=Forest TrustAttributes=2056", "other AbuseTGTDelegation corp"},
	{"ticket delegation on the wrong side", "corp Trust other TrustDirection=Outbound TrustType=Forest TrustAttributes=2056", "no other reaches corp; no corp reaches other"},
	{"ticket delegation resisted", "corp Trust other TrustDirection=Inbound TrustType=Forest TGTDelegationEnabled; Computer dc isdc sensitive", "no other reaches corp"},
	{"trust account", "Domain corp netbios=HQ; User HQ$ of=other; corp Trust other TrustDirection=Outbound TrustType=External SidFilteringEnabled",
		"corp HasTrustKeys HQ$ : confine-trust-account(corp,other); corp reaches far"},
	{"trust account not collected", "corp Trust other TrustDirection=Outbound TrustType=External SidFilteringEnabled", "corp HasTrustKeys DomainUsers/other"},
}

func TestTrusts(t *testing.T) { runCases(t, twoDomains, trustCases) }
