package knowledge

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// ProductID returns the id of a vendor's product, in CPE's spelling.
func ProductID(vendor, product string) string {
	spell := func(s string) string {
		return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(s, ":", " "))), "_")
	}
	return productPrefix + spell(vendor) + ":" + spell(product)
}

// SplitProduct returns the vendor and the product of a product's id.
func SplitProduct(id string) (vendor, product string) {
	vendor, product, _ = strings.Cut(strings.TrimPrefix(id, productPrefix), ":")
	return vendor, product
}

func productName(id string) string {
	vendor, product := SplitProduct(id)
	if !strings.HasPrefix(product, vendor) {
		product = vendor + " " + product
	}
	return strings.ReplaceAll(product, "_", " ")
}

// ParseCPE reads a CPE 2.3 string or 2.2 URI. The version includes the update, and is empty where it is "any" or "none".
func ParseCPE(cpe string) (product, version string, ok bool) {
	var fields []string
	if rest, found := strings.CutPrefix(cpe, "cpe:2.3:"); found {
		if strings.Contains(rest, `\`) {
			rest = strings.ReplaceAll(strings.ReplaceAll(rest, `\:`, "_"), `\`, "")
		}
		fields = strings.SplitN(rest, ":", 6)
	} else if rest, found := strings.CutPrefix(cpe, "cpe:/"); found {
		fields = strings.SplitN(rest, ":", 6)
		for i := range fields {
			if plain, err := url.PathUnescape(fields[i]); err == nil {
				fields[i] = plain
			}
		}
	}
	if len(fields) < 3 || fields[2] == "" || fields[2] == "*" {
		return "", "", false
	}
	for _, f := range fields[3:min(len(fields), 5)] {
		if f == "*" || f == "-" || f == "" {
			break
		}
		version = strings.TrimPrefix(version+"-"+f, "-")
	}
	return ProductID(fields[1], fields[2]), version, true
}

// Software is a product as a user or a scanner names it.
type Software struct {
	Name    string // words, or a product's id
	Version string // empty if not known
	vague   bool   // the version is one end of a range
}

// ParseSoftware reads a CPE, or words that end in a version, such as "Apache httpd 2.4.29" or "nginx/1.18.0 (Ubuntu)".
// What follows the version, such as a distribution's package number, is dropped.
func ParseSoftware(text string) Software {
	if product, version, ok := ParseCPE(strings.ToLower(strings.TrimSpace(text))); ok {
		return Software{Name: product, Version: upstream(version)}
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '/' })
	isVersion := func(w string) bool {
		w = strings.TrimLeft(w, "vV")
		return w != "" && classOf(w[0]) == digit
	}
	for i, w := range words {
		// A bare number before the version is part of the name, as in "Windows 10 1809".
		if i > 0 && isVersion(w) && (strings.Contains(w, ".") || i+1 == len(words)) {
			vague := i+1 < len(words) && (words[i+1] == "-" || words[i+1] == "or")
			return Software{strings.Join(words[:i], " "), upstream(strings.TrimLeft(w, "vV")), vague}
		}
	}
	return Software{Name: strings.Join(words, " ")}
}

// upstream drops what a packager has added to a version, as in "8.0.3-0ubuntu0.20.04.1", and keeps "2.0-rc1" and "9.3-P1".
func upstream(version string) string {
	at := strings.IndexAny(version, "-+~")
	if at < 0 {
		return version
	}
	if rest := versionParts(version[at:]); len(rest) > 0 && (rank(rest[0]) < 0 || rest[0] == "p") {
		return version
	}
	return version[:at]
}

// squash leaves out what people spell in different ways.
func squash(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '+' || r == '#' {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// otherNames are the products that scanners, CNAs and NVD each call something else, squashed.
var otherNames = [][]string{
	{"apachehttpserver", "apachehttpd", "apache", "apache2", "httpd"},
	{"microsoftinternetinformationservices", "microsoftinternetinformationserver", "microsoftiishttpd", "microsoftiis", "iis"},
	{"nginx", "f5nginx", "igorsysoevnginx", "nginxnginx", "nginxopensource"},
	{"mysql", "mysqlmysql", "oraclemysql", "mysqlserver"},
	{"postgresql", "postgresqldb", "postgres", "postgresqlpostgresql"},
	{"samba", "sambasmbd", "sambasamba"},
	{"exim", "eximsmtpd", "eximexim"},
	{"postfix", "postfixsmtpd"},
	{"dovecot", "dovecotimapd", "dovecotpop3d"},
	{"dropbearssh", "dropbearsshd", "dropbear", "mattjohnstondropbearsshserver"},
	{"vsftpd", "vsftpdvsftpd", "beastsvsftpd"},
	{"redis", "rediskeyvaluestore", "redislabsredis"},
	{"squid", "squidhttpproxy"},
}

// keyPrefix keeps the names of products apart from ids in an index.
const keyPrefix = "name:"

func key(name string) string {
	name = squash(name)
	for _, names := range otherNames {
		if slices.Contains(names, name) {
			return keyPrefix + names[0]
		}
	}
	return keyPrefix + name
}

// ProductKeys returns the keys by which a product is found: its name with and without its vendor's.
func ProductKeys(id string) [2]string {
	vendor, product := SplitProduct(id)
	return [2]string{key(vendor + product), key(product)}
}

// Key is among the ProductKeys of each product that s may mean.
func (s Software) Key() string { return key(strings.TrimPrefix(s.Name, productPrefix)) }

// Readings returns s and, where its version is a bare number, also the product that has that number in its name: NVD
// files "Windows Server 2019" both ways.
func (s Software) Readings() []Software {
	whole := Software{Name: s.Name + " " + s.Version}
	if strings.Contains(s.Version, ".") || whole.Key() == s.Key() {
		return []Software{s}
	}
	return []Software{s, whole}
}

// Products returns the products that a name may mean.
func (g *Graph) Products(s Software) []NodeID {
	g.named.Do(func() {
		g.byName = map[string][]NodeID{}
		for n := range g.Nodes {
			if g.Nodes[n].Kind == Product {
				keys := ProductKeys(g.Nodes[n].ID)
				for _, k := range slices.Compact(keys[:]) {
					g.byName[k] = append(g.byName[k], NodeID(n))
				}
			}
		}
	})
	if s.Key() == keyPrefix { // some records name their product "-"
		return nil
	}
	return g.byName[s.Key()]
}

// Match is a CVE of a product, and the range by which it is.
type Match struct {
	CVE, Product NodeID
	Affected
}

// Matches returns the CVEs of a version, each once, or of all versions if s has none.
func (g *Graph) Matches(s Software) []Match {
	var matches []Match
	at, version := map[NodeID]int{}, versionParts(s.Version)
	for _, product := range g.Products(s) {
		for _, cve := range g.Back(product, Affects) {
			for _, a := range g.Nodes[cve].Affected {
				if a.Product != g.Nodes[product].ID || s.Version != "" && !a.holds(version) || g.Nodes[cve].Status == Rejected {
					continue
				}
				if i, ok := at[cve]; !ok {
					at[cve], matches = len(matches), append(matches, Match{cve, product, a})
				} else if a.On == "" && matches[i].On != "" {
					matches[i] = Match{cve, product, a}
				}
			}
		}
	}
	return matches
}

// Precise reports whether s has one version. Scanners also write "3.X - 4.X", "2.0.8 or later" or a bare "4".
func (s Software) Precise() bool {
	return strings.Contains(s.Version, ".") && !slices.Contains(versionParts(s.Version), "x") && !s.vague
}

// WindowsOnly reports whether the range holds only on Windows.
func (a Affected) WindowsOnly() bool {
	return a.On != "" && !slices.ContainsFunc(strings.Fields(a.On), func(p string) bool { return !strings.HasPrefix(p, "cpe:microsoft:windows") })
}
