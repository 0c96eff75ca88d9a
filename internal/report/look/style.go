package look

import _ "embed"

// Theme defines the colours, in light and dark, and the type. The other sheets need it.
//
//go:embed theme.css
var Theme string

// Drawings styles the graphs and charts of package draw.
//
//go:embed drawings.css
var Drawings string

// Parts styles what pages are made of: cards, tables, tags, fixes and the steps of a path.
//
//go:embed parts.css
var Parts string
