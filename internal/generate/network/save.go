package network

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"glacis/internal/twin"
)

func (c *company) save(dir string) (Summary, error) {
	s := Summary{Hosts: len(c.hosts), Zones: len(c.zones), Flows: len(c.flows)}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return Summary{}, err
	}
	for _, file := range []struct {
		name  string
		write func(*bufio.Writer, *Summary)
	}{
		{"inventory.csv", c.writeInventory}, {"zones.csv", c.writeZones}, {"flows.csv", c.writeFlows}, {"scan.nessus", c.writeScan},
	} {
		path := filepath.Join(dir, file.name)
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			err = fmt.Errorf("%s exists already: choose an empty folder", path)
		}
		if err == nil {
			s.Files = append(s.Files, path)
			w := bufio.NewWriterSize(f, 1<<16)
			file.write(w, &s)
			err = errors.Join(w.Flush(), f.Close()) // Flush reports any earlier write's error
		}
		if err != nil {
			for _, written := range s.Files {
				err = errors.Join(err, os.Remove(written))
			}
			return Summary{}, err
		}
	}
	return s, nil
}

// rows returns a function that writes one row. The writer keeps any error for its Flush.
func rows(w *bufio.Writer) func(cells ...string) {
	out := csv.NewWriter(w)
	return func(cells ...string) { _ = out.Write(cells) }
}

func (c *company) writeInventory(w *bufio.Writer, s *Summary) {
	row := rows(w)
	row("Hostname", "IP address", "Role", "Zone", "Purdue level", "Protocols", "Criticality", "Remote access")
	for _, h := range c.hosts {
		row(h.name, h.address.String(), string(h.role), h.zone.name, h.zone.purdue, h.protocol, h.criticality, strconv.FormatBool(h.remoteAccess))
		if h.role == twin.RoleController {
			s.Controllers++
		}
	}
}

func (c *company) writeZones(w *bufio.Writer, _ *Summary) {
	row := rows(w)
	row("Zone", "Network")
	for _, z := range c.zones {
		row(z.name, z.network.String())
	}
}

func (c *company) writeFlows(w *bufio.Writer, _ *Summary) {
	row := rows(w)
	row("Source", "Destination", "Protocol", "Destination port", "Control")
	for _, f := range c.flows {
		row(f.from, f.to, "tcp", f.ports, strconv.FormatBool(f.control))
	}
}
