// Package workspace is the front desk: one method for each question that a face can ask.
//
// Read analyses files without storing them; Import and Open keep them in a workspace. Either gives an Estate, whose
// methods return plain values and never print.
package workspace
