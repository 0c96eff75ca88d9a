package workspace

import (
	"glacis/internal/format"
	"glacis/internal/format/apoc"
	"glacis/internal/format/mulval"
	"glacis/internal/format/nessus"
	"glacis/internal/format/nmap"
	"glacis/internal/format/opengraph"
	"glacis/internal/format/openvas"
	"glacis/internal/format/sharphound"
)

// readers are asked in this order whether a file is theirs, so the stricter tests come first.
var readers = []format.Reader{
	opengraph.Reader{},
	apoc.Reader{},
	sharphound.Reader{},
	mulval.GraphReader{},
	mulval.InputReader{},
	nessus.Reader{},
	nmap.Reader{},
	openvas.Reader{},
}
