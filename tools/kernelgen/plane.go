package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func planeKernels() {
	filter()
	halve()
	double()
	countChanged()
}

func filter() {
	function("filter", "func(dst, src []float32, step int, taps *[5]float32)")
	dst, n, step, taps := base("dst"), length("dst"), byteStep("step"), integer("taps")
	rows := []reg.Register{base("src")}
	var weights []reg.VecVirtual
	for k := range 5 {
		w := YMM()
		VBROADCASTSS(Mem{Base: taps, Disp: 4 * k}, w)
		weights = append(weights, w)
		if k > 0 {
			rows = append(rows, offset(rows[k-1], step))
		}
	}
	each("loop", n, lanes, func(i reg.Register) {
		sum := YMM()
		VMULPS(at(rows[0], i), weights[0], sum)
		for k := 1; k < 5; k++ {
			VFMADD231PS(at(rows[k], i), weights[k], sum)
		}
		VMOVUPS(sum, at(dst, i))
	})
	done()
}

func halve() {
	function("halve", "func(dst, src []float32, stride int)")
	dst, n, top := base("dst"), length("dst"), base("src")
	bottom, quarter := offset(top, byteStep("stride")), constant(0.25)
	each("loop", n, lanes, func(i reg.Register) {
		var sums [2]reg.VecVirtual
		for k := range sums {
			sums[k] = load(Mem{Base: top, Index: i, Scale: 8, Disp: k * vectorBytes})
			VADDPS(Mem{Base: bottom, Index: i, Scale: 8, Disp: k * vectorBytes}, sums[k], sums[k])
		}
		y := sums[0]
		VHADDPS(sums[1], y, y)
		VPERMPD(U8(0xd8), y, y)
		VMULPS(quarter, y, y)
		VMOVUPS(y, at(dst, i))
	})
	done()
}

func double() {
	function("double", "func(dst, src []float32)")
	dst, src, n := base("dst"), base("src"), length("src")
	each("loop", n, lanes, func(i reg.Register) {
		y, low := YMM(), YMM()
		VPERMPD(U8(0xd8), at(src, i), y)
		VADDPS(y, y, y)
		VUNPCKLPS(y, y, low)
		VUNPCKHPS(y, y, y)
		VMOVUPS(low, Mem{Base: dst, Index: i, Scale: 8})
		VMOVUPS(y, Mem{Base: dst, Index: i, Scale: 8, Disp: vectorBytes})
	})
	done()
}

func countChanged() {
	function("countChanged", "func(a, b []uint8, limit int) int")
	a, b, n, total := base("a"), base("b"), length("a"), counter()
	limit, nothing := YMM(), zero()
	VMOVQ(integer("limit"), limit.AsX())
	VPBROADCASTB(limit.AsX(), limit)
	each("loop", n, vectorBytes, func(i reg.Register) {
		x, y, d := load(Mem{Base: a, Index: i, Scale: 1}), load(Mem{Base: b, Index: i, Scale: 1}), YMM()
		VPSUBUSB(x, y, d)
		VPSUBUSB(y, x, x)
		VPOR(x, d, d)
		VPSUBUSB(limit, d, d)
		VPCMPEQB(nothing, d, d)
		bits := GP64()
		VPMOVMSKB(d, bits.As32())
		NOTL(bits.As32())
		POPCNTL(bits.As32(), bits.As32())
		ADDQ(bits, total)
	})
	Store(total, ReturnIndex(0))
	done()
}
