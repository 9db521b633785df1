package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func flowKernels() {
	warp()
	constrain()
	solve()
	compare()
	choose()
}

func warp() {
	function("warp", "func(dst, outside, u, v, src []float32, stride int, y, right, bottom float32)")
	dst, outside, u, v, n := base("dst"), base("outside"), base("u"), base("v"), length("dst")
	top := base("src")
	below := offset(top, byteStep("stride"))
	stride := YMM()
	VMOVQ(integer("stride"), stride.AsX())
	VPBROADCASTD(stride.AsX(), stride)
	xs := load(table(0, 1, 2, 3, 4, 5, 6, 7))
	ys, right, bottom, origin, eight := spread("y"), spread("right"), spread("bottom"), zero(), constant(lanes)
	each("loop", n, lanes, func(i reg.Register) {
		// place splits a coordinate into a whole pixel inside the picture and a fraction.
		place := func(from reg.VecVirtual, by Mem, last reg.VecVirtual) (whole, fraction, inside reg.VecVirtual) {
			whole, fraction, inside = YMM(), YMM(), YMM()
			VADDPS(by, from, inside)
			VMAXPS(origin, inside, fraction)
			VMINPS(last, fraction, fraction)
			VCMPPS(U8(0), fraction, inside, inside)
			VCVTTPS2DQ(fraction, whole)
			floor := YMM()
			VCVTDQ2PS(whole, floor)
			VSUBPS(floor, fraction, fraction)
			return whole, fraction, inside
		}
		column, fx, inside := place(xs, at(u, i), right)
		index, fy, insideY := place(ys, at(v, i), bottom)
		VANDPS(insideY, inside, inside)
		VPMULLD(stride, index, index)
		VPADDD(column, index, index)
		lerp := func(a, b, t reg.VecVirtual) reg.VecVirtual {
			VSUBPS(a, b, b)
			VFMADD231PS(b, t, a)
			return a
		}
		// Load each pair of neighbouring pixels as one 64-bit element, which halves the
		// number of loads.
		VPERMQ(U8(0xd8), index, index)
		high := XMM()
		VEXTRACTI128(U8(1), index, high)
		row := func(p reg.Register) reg.VecVirtual {
			var pairs [2]reg.VecVirtual
			for k, indices := range []reg.Register{index.AsX(), high} {
				mask := YMM()
				pairs[k] = zero()
				VPCMPEQD(mask, mask, mask)
				VGATHERDPD(mask, Mem{Base: p, Index: indices, Scale: 4}, pairs[k])
			}
			left := YMM()
			VSHUFPS(U8(0x88), pairs[1], pairs[0], left)
			VSHUFPS(U8(0xdd), pairs[1], pairs[0], pairs[0])
			return lerp(left, pairs[0], fx)
		}
		value := lerp(row(top), row(below), fy)
		result := load(at(outside, i))
		VBLENDVPS(inside, value, result, result)
		VMOVUPS(result, at(dst, i))
		VADDPS(eight, xs, xs)
	})
	done()
}

// termPlanes returns the addresses of five planes, whose spacing is given by a
// parameter.
func termPlanes(name string) []reg.Register {
	apart := byteStep("apart")
	planes := []reg.Register{base(name)}
	for k := range 4 {
		planes = append(planes, offset(planes[k], apart))
	}
	return planes
}

func constrain() {
	function("constrain", "func(terms []float32, apart int, a, b, u, v, weight []float32, stride int)")
	terms, a, b := base("terms"), base("a"), base("b")
	u, v, weight, n := base("u"), base("v"), base("weight"), length("u")
	stride, apart, quarter := byteStep("stride"), byteStep("apart"), constant(0.25)
	each("loop", n, lanes, func(i reg.Register) {
		row := func(p reg.Register, down uint8, disp int) Mem {
			if down == 0 {
				return Mem{Base: p, Disp: disp}
			}
			return Mem{Base: p, Index: stride, Scale: down, Disp: disp}
		}
		w := YMM()
		VMULPS(at(weight, i), quarter, w)
		slope := func(down1 uint8, disp1 int, down0 uint8, disp0 int) reg.VecVirtual {
			g := load(row(a, down1, disp1))
			VADDPS(row(b, down1, disp1), g, g)
			VSUBPS(row(a, down0, disp0), g, g)
			VSUBPS(row(b, down0, disp0), g, g)
			VMULPS(w, g, g)
			return g
		}
		gx, gy := slope(1, 4, 1, -4), slope(2, 0, 0, 0)
		r := load(row(a, 1, 0))
		VSUBPS(row(b, 1, 0), r, r)
		VFMADD231PS(at(u, i), gx, r)
		VFMADD231PS(at(v, i), gy, r)
		p := GP64()
		LEAQ(at(terms, i), p)
		for _, pair := range [][2]reg.VecVirtual{{gx, gx}, {gx, gy}, {gy, gy}, {gx, r}, {gy, r}} {
			product := YMM()
			VMULPS(pair[0], pair[1], product)
			VMOVUPS(product, Mem{Base: p})
			ADDQ(apart, p)
		}
		ADDQ(U8(vectorBytes), a)
		ADDQ(U8(vectorBytes), b)
	})
	done()
}

func solve() {
	function("solve", "func(u, v, terms []float32, apart int, hold float32)")
	u, v, n, t := base("u"), base("v"), length("u"), termPlanes("terms")
	hold, one := spread("hold"), constant(1)
	each("loop", n, lanes, func(i reg.Register) {
		xx, xy, yy := YMM(), load(at(t[1], i)), YMM()
		VADDPS(at(t[0], i), hold, xx)
		VADDPS(at(t[2], i), hold, yy)
		xr, yr := load(at(t[3], i)), load(at(t[4], i))
		VFMADD231PS(at(u, i), hold, xr)
		VFMADD231PS(at(v, i), hold, yr)
		cross := func(a, b, c, d reg.VecVirtual) reg.VecVirtual {
			y := YMM()
			VMULPS(a, b, y)
			VFNMADD231PS(c, d, y)
			return y
		}
		inverse := cross(xx, yy, xy, xy)
		VDIVPS(inverse, one, inverse)
		for k, y := range []reg.VecVirtual{cross(yy, xr, xy, yr), cross(xx, yr, xy, xr)} {
			VMULPS(inverse, y, y)
			VMOVUPS(y, at([]reg.Register{u, v}[k], i))
		}
	})
	done()
}

func compare() {
	function("compare", "func(dst, a, b, c []float32)")
	dst, a, b, c, n := base("dst"), base("a"), base("b"), base("c"), length("dst")
	each("loop", n, lanes, func(i reg.Register) {
		x, y := load(at(a, i)), YMM()
		VSUBPS(at(c, i), x, y)
		VSUBPS(at(b, i), x, x)
		VMULPS(x, x, x)
		VFNMADD231PS(y, y, x)
		VMOVUPS(x, at(dst, i))
	})
	done()
}

func choose() {
	function("choose", "func(dst, src, by []float32, least float32)")
	dst, src, by, n, least := base("dst"), base("src"), base("by"), length("dst"), spread("least")
	each("loop", n, lanes, func(i reg.Register) {
		const lessThan = 1
		above, y := YMM(), load(at(dst, i))
		VCMPPS(U8(lessThan), at(by, i), least, above)
		VBLENDVPS(above, at(src, i), y, y)
		VMOVUPS(y, at(dst, i))
	})
	done()
}
