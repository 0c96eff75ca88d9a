// Package detect finds attacks on a plant in its traffic and its process values, and names them.
//
// Time is cut into steps. In each, what every source has lately done is measured against what is normal for it, and
// every tag against the value that the other tags predict. Rules, the size of those departures and, where attacks were
// labelled, a classifier judge the step, and alarms that follow each other are merged into incidents. A step is judged
// from the past alone and in bounded memory, so a stream and a file give the same alerts. No classifier sees an address.
package detect
