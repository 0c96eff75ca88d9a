// Package twin is the typed graph of what is known about an estate.
//
// A reader turns a file into Facts. The files of one collection form a Source, which knows when it was collected.
// Merge lays sources over each other in time order and gives the Twin: one node for each thing, and the edges that
// still hold. Sources are never changed, so the twin as of any import, or without any source, is another Merge away.
package twin
