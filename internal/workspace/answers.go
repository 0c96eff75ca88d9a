package workspace

import "time"

// The answers are plain values. Their JSON names are public: add to them, but do not rename.

// Node is an account, host or other thing.
type Node struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Kind string `json:"kind"`
	// Short is the name without its domain.
	Short    string `json:"-"`
	TierZero bool   `json:"tier_zero,omitempty"`
	Target   bool   `json:"target,omitempty"`
	Stale    bool   `json:"stale,omitempty"`
	// Decoy marks a node in a drawing of decoys.
	Decoy bool `json:"-"`
}

// Step is one move on a path.
type Step struct {
	From        Node    `json:"from"`
	To          Node    `json:"to"`
	Kind        string  `json:"kind"`
	Technique   string  `json:"technique"`
	Probability float64 `json:"probability"`
	Explanation string  `json:"explanation"`
	// Note is what else the step rests on, such as a template, a CVE or the age of a logon.
	Note string `json:"note,omitempty"`
	// CVE is what an exploit step exploits, and Techniques are those published or predicted for it.
	CVE        string  `json:"cve,omitempty"`
	Techniques []Label `json:"techniques,omitempty"`
	// Needs are the other nodes that the step needs, each reached by an earlier step or held from the start.
	Needs []Node `json:"needs,omitempty"`
	// Side marks a step that is not on the main line but meets such a need.
	Side bool `json:"side,omitempty"`
	// Also are the kinds of other steps between the same two nodes.
	Also []string `json:"also,omitempty"`
	// Fixes each remove or weaken the step. There are none if it is how the system is meant to work.
	Fixes []FixRef `json:"fixes,omitempty"`
	// Source and Collected say where the fact behind the step comes from, if it rests on one.
	Source    string    `json:"source,omitempty"`
	Collected time.Time `json:"collected,omitzero"`
	Stale     bool      `json:"stale,omitempty"`
}

// FixRef names a fix.
type FixRef struct {
	ID     string `json:"id"`
	Action string `json:"action"`
}

// Path is a complete way from an entry to a target.
type Path struct {
	Likelihood float64 `json:"likelihood"`
	From       Node    `json:"from"`
	To         Node    `json:"to"`
	Steps      []Step  `json:"steps"`
	// Entries counts the look-alike entries that have this path, From among them. Alike names the first few.
	Entries int    `json:"entries"`
	Alike   []Node `json:"alike,omitempty"`
	// Predicted is set where a model ranked the path: its share of the intrusions between the ends that the model saw.
	Predicted *float64 `json:"predicted,omitempty"`
}

// Target is how open one target is.
type Target struct {
	Node
	Group string  `json:"group"`
	Value float64 `json:"value"` // its share of all value
	// Status is "exposed", "no known path" or "not assessed".
	Status string `json:"status"`
	// Missing says what data it lacks. A target that lacks data is "not assessed" even if some path is known.
	Missing string `json:"missing,omitempty"`
	// Worst is the likelihood of its likeliest path, null if it is not assessed and none is known.
	Worst     *float64 `json:"worst_likelihood"`
	WorstPath *Path    `json:"worst_path,omitempty"`
	// Exposed counts the entries with any path to it, and ExposedShare is their share of all entries' weight.
	Exposed      int     `json:"exposed_entries"`
	ExposedShare float64 `json:"exposed_share"`
}

// The states of a target.
const (
	Exposed     = "exposed"
	NoKnownPath = "no known path"
	NotAssessed = "not assessed"
)

// EntryClass is one class of entries: the accounts, the internet or remote access.
type EntryClass struct {
	Name    string  `json:"name"`
	Entries int     `json:"entries"`
	Exposed int     `json:"exposed"` // those with a path to any target
	Weight  float64 `json:"weight"`
	Risk    float64 `json:"risk"` // if every intrusion started in this class
	// Paths are the class's likeliest path into each group of targets, given if there are several classes or groups.
	Paths []Path `json:"paths,omitempty"`
}

// Fix is one administrative action.
type Fix struct {
	FixRef
	Type string  `json:"type"` // its kind, by which the site file can price it
	Cost float64 `json:"cost"`
	// RiskAfter is the risk once this fix and those before it are made.
	RiskAfter float64 `json:"risk_after"`
	// CutOff counts the entries that lose their last path to some target by this fix, and Accounts names a few.
	CutOff   int    `json:"accounts_cut_off"`
	Accounts []Node `json:"accounts,omitempty"`
	// WithNext marks a fix that pays only together with the one after it.
	WithNext bool   `json:"with_next,omitempty"`
	Who      *Node  `json:"who,omitempty"`
	Where    *Node  `json:"where,omitempty"`
	How      string `json:"how"`
	Confirm  string `json:"confirm"`
	Loses    string `json:"loses"`
	Undo     string `json:"undo"`
	// Inferred: the place that grants the right was not collected. Needed: a service appears to need the right.
	// Outage: it cannot be made while the system runs. Cautions says the same in sentences.
	Inferred bool     `json:"inferred,omitempty"`
	Needed   bool     `json:"needed_by_service,omitempty"`
	Outage   bool     `json:"needs_outage,omitempty"`
	Cautions []string `json:"cautions,omitempty"`
	// Mitigations are the ids in ATT&CK and D3FEND of a control that stops the share Effectiveness of attempts.
	Mitigations   []string `json:"mitigations,omitempty"`
	Effectiveness float64  `json:"effectiveness,omitempty"`
}

// Finding is one cause of steps that cross into a tier from outside it, or a password that lies in the open.
type Finding struct {
	ID    string `json:"id"`
	Kind  string `json:"kind"`
	Title string `json:"title"`
	Tier  string `json:"tier,omitempty"`
	From  *Node  `json:"from,omitempty"`
	To    Node   `json:"to"`
	// Objects counts the nodes of the tier that the cause opens, To among them.
	Objects int `json:"objects"`
	// Exposed counts the accounts that can get to use it without first entering Tier Zero.
	Exposed      int     `json:"exposed_accounts"`
	ExposedShare float64 `json:"exposed_share"`
	// Direct marks a right that one account holds itself.
	Direct   bool        `json:"direct,omitempty"`
	Fix      *FixRef     `json:"fix,omitempty"`
	Stale    bool        `json:"stale,omitempty"`
	Accepted *Acceptance `json:"accepted,omitempty"`
}

// Acceptance is a risk that its owner has accepted. Its fix is not proposed, but it still counts in the risk.
type Acceptance struct {
	FixRef
	Owner   string `json:"owner"`
	Expires string `json:"expires"` // a date, the last on which it holds
	Reason  string `json:"reason,omitempty"`
}

// Source is one collection.
type Source struct {
	ID        int       `json:"id"`
	Import    int       `json:"import"`
	Name      string    `json:"name"`
	Format    string    `json:"format"`
	Site      string    `json:"site,omitempty"`
	Collected time.Time `json:"collected"`
	Dated     bool      `json:"dated"` // if not, Collected is the time of the import
}

// Moment is the risk as of one import.
type Moment struct {
	Import    int       `json:"import"`
	Collected time.Time `json:"collected"`
	Risk      *float64  `json:"risk"`
	Entries   int       `json:"entries"`
	Exposed   int       `json:"exposed"`
}

// Summary is the risk with what must always stand beside it.
type Summary struct {
	// Risk runs from 0 to 100. It is null if no target could be assessed, or there is no entry.
	Risk *float64 `json:"risk"`
	// From and To are set if the question was narrowed to one start or one goal.
	From *Node `json:"from,omitempty"`
	To   *Node `json:"to,omitempty"`
	// Bounded is set if likelihoods are upper bounds rather than exact.
	Bounded bool         `json:"bounded,omitempty"`
	Targets []Target     `json:"targets"`
	Classes []EntryClass `json:"entries"`
	// Admins counts the enabled accounts of Tier Zero, which are no entries.
	Admins int `json:"tier_zero_accounts"`
	// Warnings say what was not collected or not understood, and so where paths may be missing.
	Warnings []string `json:"warnings"`
}

// Plan is a set of fixes and the risk that they leave.
type Plan struct {
	Summary
	Budget    float64  `json:"budget,omitempty"`
	RiskAfter *float64 `json:"risk_after"`
	Fixes     []Fix    `json:"fixes"`
	// TargetsAfter are the targets once all the fixes are made, without their paths.
	TargetsAfter []Target     `json:"targets_after"`
	Accepted     []Acceptance `json:"accepted,omitempty"`
}

// Analysis is the whole answer.
type Analysis struct {
	Plan
	Paths []Path `json:"paths"`
	// Model is set if a model ranked the paths. All else comes from the table's probabilities.
	Model *ModelNote `json:"model,omitempty"`
	// Findings are the first of FindingCount.
	Findings     []Finding      `json:"findings"`
	FindingCount int            `json:"finding_count"`
	Nodes        map[string]int `json:"nodes"` // counts by kind
	Sources      []Source       `json:"sources"`
	// Trend has the risk at each import, oldest first, if the analysis is of a workspace with several.
	Trend []Moment `json:"trend,omitempty"`
	// Decoys and Simulation are there if decoys were asked for.
	Decoys     *DecoyPlan  `json:"decoy_plan,omitempty"`
	Simulation *Simulation `json:"simulation,omitempty"`
	// Detection is there in the demo, which also attacks its plant.
	Detection *Detection `json:"detection,omitempty"`
	// Simulated is set for the generated company of the demo.
	Simulated bool `json:"simulated,omitempty"`
}
