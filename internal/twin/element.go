package twin

import (
	"net/netip"
	"time"
)

// Element is a part of the physical plant: an observable manufacturing element of ISO 23247.
type Element struct {
	Kind ElementKind
	Name string
}

// ElementKind is what an Element is.
type ElementKind string

// The kinds of element.
const (
	Equipment   ElementKind = "equipment"
	Process     ElementKind = "process"
	Facility    ElementKind = "facility"
	Personnel   ElementKind = "personnel"
	Environment ElementKind = "environment"
	Product     ElementKind = "product"
	Material    ElementKind = "material"
)

// ElementKinds lists them all.
var ElementKinds = []ElementKind{Equipment, Process, Facility, Personnel, Environment, Product, Material}

// DataFlow is the traffic that a capture shows from one client to one port of a server.
type DataFlow struct {
	Site        string // in a Twin only
	From, To    netip.Addr
	Port        Port
	Protocol    string // empty if it is none that Glacis decodes
	Messages    int
	Writes      bool // some of them change the server
	First, Last time.Time
}
