package estate

import (
	"bufio"
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

const day = 24 * 60 * 60

// writer writes the parts that all of SharpHound's records share, in its key order. Every string comes from this
// package and needs no escaping. A write error sticks to the bufio.Writer and is returned by Flush.
type writer struct {
	*domain
	*bufio.Writer
	records int
	acl     []ace
}

func (w *writer) put(parts ...string) {
	for _, part := range parts {
		_, _ = w.WriteString(part)
	}
}

func (w *writer) printf(format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

// list writes a JSON array.
func list[T any](w *writer, items []T, write func(T)) {
	w.put("[")
	for i, item := range items {
		if i > 0 {
			w.put(",")
		}
		write(item)
	}
	w.put("]")
}

func (w *writer) ref(o *object) {
	w.put(`{"ObjectIdentifier":"`, o.id, `","ObjectType":"`, string(o.class), `"}`)
}

func (w *writer) refs(key string, objects ...*object) {
	w.put(`,"`, key, `":`)
	list(w, objects, w.ref)
}

// text is a JSON string, or null for none.
func text(s string) string {
	if s == "" {
		return "null"
	}
	return `"` + s + `"`
}

func texts(items []string) string {
	if len(items) == 0 {
		return "[]"
	}
	return `["` + strings.Join(items, `","`) + `"]`
}

// daysAgo draws a Unix time between the two ages.
func (w *writer) daysAgo(least, most int64) int64 {
	return w.CollectedAt.Unix() - least*day - w.rand.Int64N((most-least)*day)
}

func (w *writer) open() {
	if w.records++; w.records > 1 {
		w.put(",")
	}
	w.put("{")
}

// properties starts an object's Properties and leaves them open.
func (w *writer) properties(o *object, path, account string) {
	w.put(`"Properties":{"domain":"`, w.name, `","name":"`, w.fullName(o), `","distinguishedname":"`, path, `","domainsid":"`, w.sid, `"`)
	if account != "" {
		w.put(`,"samaccountname":"`, account, `"`)
	}
	w.put(`,"isaclprotected":`, strconv.FormatBool(o.protected))
	if o.class != classContainer {
		w.printf(`,"description":%s,"whencreated":%d`, text(o.description), w.daysAgo(2000, 4000))
	}
}

func pathOf(o *object) string {
	return "CN=" + strings.ToUpper(strings.TrimSuffix(o.name, "$")) + "," + o.parent.path
}

func (w *writer) ace(a ace, inherited bool) {
	w.summary.Rights++
	w.put(`{"PrincipalSID":"`, a.holder.id, `","PrincipalType":"`, string(a.holder.class), `","RightName":"`, a.right,
		`","IsInherited":`, strconv.FormatBool(inherited), "}")
}

// finish writes an object's rights and identity, and ends its record. The collector reports the right to read a LAPS
// password only where there is one.
func (w *writer) finish(o *object, laps bool) {
	w.put(`,"Aces":[`)
	w.ace(ace{cmp.Or(o.owner, &w.known[ridDomainAdmins].object), "Owns"}, false)
	w.acl = append(w.defaultACL(w.acl[:0], o), o.aces...)
	for _, a := range w.acl {
		w.put(",")
		w.ace(a, false)
	}
	for below := o; !below.protected && below.parent != nil; below = &below.parent.object {
		for _, g := range below.parent.delegations {
			if g.reaches(o.class) && (laps || g.right != "ReadLAPSPassword") {
				w.put(",")
				w.ace(g.ace, true)
			}
		}
	}
	w.put("]")
	w.identity(o)
}

func (w *writer) identity(o *object) {
	w.put(`,"ObjectIdentifier":"`, o.id, `","IsDeleted":false,"IsACLProtected":`, strconv.FormatBool(o.protected), `,"ContainedBy":`)
	if o.parent == nil {
		w.put("null")
	} else {
		w.ref(&o.parent.object)
	}
	w.put("}")
}
