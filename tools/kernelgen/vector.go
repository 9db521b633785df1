package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func vectorKernels() {
	reduce("dot", func(x reg.VecVirtual, b Mem, sum reg.VecVirtual) { VFMADD231PS(b, x, sum) })
	reduce("squaredDistance", func(x reg.VecVirtual, b Mem, sum reg.VecVirtual) {
		VSUBPS(b, x, x)
		VFMADD231PS(x, x, sum)
	})
	axpy()
	scale()
	blockSquares()
	addBlocks()
	argMax()
	widen()
	narrow()
	rootBytes()
}

// reduce sums a term over two slices. It keeps four independent sums, so that the
// processor can overlap the additions.
func reduce(name string, term func(x reg.VecVirtual, b Mem, sum reg.VecVirtual)) {
	function(name, "func(a, b []float32) float32")
	a, b, n, i := base("a"), base("b"), length("a"), counter()
	sums := []reg.VecVirtual{zero(), zero(), zero(), zero()}
	while("wide", i, n, len(sums)*lanes, func() {
		for k, sum := range sums {
			term(load(at(a, i).Offset(k*vectorBytes)), at(b, i).Offset(k*vectorBytes), sum)
		}
	})
	while("narrow", i, n, lanes, func() { term(load(at(a, i)), at(b, i), sums[0]) })
	VADDPS(sums[1], sums[0], sums[0])
	VADDPS(sums[3], sums[2], sums[2])
	VADDPS(sums[2], sums[0], sums[0])
	Store(fold(sums[0], VADDPS), ReturnIndex(0))
	done()
}

// mapped writes a function of each value of x to dst.
func mapped(name string, prepare func() func(x reg.VecVirtual, dst Mem)) {
	function(name, "func(dst []float32, a float32, x []float32)")
	dst, x, n := base("dst"), base("x"), length("dst")
	apply := prepare()
	each("loop", n, lanes, func(i reg.Register) {
		y := load(at(x, i))
		apply(y, at(dst, i))
		VMOVUPS(y, at(dst, i))
	})
	done()
}

func axpy() {
	mapped("axpy", func() func(reg.VecVirtual, Mem) {
		a := spread("a")
		return func(x reg.VecVirtual, dst Mem) { VFMADD213PS(dst, a, x) }
	})
}

func scale() {
	mapped("scale", func() func(reg.VecVirtual, Mem) {
		a := spread("a")
		return func(x reg.VecVirtual, _ Mem) { VMULPS(a, x, x) }
	})
}

func blockSquares() {
	function("blockSquares", "func(dst, x []float32, size int)")
	dst, x, n, size := base("dst"), base("x"), length("dst"), integer("size")
	each("blocks", n, 1, func(k reg.Register) {
		sum := zero()
		each("block", size, lanes, func(i reg.Register) {
			y := load(at(x, i))
			VFMADD231PS(y, y, sum)
		})
		VMOVSS(fold(sum, VADDPS), at(dst, k))
		LEAQ(at(x, size), x)
	})
	done()
}

func addBlocks() {
	function("addBlocks", "func(dst, a, x []float32, size int)")
	dst, a, x, n, size := base("dst"), base("a"), base("x"), length("a"), integer("size")
	each("blocks", n, 1, func(k reg.Register) {
		factor := YMM()
		VBROADCASTSS(at(a, k), factor)
		each("block", size, lanes, func(i reg.Register) {
			y := load(at(x, i))
			VFMADD213PS(at(dst, i), factor, y)
			VMOVUPS(y, at(dst, i))
		})
		LEAQ(at(x, size), x)
		LEAQ(at(dst, size), dst)
	})
	done()
}

func argMax() {
	function("argMax", "func(x []float32) int")
	x, n := base("x"), length("x")
	best := load(Mem{Base: x})
	each("largest", n, lanes, func(i reg.Register) { VMAXPS(at(x, i), best, best) })
	VBROADCASTSS(fold(best, VMAXPS), best)
	found, result := GP64(), counter()
	each("find", n, lanes, func(i reg.Register) {
		equal := YMM()
		VCMPPS(U8(0), at(x, i), best, equal)
		VMOVMSKPS(equal, found.As32())
		BSFL(found.As32(), found.As32())
		JZ(LabelRef("next"))
		LEAQ(Mem{Base: i, Index: found, Scale: 1}, result)
		JMP(LabelRef("findDone"))
		Label("next")
	})
	Store(result, ReturnIndex(0))
	done()
}

func widen() {
	function("widen", "func(dst []float32, x []uint8)")
	dst, x, n := base("dst"), base("x"), length("dst")
	each("loop", n, lanes, func(i reg.Register) {
		y := YMM()
		VPMOVZXBD(Mem{Base: x, Index: i, Scale: 1}, y)
		VCVTDQ2PS(y, y)
		VMOVUPS(y, at(dst, i))
	})
	done()
}

// storeBytes saturates the eight integers of y to bytes.
func storeBytes(y reg.VecVirtual, dst Mem) {
	x, high := y.AsX(), XMM()
	VEXTRACTI128(U8(1), y, high)
	VPACKSSDW(high, x, x)
	VPACKUSWB(x, x, x)
	VMOVQ(x, dst)
}

func narrow() {
	function("narrow", "func(dst []uint8, x []float32)")
	dst, x, n, half := base("dst"), base("x"), length("dst"), constant(0.5)
	each("loop", n, lanes, func(i reg.Register) {
		y := YMM()
		VADDPS(at(x, i), half, y)
		VCVTTPS2DQ(y, y)
		storeBytes(y, Mem{Base: dst, Index: i, Scale: 1})
	})
	done()
}

func rootBytes() {
	function("rootBytes", "func(dst []uint8, a float32, x []float32)")
	dst, x, n := base("dst"), base("x"), length("dst")
	a, floor, half := spread("a"), zero(), constant(0.5)
	each("loop", n, lanes, func(i reg.Register) {
		y := YMM()
		VMULPS(at(x, i), a, y)
		VMAXPS(floor, y, y)
		VSQRTPS(y, y)
		VADDPS(half, y, y)
		VCVTTPS2DQ(y, y)
		storeBytes(y, Mem{Base: dst, Index: i, Scale: 1})
	})
	done()
}
