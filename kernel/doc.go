// Package kernel holds the inner loops in which most time is spent. Each exported
// function checks its lengths. If the processor has AVX2, the function runs generated
// assembly on as many whole SIMD vectors as its input holds. It runs an equivalent in
// plain Go on the rest. The two agree to within rounding. GODEBUG=cpu.avx2=off selects
// plain Go.
//
// Callers own all storage: nothing here allocates. The length of dst decides how much is
// computed, and an input that is too short causes a panic. Dst may overlap an input only
// where the function says so.
package kernel

//go:generate go -C ../tools run ./kernelgen -out ../kernel/avx2_amd64.s -stubs ../kernel/avx2_amd64.go -others ../kernel/avx2_other.go -pkg kernel

// lanes is the number of float32 values in a vector.
const lanes = 8

// Name says which kernels are in use: "avx2" or "go".
func Name() string {
	if useAVX2 {
		return "avx2"
	}
	return "go"
}

// vectored returns how many of n values the assembly handles, if it works in steps of
// this size.
func vectored(n, step int) int {
	if useAVX2 {
		return n - n%step
	}
	return 0
}
