package twin

// Word is an interned string: an edge's kind or detail. Word 0 is the empty string.
type Word int32

// Edge is one fact that relates two nodes. It points the way BloodHound draws it: from member to group, from the
// holder of a right to the object, from a computer to the user logged on there.
type Edge struct {
	From, To NodeID
	Kind     Word
	Detail   Word // what else the fact says, such as the hash of an inherited entry or a trust's attributes
	Aspect   Aspect
	Source   uint16 // in a Twin, the newest source that saw it
	Flags    EdgeFlag
}

// InRegistry is the detail of a right that a CA keeps in its registry, as opposed to its object in the directory.
const InRegistry = "registry"

// EdgeFlag qualifies an edge. The values are stored in workspaces: add only at the end.
type EdgeFlag uint16

// The edge flags.
const (
	Inherited      EdgeFlag = 1 << iota // an access entry that comes from a container above
	Enforced                            // a GPO link that passes blocked inheritance
	Primary                             // membership through the primary group
	Traversable                         // another collector says that an intruder can follow it
	NotTraversable                      // another collector says that an intruder cannot
	StaleEdge                           // its owner's domain was collected again without this kind of fact
	FromPolicy                          // local group membership that a GPO sets on the computers under To
)

// Is reports whether the edge has the flag.
func (e *Edge) Is(f EdgeFlag) bool { return e.Flags&f != 0 }

// Aspect is a kind of fact that a collector gets, or fails to get, as a whole for one node: its access list, its
// members, its local administrators. Every edge belongs to one aspect of one of its ends, its owner, and a newer
// source replaces the edge only if it has Seen that aspect of that node. An edge without an aspect is never replaced.
// The values are stored in workspaces: add only at the end.
type Aspect uint32

// The aspects.
const (
	Properties Aspect = 1 << iota // SID history, delegation and SQL services of From
	PrimaryGroup
	ACL
	Members
	Parent
	Links
	Trusts // of From; the edge points to the other domain whatever the trust's direction
	AllowedToAct
	LocalAdmins
	RemoteDesktop
	RemoteManagement
	DistributedCOM
	LocalMembers // of a LocalGroup node
	LogonRights
	PolicyGroups
	Logons // of From; logons accumulate and are never replaced
	Published
	CASecurity
	CAAgents // of From
	CAHost
	PolicyLink   // of From: the group of an issuance policy, the computer of a site server
	OtherInbound // edges from another collector, owned by To
	OtherOutbound
)

const ownedByFrom = Properties | PrimaryGroup | Trusts | Logons | CAAgents | PolicyLink | OtherOutbound

// Owner returns the node whose collection decides whether the edge still holds.
func (e *Edge) Owner() NodeID {
	if e.Aspect&ownedByFrom != 0 {
		return e.From
	}
	return e.To
}
