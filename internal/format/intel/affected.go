package intel

import (
	"cmp"
	"slices"
	"strings"
	"unique"

	"glacis/internal/knowledge"
)

// configuration is NVD's statement of what is vulnerable, which CVE JSON 5.1 has as cpeApplicability.
type configuration struct {
	Negate bool `json:"negate"`
	Nodes  []struct {
		Negate  bool `json:"negate"`
		Matches []struct {
			Vulnerable bool   `json:"vulnerable"`
			Criteria   string `json:"criteria"`
			From       string `json:"versionStartIncluding"`
			After      string `json:"versionStartExcluding"`
			To         string `json:"versionEndIncluding"`
			Before     string `json:"versionEndExcluding"`
		} `json:"cpeMatch"`
	} `json:"nodes"`
}

// affected is the assigner's own statement, in its own names for things.
type affected struct {
	Vendor   string   `json:"vendor"`
	Product  string   `json:"product"`
	CPEs     []string `json:"cpes"`
	Versions []struct {
		Version string `json:"version"`
		Before  string `json:"lessThan"`
		To      string `json:"lessThanOrEqual"`
		Status  string `json:"status"`
		Type    string `json:"versionType"`
		Changes []struct {
			At     string `json:"at"`
			Status string `json:"status"`
		} `json:"changes"`
	} `json:"versions"`
}

// maxPlatforms bounds Affected.On, which would otherwise repeat a list of hundreds of devices for each firmware.
const maxPlatforms = 8

// ranges returns what the configurations say, or without any, what the assigner says.
func ranges(configurations []configuration, stated []affected) (all []knowledge.Affected) {
	for _, c := range configurations {
		if !c.Negate {
			all = c.appendTo(all)
		}
	}
	if len(all) == 0 {
		for _, a := range stated {
			all = a.appendTo(all)
		}
	}
	for i := range all {
		all[i].Product = unique.Make(all[i].Product).Value()
	}
	slices.SortStableFunc(all, func(a, b knowledge.Affected) int { return strings.Compare(a.Product, b.Product) })
	return slices.Clone(slices.Compact(all))
}

func (c configuration) appendTo(all []knowledge.Affected) []knowledge.Affected {
	var platforms []string
	first := len(all)
	for _, node := range c.Nodes {
		for _, m := range node.Matches {
			product, version, ok := knowledge.ParseCPE(m.Criteria)
			switch {
			case !ok || node.Negate:
			case m.Vulnerable:
				all = append(all, knowledge.Affected{Product: product, From: cmp.Or(m.From, m.After, version), To: cmp.Or(m.To, m.Before, version),
					After: m.After != "", Before: m.Before != ""})
			case len(platforms) < maxPlatforms && !slices.Contains(platforms, product):
				platforms = append(platforms, product)
			}
		}
	}
	on := strings.Join(platforms, " ")
	for i := first; i < len(all); i++ {
		all[i].On = on
	}
	return all
}

func (a affected) appendTo(all []knowledge.Affected) []knowledge.Affected {
	product := knowledge.ProductID(a.Vendor, a.Product)
	if len(a.CPEs) > 0 {
		if named, _, ok := knowledge.ParseCPE(a.CPEs[0]); ok {
			product = named
		}
	}
	if _, name := knowledge.SplitProduct(product); name == "" || name == "n/a" {
		return all
	}
	first, isAffected := len(all), len(a.Versions) == 0
	for _, v := range a.Versions {
		open := v.Status == "affected"
		if isAffected = isAffected || open; v.Type == "git" {
			continue
		}
		r := knowledge.Affected{Product: product, From: bound(v.Version)}
		for _, change := range v.Changes {
			if now := change.Status == "affected"; now != open && bound(change.At) != "" {
				if open {
					all = append(all, knowledge.Affected{Product: product, From: r.From, To: bound(change.At), Before: true})
				}
				r.From, open = bound(change.At), now
			}
		}
		if r.To, r.Before = bound(cmp.Or(v.Before, v.To, v.Version)), v.Before != ""; r.Before && r.From == r.To {
			r.From = "" // some tools repeat the fixed version as the first
		}
		if open && !r.Unversioned() {
			all = append(all, r)
		}
	}
	if len(all) == first && isAffected {
		all = append(all, knowledge.Affected{Product: product})
	}
	return all
}

// bound returns a version, or nothing for "0", "*", "unspecified" and the free text that assigners also put there.
func bound(version string) string {
	version = strings.TrimLeft(strings.TrimSpace(version), "vV")
	if version == "" || version == "0" || version[0] < '0' || version[0] > '9' || strings.ContainsAny(version, " ,<>=*") {
		return ""
	}
	return version
}
