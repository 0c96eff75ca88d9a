package workspace

// Matches is the nodes whose name, id or address holds some text.
type Matches struct {
	Nodes []Node `json:"nodes"`
	Total int    `json:"total"`
}

// Search returns the first top nodes that hold the text in any letter case: whole names first, then those that start so.
func (e *Estate) Search(text string, top int) *Matches {
	found := e.twin.Search(text)
	m := &Matches{Nodes: []Node{}, Total: len(found)}
	for _, n := range first(found, top) {
		m.Nodes = append(m.Nodes, e.node(n))
	}
	return m
}

// Find returns the node that a user means by an id, a name or an address.
func (e *Estate) Find(name string) (Node, error) {
	n, err := e.twin.Find(name)
	return e.node(n), err
}
