package bloodhound

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-faster/jx"
	"github.com/go-json-experiment/json/jsontext"

	"glacis/internal/twin"
)

// This file is for the formats that hold BloodHound's finished graph, of labelled nodes and edges.

type edgeKind struct {
	name   string
	aspect twin.Aspect
}

// edgeKinds gives, by a name in lower case, the kind and aspect that the SharpHound reader uses for the same fact.
var edgeKinds = sync.OnceValue(func() map[string]edgeKind {
	kinds := map[string]edgeKind{}
	for aspect, names := range map[twin.Aspect]string{
		twin.Members: "MemberOf", twin.Parent: "Contains", twin.Links: "GPLink", twin.Logons: "HasSession",
		twin.LocalAdmins: "AdminTo", twin.RemoteDesktop: "CanRDP", twin.RemoteManagement: "CanPSRemote",
		twin.DistributedCOM: "ExecuteDCOM", twin.LocalMembers: "MemberOfLocalGroup", twin.AllowedToAct: "AllowedToAct",
		twin.Published: "PublishedTo", twin.CAHost: "HostsCAService", twin.CASecurity: "ManageCA ManageCertificates",
		twin.Trusts:     "TrustedBy SameForestTrust CrossForestTrust",
		twin.Properties: "HasSIDHistory AllowedToDelegate DumpSMSAPassword SQLAdmin",
		twin.ACL: `GenericAll GenericWrite WriteDacl WriteOwner Owns AllExtendedRights ForceChangePassword AddMember
			AddSelf AddKeyCredentialLink WriteSPN AddAllowedToAct WriteAccountRestrictions WriteGPLink ReadLAPSPassword
			ReadGMSAPassword GetChanges GetChangesAll GetChangesInFilteredSet DCSync SyncLAPSPassword Enroll
			WritePKINameFlag WritePKIEnrollmentFlag WriteAltSecurityIdentities WritePublicInformation`,
	} {
		for name := range strings.FieldsSeq(names) {
			kinds[strings.ToLower(name)] = edgeKind{name, aspect}
		}
	}
	for old, name := range map[string]string{
		"addmembers": "addmember", "owner": "owns", "ownsraw": "owns", "writeownerraw": "writeowner",
	} {
		kinds[old] = kinds[name]
	}
	return kinds
})

// localGroupKinds says what membership of a built-in local group gives, by the end of the group's id.
var localGroupKinds = map[string]string{"-544": "AdminTo", "-555": "CanRDP", "-562": "ExecuteDCOM", "-580": "CanPSRemote"}

// Relation is an edge as a graph file states it.
type Relation struct {
	Kind  string
	Flags twin.EdgeFlag
	trust url.Values
}

var edgeFlags = map[string]twin.EdgeFlag{
	"isinherited": twin.Inherited, "enforced": twin.Enforced, "isprimarygroup": twin.Primary, "traversable": twin.Traversable,
}

// EdgeFlags calls each with the property that stands for each of the flags.
func EdgeFlags(flags twin.EdgeFlag, each func(key string, value bool)) {
	for _, key := range []string{"isinherited", "enforced", "isprimarygroup", "traversable"} {
		if flags&edgeFlags[key] != 0 {
			each(key, true)
		}
	}
	if flags&twin.NotTraversable != 0 {
		each("traversable", false)
	}
}

// trustSettings maps the properties of a trust edge to the collector's names for them.
var trustSettings = map[string]string{
	"trusttype": "trusttype", "transitive": "istransitive", "sidfiltering": "sidfilteringenabled",
	"spoofsidhistoryblocked": "sidfilteringenabled", "tgtdelegation": "tgtdelegationenabled",
	"tgtdelegationenabled": "tgtdelegationenabled",
}

// ReadProperty reads one property of the edge. All but a few are skipped, help texts among them.
func (r *Relation) ReadProperty(d *jx.Decoder, key []byte) error {
	if flag := edgeFlags[string(key)]; flag != 0 {
		value, known, err := Truth(d)
		if value {
			r.Flags |= flag
		} else if known && flag == twin.Traversable {
			r.Flags |= twin.NotTraversable
		}
		return err
	}
	setting, ok := trustSettings[string(key)]
	if !ok {
		return d.Skip()
	}
	value, err := Text(d)
	if r.trust == nil {
		r.trust = url.Values{}
	}
	if len(value) > 0 {
		r.trust.Set(setting, strings.ToLower(string(value)))
	}
	return err
}

var notInKind = regexp.MustCompile(`\W`)

// Edge returns the relation in the twin's terms. A kind that Glacis does not know keeps its name.
func (r *Relation) Edge(g *twin.Graph, from, to twin.NodeID) twin.Edge {
	written := strings.TrimSpace(r.Kind)
	name := strings.ToLower(written)
	if id := g.Nodes[from].ID; name == "localtocomputer" {
		name = strings.ToLower(localGroupKinds[id[max(0, len(id)-len("-544")):]])
	}
	kind, known := edgeKinds()[name]
	if !known {
		kind = edgeKind{notInKind.ReplaceAllString(written, "_"), twin.OtherInbound}
	}
	e := twin.Edge{From: from, To: to, Aspect: kind.aspect, Flags: r.Flags}
	switch {
	case e.Is(twin.Primary) && kind.aspect == twin.Members:
		e.Aspect = twin.PrimaryGroup
	case kind.aspect == twin.Trusts:
		// The older TrustedBy points to the domain that trusts, and the newer kinds from it.
		settings := url.Values{"trustdirection": {"outbound"}, "trusttype": {"forest"}}
		switch kind.name {
		case "TrustedBy":
			settings.Set("trustdirection", "inbound")
		case "SameForestTrust":
			settings.Set("trusttype", "parentchild")
		}
		for key, value := range r.trust {
			settings[key] = value
		}
		kind.name, e.Detail = "Trust", g.Word(settings.Encode())
	}
	e.Kind = g.Word(kind.name)
	return e
}

var directoryID = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(([a-z0-9.-]+-)?S-1-\d+(-[0-9a-f]+)+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)
})

// NodeID returns an id as the twin has it, and whether it is the directory's. A SID or GUID is put in upper case;
// in other ids the case may matter.
func NodeID(id string) (string, bool) {
	if id = strings.TrimSpace(id); directoryID().MatchString(id) {
		return strings.ToUpper(id), true
	}
	return id, false
}

// Label gives a node, whose properties have been read, its kind. One outside the directory keeps only its name.
func Label(n *twin.Node, labels []string) {
	if slices.Contains(labels, "Tag_Tier_Zero") {
		n.Set(twin.TierZero, true)
	}
	if slices.Contains(labels, "ADLocalGroup") {
		labels = []string{twin.LocalGroup}
	}
	if n.Kind = twin.DirectoryKind(labels...); n.Kind != "" {
		if _, domain, ok := strings.Cut(n.Name, "@"); ok && n.Kind != twin.LocalGroup {
			n.Domain = cmp.Or(n.Domain, strings.ToUpper(domain))
		} else if n.Kind == twin.Domain {
			n.Domain = cmp.Or(n.Domain, strings.ToUpper(n.Name))
		}
		Trim(n)
		return
	}
	*n = twin.Node{ID: n.ID, Name: n.Name, Flags: n.Flags & twin.TierZero, Known: n.Known & twin.TierZero}
	if i := slices.IndexFunc(labels, func(l string) bool { return l != twin.Unknown && !strings.HasPrefix(l, "Tag_") }); i >= 0 {
		n.Kind = labels[i]
	}
}

// Strings reads a list of texts, or one text.
func Strings(d *jx.Decoder) ([]string, error) {
	text, err := Text(d)
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' }), err
}

// NewStream starts reading a JSON file value by value, as leniently as collectors require.
func NewStream(r io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// Records calls record with each object up to the end of the stream or of the array that it is in.
func Records(stream *jsontext.Decoder, noun string, record func(d *jx.Decoder) error) error {
	var d jx.Decoder
	var buffer []byte // Fields writes to it
	for n := 1; stream.PeekKind() != ']'; n++ {
		value, err := stream.ReadValue()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		buffer = append(buffer[:0], value...)
		if d.ResetBytes(buffer); d.Next() != jx.Object {
			err = errors.New("it is not an object")
		} else {
			err = record(&d)
		}
		if err != nil {
			return fmt.Errorf("%s %d: %w", noun, n, err)
		}
	}
	_, err := stream.ReadToken()
	return err
}

// DescribeSyntax words a JSON syntax error without quoting the file, which may hold passwords.
func DescribeSyntax(err error) error {
	var syntax *jsontext.SyntacticError
	switch {
	case !errors.As(err, &syntax):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the file is truncated: it ends at byte %d in the middle of its JSON", syntax.ByteOffset)
	case syntax.JSONPointer == "":
		return fmt.Errorf("invalid JSON at byte %d", syntax.ByteOffset)
	}
	return fmt.Errorf("invalid JSON at byte %d (%.80s)", syntax.ByteOffset, string(syntax.JSONPointer))
}

// AtEnd checks that nothing is left of a stream.
func AtEnd(stream *jsontext.Decoder) error {
	if _, err := stream.ReadToken(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("at byte %d: more follows the end of the graph; were two files joined?", stream.InputOffset())
	}
	return nil
}
