// Package path learns which of the existing paths intruders take, from recorded ones. It follows François, Arduin and
// Merad, "Physics-Informed Graph Neural Networks for Attack Path Prediction" (2025).
//
// A model gives a price to each step of the corridor between a start and an end, and the exact search finds the
// cheapest path at those prices. So every predicted path is real, and one model serves estates of any size.
//
// There are three methods, and validation data picks among them. Kinds has one weight for each kind of step. Paper is
// typed GraphSAGE with an MLP, trained to say of each step whether it is on the path, with the paper's three physics
// losses. Network is the mean of three such networks trained on the likelihood of the whole path among all others, which leaves the
// searching to the search and lets the network spend itself on preferences.
//
// Beside these stands an autoencoder of nodes with two classifiers: for the start given the end, and the reverse.
package path
