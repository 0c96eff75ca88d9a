// Package attack is the attack graph and the searches over it.
//
// A state is something an intruder holds. A step needs one or more states and gives one, with a probability. The
// likelihood of a state is that of its likeliest proof: a step's probability times the likelihoods of all that it
// needs. Knuth's generalisation of Dijkstra's algorithm finds it, cycles and all (Knuth, "A generalization of
// Dijkstra's algorithm", 1977).
//
// State n, for each node n of the twin, is "holds n". Derivations add inner states: other footholds on a node, and
// hubs that stand for many nodes so that no group or zone is expanded into pairs. Silent steps join them up and are
// left out of printed paths.
//
// A Builder makes a Graph, which is then read-only. A Scenario adds entries and targets, and an Overlay takes fixes
// into account without copying anything.
package attack
