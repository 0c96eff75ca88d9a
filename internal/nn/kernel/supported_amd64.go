package kernel

import "golang.org/x/sys/cpu"

// supported lists the sets that this processor and its operating system can run, widest first.
func supported() []*set {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return nil
	case cpu.X86.HasAVX512F:
		return []*set{avx512, avx2}
	default:
		return []*set{avx2}
	}
}
