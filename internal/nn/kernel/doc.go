// Package kernel holds the arithmetic under package nn: matrix products, sums over sparse rows, and functions of
// each element. Every routine runs on the calling goroutine, checks its bounds in Go, and then hands tiles of the
// work to generated assembly for AVX-512, AVX2 or NEON. Each also has a plain Go form, which is the reference in
// tests and serves other processors.
//
// The assembly is chosen on first use, and only after it has reproduced the reference on this processor. The
// environment variable GLACIS_KERNELS (avx512, avx2, neon or go) names the widest set to consider.
package kernel

//go:generate go run -C gen . -dir ..
