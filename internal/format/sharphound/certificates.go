package sharphound

import "glacis/internal/twin"

// certificateField reads the fields of certificate services.
func (c *decoder) certificateField(key []byte) bool {
	switch string(key) {
	case "enabledcerttemplates":
		c.inbound("PublishedTo", twin.Published)
		c.saw(twin.Published, true)
	case "hostingcomputer":
		host := c.refer(c.text(), []byte(twin.Computer))
		c.add(host, self, "HostsCAService", twin.CAHost)
		c.saw(twin.CAHost, host != twin.None)
	default:
		return false
	}
	return true
}
