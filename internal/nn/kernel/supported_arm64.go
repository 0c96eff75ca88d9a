package kernel

// supported lists the sets that this processor can run. Go itself needs NEON on 64-bit Arm.
func supported() []*set { return []*set{neon} }
