// Package knowledge is what the world has published about vulnerabilities and attacks, as one graph: products, CVEs,
// weaknesses (CWE), attack patterns (CAPEC), all of ATT&CK, the analytics of CAR, the countermeasures of D3FEND, and
// threat reports.
//
// A publisher's file is read into a Release of Entries, each being all that one source says of one id. Entries are what
// is stored, and a newer one replaces an older of the same source. Build joins any set of entries into a Graph on dense
// ids, so a question about three CVEs builds a graph of a few dozen nodes, and training builds the whole.
package knowledge
