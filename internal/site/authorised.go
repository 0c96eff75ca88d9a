package site

import (
	"net/netip"
	"strconv"
	"strings"

	"glacis/internal/twin"
)

// Authorised declares traffic that detection is not to take as unfamiliar.
type Authorised struct {
	Sources      Words  `yaml:"sources"`
	Destinations Words  `yaml:"destinations"`
	Ports        Words  `yaml:"ports"`
	Site         string `yaml:"site"` // every site, if empty
}

// AuthorisedAt returns what is authorised at a site.
func (f *File) AuthorisedAt(site string) (sources, destinations []netip.Prefix, ports []uint16, err error) {
	for _, item := range f.Authorised {
		if item.Value.Site != "" && !strings.EqualFold(item.Value.Site, site) {
			continue
		}
		for i, list := range []*[]netip.Prefix{&sources, &destinations} {
			for _, text := range [...]Words{item.Value.Sources, item.Value.Destinations}[i] {
				networks, err := twin.ParseNetworks(text)
				if err != nil {
					return nil, nil, nil, f.Errorf(item.Line, "%w", err)
				}
				*list = append(*list, networks...)
			}
		}
		for _, text := range item.Value.Ports {
			port, err := strconv.ParseUint(text, 10, 16)
			if err != nil {
				return nil, nil, nil, f.Errorf(item.Line, "%q is not the number of a port", text)
			}
			ports = append(ports, uint16(port))
		}
	}
	return sources, destinations, ports, nil
}
