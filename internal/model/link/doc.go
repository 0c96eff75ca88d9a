// Package link predicts the links that the threat knowledge lacks: above all the weaknesses and techniques of a CVE,
// from what its record says on the day it is published.
//
// Two methods compete on the newest CVEs, which are held out. One is a sparse linear model of the words, the publisher
// and the CVSS vector. The other is a text-enhanced graph attention network: TransE for structure, word2vec and a
// two-layer CNN for descriptions, and attention over neighbouring triples, all under a margin loss. The winner's scores
// are calibrated on the same held-out CVEs, and it is then fitted to all of them.
package link
