package look

import (
	"html/template"
	"strings"
)

// Outline returns the icon of a kind of node as SVG path data, to be stroked on a grid of 16 by 16.
func Outline(kind string) string {
	switch strings.ToLower(kind) {
	case "user", "person":
		return "M10.75 5a2.75 2.75 0 1 1-5.5 0 2.75 2.75 0 0 1 5.5 0M2.75 14c.4-2.7 2.4-4 5.25-4s4.85 1.3 5.25 4"
	case "group", "localgroup", "adlocalgroup":
		return "M8.2 5.5a2.2 2.2 0 1 1-4.4 0 2.2 2.2 0 0 1 4.4 0M1.5 13.5c.3-2.3 2-3.5 4.5-3.5s4.2 1.2 4.5 3.5M10.5 3.4a2.2 2.2 0 0 1 0 4.2M12.3 10.3c1.3.5 2 1.5 2.2 3.2"
	case "computer":
		return "M2 3h12v8H2zM5.5 14h5M8 11v3"
	case "host":
		return "M2.5 2.5h11v4.5h-11zM2.5 9h11v4.5h-11zM5 4.75h.5M5 11.25h.5"
	case "controller":
		return "M4 4h8v8H4zM6.5 1.5V4M9.5 1.5V4M6.5 12v2.5M9.5 12v2.5M1.5 6.5H4M1.5 9.5H4M12 6.5h2.5M12 9.5h2.5"
	case "domain":
		return "M2.5 14V3h2.2v2h2.2V3h2.2v2h2.2V3h2.2v11zM6.5 14v-3a1.5 1.5 0 0 1 3 0v3"
	case "internet":
		return "M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0M2 8h12M8 2c-3.2 3.2-3.2 8.8 0 12 3.2-3.2 3.2-8.8 0-12"
	case "ou", "container":
		return "M2 3.5h4l1.5 2H14v7.5H2z"
	case "gpo":
		return "M3.5 2h6l3 3v9h-9zM6 8h4M6 11h4"
	case "certtemplate", "enterpriseca", "rootca", "aiaca", "ntauthstore", "issuancepolicy":
		return "M12 6A4 4 0 1 1 4 6a4 4 0 0 1 8 0M5.5 9.3 4.8 14.5 8 13l3.2 1.5-.7-5.2"
	}
	return "M8 1.8 13.5 5v6L8 14.2 2.5 11V5z"
}

// Icon returns the icon of a kind of node, to stand in a line of text.
func Icon(kind string) template.HTML {
	return template.HTML(`<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d="` + Outline(kind) + `"/></svg>`)
}

// Logo is the plan of a fort with five bastions, whose outer slope is a glacis.
const Logo template.HTML = `<svg xmlns="http://www.w3.org/2000/svg" class="logo" viewBox="0 0 32 32" aria-hidden="true">` +
	`<path fill="#4f9cf9" fill-rule="evenodd" d="M12.6 8.3 11.7 6.1 16 0.8 20.3 6.1 19.4 8.3 23.5 11.3 25.3 9.7 31.7 12.2 28 17.9 25.6 17.8 24.1 22.5` +
	` 26.1 23.8 25.7 30.6 19.1 28.9 18.5 26.6 13.5 26.6 12.9 28.9 6.3 30.6 5.9 23.8 7.9 22.5 6.4 17.8 4 17.9 0.3 12.2 6.7 9.7 8.5 11.3z` +
	`M16 12.1 20.9 15.7 19.1 21.5 12.9 21.5 11.1 15.7z"/></svg>`

// Kind words a kind of node.
func Kind(kind string) string {
	switch kind {
	case "OU":
		return "Organisational unit"
	case "GPO":
		return "Group policy"
	case "CertTemplate":
		return "Certificate template"
	case "EnterpriseCA":
		return "Certificate authority"
	case "RootCA":
		return "Root authority"
	case "AIACA":
		return "Published authority"
	case "NTAuthStore":
		return "NTAuth store"
	case "IssuancePolicy":
		return "Issuance policy"
	case "LocalGroup", "ADLocalGroup":
		return "Local group"
	}
	return kind
}
