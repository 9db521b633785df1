package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func planeKernels() {
	blur(1, 2, 1)
	blur(1, 1, 1, 1, 1)
	subtract()
	halve()
	double()
	extreme("darkest", VPMINUB)
	extreme("brightest", VPMAXUB)
	countChanged()
}

// blur works down strips that are one vector wide, so that each row's horizontal sum is
// computed once and stays in a register. Each filter weight is 1 or 2.
func blur(taps ...int) {
	function(fmt.Sprintf("blur%d", len(taps)), "func(dst, src []float32, stride, columns, rows int)")
	dst, src, stride, columns, rows := base("dst"), base("src"), byteStep("stride"), integer("columns"), integer("rows")
	total := 0
	for _, tap := range taps {
		total += tap
	}
	scale := constant(1 / float32(total*total))
	weigh := func(value func(k int) Op) reg.VecVirtual {
		sum := YMM()
		VADDPS(value(len(taps)-1), load(value(0)), sum)
		for k := 1; k < len(taps)-1; k++ {
			for range taps[k] {
				VADDPS(value(k), sum, sum)
			}
		}
		return sum
	}
	each("strips", columns, lanes, func(x reg.Register) {
		from, to := GP64(), GP64()
		LEAQ(at(src, x), from)
		LEAQ(at(dst, x), to)
		across := func() reg.VecVirtual {
			sum := weigh(func(k int) Op { return Mem{Base: from, Disp: 4 * k} })
			ADDQ(stride, from)
			return sum
		}
		var above []reg.VecVirtual
		for range len(taps) - 1 {
			above = append(above, across())
		}
		each("down", rows, 1, func(reg.Register) {
			sums := append(above[:len(above):len(above)], across())
			y := weigh(func(k int) Op { return sums[k] })
			VMULPS(scale, y, y)
			VMOVUPS(y, Mem{Base: to})
			ADDQ(stride, to)
			for k := range above {
				VMOVUPS(sums[k+1], sums[k])
			}
		})
	})
	done()
}

func subtract() {
	function("subtract", "func(dst, a, b []float32)")
	dst, a, b, n := base("dst"), base("a"), base("b"), length("dst")
	each("loop", n, lanes, func(i reg.Register) {
		y := load(at(a, i))
		VSUBPS(at(b, i), y, y)
		VMOVUPS(y, at(dst, i))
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

// extreme combines three slices of bytes with op.
func extreme(name string, op func(...Op)) {
	function(name, "func(dst, a, b, c []uint8)")
	dst, a, b, c, n := base("dst"), base("a"), base("b"), base("c"), length("dst")
	each("loop", n, vectorBytes, func(i reg.Register) {
		y := load(Mem{Base: a, Index: i, Scale: 1})
		op(Mem{Base: b, Index: i, Scale: 1}, y, y)
		op(Mem{Base: c, Index: i, Scale: 1}, y, y)
		VMOVUPS(y, Mem{Base: dst, Index: i, Scale: 1})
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
