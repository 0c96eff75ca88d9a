package directory

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"glacis/internal/twin"
)

// lab writes a small directory as SharpHound files. Its notation has one statement a line, or between semicolons:
//
//	User ann enabled=false in=Staff      an object with its properties; in= is its container, of= its domain
//	ann GenericAll bob inherited         a fact, drawn as BloodHound draws it
//	set ca CARegistryData.X {"a":1}      a field in the collector's own form
//
// Objects are in the first domain unless they say otherwise. Built-in principals need no declaration, and take a
// domain after a slash: DomainUsers/child.
type lab struct {
	objects map[string]*labObject
	order   []*labObject
}

type labObject struct {
	kind, name, id string
	domain         *labObject
	props, fields  map[string]any
}

var builtIns = map[string]string{
	"Administrator": "500", "Guest": "501", "krbtgt": "502", "DomainAdmins": "512", "DomainUsers": "513",
	"DomainComputers": "515", "DomainControllers": "516", "CertPublishers": "517", "EnterpriseAdmins": "519",
	"ReadOnlyControllers": "521", "ProtectedUsers": "525", "Administrators": "S-1-5-32-544",
	"BackupOperators": "S-1-5-32-551", "RemoteDesktopUsers": "S-1-5-32-555",
	"Everyone": sidEveryone, "AuthenticatedUsers": sidAuthenticatedUsers,
	"OwnerRights": sidOwnerRights, "Network": "S-1-5-2", "Interactive": sidInteractive, "Users": "S-1-5-32-545", "KeyTrust": "S-1-18-4",
}

var labKinds = []string{twin.User, twin.Computer, twin.Group, twin.Domain, twin.OU, twin.Container, twin.GPO, twin.CertTemplate,
	twin.EnterpriseCA, twin.RootCA, twin.AIACA, twin.NTAuthStore, twin.IssuancePolicy, twin.ADSite, twin.SiteServer}

func newLab(script string) *lab {
	l := &lab{objects: map[string]*labObject{}}
	l.run(script)
	return l
}

func (l *lab) run(script string) {
	for _, line := range strings.FieldsFunc(script, func(r rune) bool { return r == '\n' || r == ';' }) {
		switch w := strings.Fields(line); {
		case len(w) == 0:
		case w[0] == "set":
			l.get(w[1]).set(w[2], value(strings.Join(w[3:], " ")))
		case slices.Contains(labKinds, w[0]):
			l.declare(w[0], w[1], w[2:]...)
		default:
			l.relate(l.get(w[0]), w[1], l.get(w[2]), w[3:])
		}
	}
}

// value reads JSON, or else takes the text as it is.
func value(text string) (v any) {
	if json.Unmarshal([]byte(text), &v) != nil {
		return text
	}
	return v
}

func (l *lab) get(name string) *labObject {
	if o := l.objects[name]; o != nil {
		return o
	}
	short, domain, _ := strings.Cut(name, "/")
	if builtIns[short] == "" {
		panic("undeclared: " + name)
	}
	kind := twin.Group
	if builtIns[short] <= "502" {
		kind = twin.User
	}
	return l.declare(kind, name, "of="+cmp.Or(domain, l.order[0].name))
}

func (l *lab) declare(kind, name string, settings ...string) *labObject {
	o := l.objects[name]
	if o == nil {
		o = &labObject{kind: kind, name: name, props: map[string]any{}, fields: map[string]any{}}
		l.objects[name], l.order = o, append(l.order, o)
		if o.domain = l.order[0]; kind == twin.Domain {
			o.domain = o
		}
		if i := slices.IndexFunc(settings, func(s string) bool { return strings.HasPrefix(s, "of=") }); i >= 0 {
			o.domain = l.get(settings[i][len("of="):])
		}
		o.identify(len(l.order))
	}
	for _, s := range settings {
		switch key, text, hasValue := strings.Cut(s, "="); {
		case key == "in":
			o.fields["ContainedBy"] = l.get(text).ref()
		case !hasValue:
			o.props[key] = true
		case key != "of":
			o.props[key] = value(text)
		}
	}
	return o
}

func (o *labObject) identify(serial int) {
	short, _, _ := strings.Cut(o.name, "/")
	domain := strings.ToUpper(o.domain.name) + ".EXAMPLE"
	o.props["name"], o.props["domain"] = strings.ToUpper(short)+"@"+domain, domain
	switch sid := builtIns[short]; {
	case o.kind == twin.Domain:
		o.id, o.props["name"] = fmt.Sprintf("S-1-5-21-1-2-%d", serial), domain
	case strings.HasPrefix(sid, "S-"):
		o.id = domain + "-" + sid
	case o.kind == twin.User || o.kind == twin.Computer || o.kind == twin.Group:
		o.id = o.domain.id + "-" + cmp.Or(sid, fmt.Sprint(1100+serial))
	default:
		o.id = fmt.Sprintf("%08X-0000-4000-8000-000000000000", serial)
	}
	if o.kind == twin.User || o.kind == twin.Computer {
		o.props["enabled"] = true
	}
	if o.kind == twin.Computer {
		o.props["name"] = strings.ToUpper(short) + "." + domain
	}
}

func (o *labObject) ref() map[string]any {
	return map[string]any{"ObjectIdentifier": o.id, "ObjectType": o.kind}
}

// holder returns the object that has the last field of a dotted path, and that field.
func (o *labObject) holder(path string) (map[string]any, string) {
	at, keys := o.fields, strings.Split(path, ".")
	for _, key := range keys[:len(keys)-1] {
		if at[key] == nil {
			at[key] = map[string]any{"Collected": true}
		}
		at = at[key].(map[string]any)
	}
	return at, keys[len(keys)-1]
}

func (o *labObject) set(path string, v any) {
	at, key := o.holder(path)
	at[key] = v
}

func (o *labObject) push(path string, item any) {
	at, key := o.holder(path)
	list, _ := at[key].([]any)
	at[key] = append(list, item)
}

var (
	listedAtEnd = map[string]string{"MemberOf": "Members", "AllowedToAct": "AllowedToAct", "PublishedTo": "EnabledCertTemplates",
		"AdminTo": "LocalAdmins.Results", "CanRDP": "RemoteDesktopUsers.Results", "CanPSRemote": "PSRemoteUsers.Results",
		"ExecuteDCOM": "DcomUsers.Results", "PolicyAdminTo": "GPOChanges.LocalAdmins", "AffectedBy": "GPOChanges.AffectedComputers"}
	listedAtStart = []string{"HasSIDHistory", "AllowedToDelegate", "DumpSMSAPassword"}
)

func (l *lab) relate(from *labObject, kind string, to *labObject, options []string) {
	item := map[string]any{}
	for _, option := range options {
		key, text, _ := strings.Cut(option, "=")
		item[key] = value(cmp.Or(text, "true"))
	}
	switch {
	case listedAtEnd[kind] != "":
		to.push(listedAtEnd[kind], from.ref())
	case slices.Contains(listedAtStart, kind):
		from.push(kind, to.ref())
	case kind == "PrimaryGroup":
		from.set("PrimaryGroupSID", to.id)
	case kind == "Contains":
		to.set("ContainedBy", from.ref())
	case kind == "HostsCAService":
		to.set("HostingComputer", from.id)
	case kind == "OIDGroupLink":
		from.set("GroupLink", to.ref())
	case kind == "ServerIs":
		from.set(kind, to.ref())
	case kind == "HasSession":
		from.push("Sessions.Results", map[string]any{"UserSID": to.id, "ComputerSID": from.id})
	case kind == "SQLAdmin":
		from.push("SPNTargets", map[string]any{"ComputerSID": to.id, "Port": 1433, "Service": kind})
	case kind == "MayLogOnRemotely":
		to.push("UserRights", map[string]any{"Privilege": "SeRemoteInteractiveLogonRight", "Collected": true, "Results": []any{from.ref()}})
	case kind == "GPLink":
		item["GUID"] = from.id
		to.push("Links", item)
	case kind == "Trust":
		item["TargetDomainSid"], item["TargetDomainName"] = to.id, to.props["name"]
		from.push("Trusts", item)
	case kind == "AgentAt":
		item["Agent"], item["AllTemplates"], item["AccessType"] = from.ref(), item["for"] == nil, "AccessAllowedCallback"
		if template, ok := item["for"].(string); ok {
			item["Template"] = l.get(template).ref()
		}
		if item["denied"] != nil {
			item["AccessType"] = "AccessDeniedCallback"
		}
		to.push("CARegistryData.EnrollmentAgentRestrictions.Restrictions", item)
	default:
		item["PrincipalSID"], item["PrincipalType"], item["RightName"], item["IsInherited"] = from.id, from.kind, kind, item["inherited"] != nil
		if item["registry"] != nil {
			to.push("CARegistryData.CASecurity.Data", item)
		} else {
			to.push("Aces", item)
		}
	}
}

// write saves the lab as the files of one collection, made at a time like 20260101120000.
func (l *lab) write(t *testing.T, stamp string) string {
	t.Helper()
	dir, byKind := t.TempDir(), map[string][]any{}
	for _, o := range l.order {
		o.fields["ObjectIdentifier"], o.fields["Properties"] = o.id, o.props
		plural := strings.Replace(strings.ToLower(o.kind)+"s", "ys", "ies", 1)
		byKind[plural] = append(byKind[plural], o.fields)
	}
	for kind, data := range byKind {
		content, err := json.Marshal(map[string]any{"data": data, "meta": map[string]any{"type": kind, "version": 6}})
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, stamp+"_"+kind+".json"), content, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (l *lab) derive(t *testing.T) *derived {
	t.Helper()
	return l.named(deriveFiles(t, Options{}, l.write(t, "20260101120000")))
}

// named makes a derivation call nodes by the lab's names.
func (l *lab) named(d *derived) *derived {
	for _, o := range l.order {
		if n, ok := d.t.ByID(o.id); ok {
			d.names[n] = o.name
		}
	}
	return d
}
