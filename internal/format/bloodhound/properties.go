// Package bloodhound is the vocabulary that BloodHound's collectors share: which properties Glacis keeps of a node.
//
// Collections carry passwords in free text, so properties are kept by an allow-list that has no free text in it.
// What looks like a password leaves only the name of the attribute that held it.
package bloodhound

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"glacis/internal/twin"
)

// Flags are the yes-or-no properties that become flags. The property "enabled" is the opposite of twin.Disabled.
var Flags = map[string]twin.Flag{
	"admincount":              twin.AdminCount,
	"blocksinheritance":       twin.BlocksInheritance,
	"dontreqpreauth":          twin.NoPreauth,
	"gmsa":                    twin.ManagedAccount,
	"haslaps":                 twin.HasLAPS,
	"hasspn":                  twin.HasSPN,
	"isaclprotected":          twin.ACLProtected,
	"isdc":                    twin.DomainController,
	"isreadonlydc":            twin.ReadOnlyController,
	"istierzero":              twin.TierZero,
	"msa":                     twin.ManagedAccount,
	"passwordnotreqd":         twin.PasswordNotRequired,
	"pwdneverexpires":         twin.PasswordNeverExpires,
	"sensitive":               twin.Sensitive,
	"trustedtoauth":           twin.ProtocolTransition,
	"unconstraineddelegation": twin.Unconstrained,
}

const (
	kept   = 1 + iota // as a Prop
	secret            // holds a password if it holds anything
	prose             // may hold one
)

type treatment struct {
	key  string
	flag twin.Flag
	how  int
}

var treatments = func() map[string]treatment {
	all := map[string]treatment{}
	for key, flag := range Flags {
		all[key] = treatment{key: key, flag: flag}
	}
	for how, keys := range map[int]string{
		secret: `userpassword unixpassword unixuserpassword unicodepassword unicodepwd sfupassword mssfu30password`,
		prose:  `description info comment`,
		kept: `distinguishedname domainsid operatingsystem functionallevel machineaccountquota dsheuristics gpostatus netbios
			exposedpassword doesanyacegrantownerrights doesanyinheritedacegrantownerrights inheritancehashes
			smbsigning webclientrunning restrictoutboundntlm ldapavailable ldapsavailable ldapsigning ldapsepa
			certificatemappingmethodsraw strongcertificatebindingenforcementraw
			certthumbprint certthumbprints certchain dnshostname caname isuserspecifiessanenabled roleseparationenabled
			hasenrollmentagentrestrictions hasvulnerableendpoint rpcencryptionenforced disabledextensions
			certtemplateoid oid schemaversion authorizedsignatures
			authenticationenabled schannelauthenticationenabled enrolleesuppliessubject requiresmanagerapproval
			nosecurityextension ekus effectiveekus applicationpolicies issuancepolicies certificatepolicy
			certificateapplicationpolicy subjectaltrequireupn subjectaltrequirespn subjectaltrequiredns
			subjectaltrequiredomaindns subjectaltrequireemail subjectrequireemail`,
	} {
		for key := range strings.FieldsSeq(keys) {
			all[key] = treatment{key: key, how: how}
		}
	}
	return all
}()

// ReadProperties reads an object of properties into a node. The decoder must be over bytes, not a stream.
// Domain names and other repeated values are shared through the graph's words.
func ReadProperties(d *jx.Decoder, g *twin.Graph, n *twin.Node) error {
	shared := func(text []byte) string {
		w := g.Word(View(text))
		return g.Words[w]
	}
	return Fields(d, func(key []byte) error {
		switch string(key) {
		case "name":
			name, err := Text(d)
			n.Name = string(name)
			return err
		case "domain":
			name, err := Text(d)
			n.Domain = strings.ToUpper(shared(name))
			return err
		case "enabled":
			enabled, known, err := Truth(d)
			if known {
				n.Set(twin.Disabled, !enabled)
			}
			return err
		case "email":
			address, err := Text(d)
			n.Set(twin.HasEmail, len(address) > 0)
			return err
		case "serviceprincipalnames":
			return readSQLHosts(d, n)
		case "system_tags":
			tags, err := Text(d)
			if bytes.Contains(tags, []byte("admin_tier_0")) {
				n.Set(twin.TierZero, true)
			}
			return err
		}
		t, ok := treatments[string(key)]
		if !ok {
			return d.Skip()
		}
		if t.flag != 0 {
			value, known, err := Truth(d)
			if known {
				n.Set(t.flag, value || t.flag == twin.ManagedAccount && n.Is(t.flag))
			}
			return err
		}
		if d.Next() == jx.Null {
			return d.Skip()
		}
		text, err := Text(d)
		switch {
		case t.how == kept && t.key == "distinguishedname":
			n.SetProp(t.key, string(text))
		case t.how == kept:
			n.SetProp(t.key, shared(text))
		case t.how == secret && len(bytes.TrimSpace(text)) > 0 && string(text) != "null", t.how == prose && HoldsPassword(View(text)):
			n.SetProp(twin.PasswordProp, strings.Join(append(n.List(twin.PasswordProp), t.key), "\n"))
		}
		return err
	})
}

// readSQLHosts keeps, of an account's service names, the hosts of its SQL Servers: not every collector resolves them.
func readSQLHosts(d *jx.Decoder, n *twin.Node) error {
	const service = "MSSQLSvc/"
	if d.Next() != jx.Array {
		return d.Skip()
	}
	var hosts []string
	err := Items(d, func() error {
		name, err := Text(d)
		if len(name) > len(service) && strings.EqualFold(View(name[:len(service)]), service) {
			host, _, _ := strings.Cut(strings.ToUpper(string(name[len(service):])), ":")
			hosts = append(hosts, host)
		}
		return err
	})
	if slices.Sort(hosts); len(hosts) > 0 {
		n.SetProp(twin.SQLHostsProp, strings.Join(slices.Compact(hosts), "\n"))
	}
	return err
}

// Trim drops what a node of its kind does not need, once the kind is known. Of the distinguished name of an account or
// group, which holds a person's name, only its container's is kept.
func Trim(n *twin.Node) {
	dn, _ := n.Prop("distinguishedname")
	leaf := n.Kind == twin.User || n.Kind == twin.Computer || n.Kind == twin.Group
	n.Props = slices.DeleteFunc(n.Props, func(p twin.Prop) bool { return leaf && (p.Key == "distinguishedname" || p.Key == "domainsid") })
	if leaf && dn != "" && n.Seen&twin.Parent == 0 {
		n.SetProp(twin.ParentProp, twin.ParentDN(dn))
	}
	if len(n.Props) == 0 {
		n.Props = nil
	}
}
