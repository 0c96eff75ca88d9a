package site

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"glacis/internal/twin"
)

// Zone declares a part of the network.
type Zone struct {
	Name     string `yaml:"name"`
	Networks Words  `yaml:"networks"`
	Users    bool   `yaml:"users"`
	Site     string `yaml:"site"` // every site, if empty
}

// Flow declares connections that are allowed.
type Flow struct {
	From     Words  `yaml:"from"`
	To       Words  `yaml:"to"`
	Protocol string `yaml:"protocol"`
	Ports    Words  `yaml:"ports"`
	Control  bool   `yaml:"control"`
	Site     string `yaml:"site"` // every site, if empty
}

// Words is a list, which may also be written as one value with commas. Numbers stay as they were typed.
type Words []string

// UnmarshalYAML implements yaml.NodeUnmarshaler.
func (w *Words) UnmarshalYAML(node ast.Node) error {
	switch n := node.(type) {
	case *ast.AnchorNode:
		return w.UnmarshalYAML(n.Value)
	case *ast.SequenceNode:
		for _, item := range n.Values {
			if err := w.UnmarshalYAML(item); err != nil {
				return err
			}
		}
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode:
		for word := range strings.SplitSeq(n.GetToken().Value, ",") {
			if word = strings.TrimSpace(word); word != "" {
				*w = append(*w, word)
			}
		}
	case *ast.NullNode:
	default:
		return fmt.Errorf("line %d: a value or a list of values belongs here", node.GetToken().Position.Line)
	}
	return nil
}

// Segmentation returns the zones and flows for each of the twin's sites.
func (f *File) Segmentation(t *twin.Twin) (map[string]*twin.Segmentation, error) {
	if len(f.Zones)+len(f.Flows) == 0 {
		return nil, nil
	}
	sites := map[string]*twin.Segmentation{}
	for _, s := range t.Sources {
		sites[s.Site] = &twin.Segmentation{}
	}
	each := func(site string, line int, add func(*twin.Segmentation)) error {
		found := site == ""
		for name, s := range sites {
			if site == "" || strings.EqualFold(site, name) {
				add(s)
				found = true
			}
		}
		if !found {
			return f.Errorf(line, "nothing was imported with --site %q; the sites are %q", site, slices.Sorted(maps.Keys(sites)))
		}
		return nil
	}
	known := knownNames(t)
	for _, item := range f.Zones {
		z := twin.Zone{Name: strings.TrimSpace(item.Value.Name), Users: item.Value.Users}
		if known[twin.FoldName(z.Name)] = true; z.Name == "" {
			return nil, f.Errorf(item.Line, "the zone has no name")
		}
		for _, text := range item.Value.Networks {
			networks, err := twin.ParseNetworks(text)
			if err != nil {
				return nil, f.Errorf(item.Line, "%w", err)
			}
			z.Networks = append(z.Networks, networks...)
		}
		if err := each(item.Value.Site, item.Line, func(s *twin.Segmentation) { s.Zones = append(s.Zones, z) }); err != nil {
			return nil, err
		}
	}
	for _, item := range f.Flows {
		v := item.Value
		flow, err := twin.ParseFlow(v.From, v.To, v.Protocol, v.Ports)
		if err != nil {
			return nil, f.Errorf(item.Line, "%w", err)
		}
		for _, name := range slices.Concat(flow.From.Names, flow.To.Names) {
			if !known[twin.FoldName(name)] && !twin.MeansInternet(name) {
				return nil, f.Errorf(item.Line, "no zone or host is named %q; declare it under zones, or import its inventory", name)
			}
		}
		flow.Control, flow.Place = v.Control, fmt.Sprintf("%s:%d", filepath.Base(f.path), item.Line)
		if err := each(v.Site, item.Line, func(s *twin.Segmentation) { s.Flows = append(s.Flows, flow) }); err != nil {
			return nil, err
		}
	}
	return sites, nil
}

// knownNames returns those of the twin's zones and hosts, folded.
func knownNames(t *twin.Twin) map[string]bool {
	known := map[string]bool{}
	for _, s := range t.SegmentationOf {
		for _, z := range s.Zones {
			known[twin.FoldName(z.Name)] = true
		}
	}
	for i := range t.Assets {
		a := &t.Assets[i]
		known[twin.FoldName(a.Zone)] = true
		for _, in := range a.Interfaces {
			known[twin.FoldName(in.Zone)] = true
		}
		for _, name := range a.Names {
			short, _, _ := strings.Cut(name, ".")
			known[twin.FoldName(name)], known[twin.FoldName(short)] = true, true
		}
	}
	return known
}
