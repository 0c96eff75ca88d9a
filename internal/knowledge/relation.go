package knowledge

// Relation is the meaning of a link. The numbers are stored, so new ones go at the end.
type Relation uint8

// A link is kept in one direction only. Inverse gives the name of the other.
const (
	BelongsTo     Relation = iota // CVE → CWE
	ExploitedBy                   // CVE → CAPEC or technique
	Exploits                      // inverse of ExploitedBy
	AttackOf                      // CWE → CAPEC
	Targets                       // inverse of AttackOf
	CorrespondsTo                 // CAPEC → technique, and CWE → technique by way of a CAPEC
	RelatesTo                     // inverse of CorrespondsTo
	ChildOf                       // among CWEs, CAPECs or techniques
	ParentOf                      // inverse of ChildOf
	CanPrecede                    // among CWEs or CAPECs
	CanFollow                     // inverse of CanPrecede
	PeerOf                        // among CWEs or CAPECs; its own inverse
	Semantic                      // CWE → a CWE that its text refers to
	HasMember                     // CWE category or view → CWE
	Requires                      // composite CWE → its parts
	Serves                        // technique → tactic
	MitigatedBy                   // technique → mitigation
	RevokedBy                     // technique → its successor
	Affects                       // CVE → product
	Mentions                      // report → CVE or technique
	Uses                          // group, campaign or tool → technique; group or campaign → tool
	AttributedTo                  // campaign → group
	AimsAt                        // technique → asset type; ATT&CK's "targets"
	SeenIn                        // technique → data component, in every version of ATT&CK
	Detects                       // analytic → technique
	Reads                         // analytic → data component
	CounteredBy                   // technique → countermeasure
	Involves                      // mitigation or analytic → countermeasure

	// Relations is how many there are.
	Relations = int(iota)
)

func (r Relation) String() string {
	return [Relations]string{"BelongsTo", "ExploitedBy", "Exploits", "AttackOf", "Targets", "CorrespondsTo", "RelatesTo", "ChildOf",
		"ParentOf", "CanPrecede", "CanFollow", "PeerOf", "Semantic", "HasMember", "Requires", "Serves", "MitigatedBy", "RevokedBy",
		"Affects", "Mentions", "Uses", "AttributedTo", "AimsAt", "SeenIn", "Detects", "Reads", "CounteredBy", "Involves"}[r]
}

// Inverse returns the relation that says the same from the other end, if it has a name.
func (r Relation) Inverse() (inverse Relation, ok bool) {
	switch {
	case r == ExploitedBy, r == AttackOf, r == CorrespondsTo, r == ChildOf, r == CanPrecede:
		return r + 1, true
	case r.isInverse():
		return r - 1, true
	}
	return r, r == PeerOf
}

func (r Relation) isInverse() bool {
	return r == Exploits || r == Targets || r == RelatesTo || r == ParentOf || r == CanFollow
}

// Role qualifies a link. The numbers are stored.
type Role uint8

// The roles. Most links have none.
const (
	NoRole          Role = iota
	ByNVD                // NVD's own analysts assigned the weakness, rather than whoever assigned the CVE
	Exploitation         // the technique by which the CVE is exploited
	PrimaryImpact        // what exploiting it gives at once
	SecondaryImpact      // what follows from that
	ThroughPattern       // nobody published this link: it joins a CWE to the technique of one of its CAPECs

	roles = int(iota)
)

func (r Role) String() string {
	return [roles]string{"", "by NVD's analysts", "exploitation", "primary impact", "secondary impact", "through CAPEC"}[r]
}

// Source is a publisher's data set. Where two describe the same id, the earlier in this list is believed.
// The numbers are stored.
type Source uint8

// The sources.
const (
	NVD Source = iota
	CVEList
	CWE
	CAPEC
	AttackEnterprise
	AttackICS
	AttackMobile
	Descriptions // bare descriptions of CVEs
	KEV
	EPSS
	CTIDKEV    // Mappings Explorer: KEV to ATT&CK Enterprise
	CTIDMobile // the same to ATT&CK Mobile
	CTID2021   // attack_to_cve
	Reports
	CAR
	D3FEND
	AttackFlows   // intrusions with the order of their techniques
	TechniqueSets // intrusions without: the Technique Inference Engine's reports

	// Sources is how many there are.
	Sources = int(iota)
)

func (s Source) String() string {
	return [Sources]string{"NVD", "CVE List", "CWE", "CAPEC", "ATT&CK Enterprise", "ATT&CK ICS", "ATT&CK Mobile", "CVE descriptions",
		"KEV", "EPSS", "CTID KEV mappings", "CTID KEV mappings (Mobile)", "CTID 2021 mappings", "Threat reports", "CAR", "D3FEND",
		"Attack Flow", "Technique sets"}[s]
}

// SourceSet is a set of sources.
type SourceSet uint32

// Has reports whether s is in the set.
func (set SourceSet) Has(s Source) bool { return set&(1<<s) != 0 }

// Names lists the set.
func (set SourceSet) Names() []string {
	names := []string{}
	for s := range Source(Sources) {
		if set.Has(s) {
			names = append(names, s.String())
		}
	}
	return names
}
