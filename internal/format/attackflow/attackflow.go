// Package attackflow writes an Attack Flow as a STIX 2.1 bundle with the extension's version 2.0.0.
package attackflow

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"time"

	"github.com/google/uuid"
)

// Flow is actions that lead to each other.
type Flow struct {
	Name, Description string
	Actions           []Action
}

// Action is one use of a technique.
type Action struct {
	Name, Description, Technique, Tactic string
	Confidence                           int      // from 0 to 100
	Assets                               []string // that it acts on
	After                                []int    // earlier actions, all of which it needs
}

type object map[string]any

// The extension's own identifiers, which its publisher fixed.
const (
	extension = "extension-definition--fb9c968a-745b-4ade-9b25-c324172197f4"
	publisher = "identity--d673f8cb-c168-42da-8ed4-0cb26725f86c"
	published = "2022-08-02T19:34:35.143Z"
)

// Write writes a flow, which needs at least one action.
func Write(w io.Writer, f Flow, now time.Time) error {
	stamp := now.UTC().Format("2006-01-02T15:04:05.000Z")
	made := 0
	id := func(kind string) string { // STIX wants version 4, so the hash is dressed as one
		made++
		return kind + "--" + uuid.NewHash(sha256.New(), uuid.NameSpaceOID, fmt.Append(nil, stamp, f.Name, len(f.Actions), made), 4).String()
	}
	objects := []object{
		{"type": "extension-definition", "id": extension, "spec_version": "2.1", "created": published, "modified": published, "created_by_ref": publisher,
			"name": "Attack Flow", "description": "The objects in which an Attack Flow is told.", "version": "2.0.0", "extension_types": []string{"new-sdo"},
			"schema": "https://center-for-threat-informed-defense.github.io/attack-flow/stix/attack-flow-schema-2.0.0.json"},
		{"type": "identity", "id": publisher, "spec_version": "2.1", "created": published, "modified": published,
			"name": "MITRE Center for Threat-Informed Defense", "identity_class": "organization"},
	}
	add := func(kind string, fields object) object {
		o := object{"type": kind, "id": id(kind), "spec_version": "2.1", "created": stamp, "modified": stamp}
		if kind != "identity" {
			o["extensions"] = object{extension: object{"extension_type": "new-sdo"}}
		}
		maps.Copy(o, fields)
		maps.DeleteFunc(o, func(_ string, value any) bool { return value == "" })
		objects = append(objects, o)
		return o
	}
	refer := func(from object, list string, to object) {
		refs, _ := from[list].([]any)
		from[list] = append(refs, to["id"])
	}
	author := add("identity", object{"name": "Glacis", "identity_class": "system"})
	flow := add("attack-flow", object{"name": f.Name, "description": f.Description, "scope": "other", "created_by_ref": author["id"]})
	actions, assets := make([]object, len(f.Actions)), map[string]object{}
	for i, a := range f.Actions {
		actions[i] = add("attack-action", object{"name": a.Name, "description": a.Description, "technique_id": a.Technique, "tactic_id": a.Tactic, "confidence": a.Confidence})
		for _, name := range a.Assets {
			if assets[name] == nil {
				assets[name] = add("attack-asset", object{"name": name})
			}
			refer(actions[i], "asset_refs", assets[name])
		}
		next := actions[i]
		if len(a.After) > 1 {
			next = add("attack-operator", object{"operator": "AND"})
			refer(next, "effect_refs", actions[i])
		}
		for _, before := range a.After {
			refer(actions[before], "effect_refs", next)
		}
		if len(a.After) == 0 {
			refer(flow, "start_refs", actions[i])
		}
	}
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	return out.Encode(struct {
		Type    string   `json:"type"`
		ID      string   `json:"id"`
		Objects []object `json:"objects"`
	}{"bundle", id("bundle"), objects})
}
