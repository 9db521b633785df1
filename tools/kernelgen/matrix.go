package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func matrixKernels() {
	dotTile(1)
	dotTile(3)
	subtractDots()
	combine()
}

// tileSums returns the products of some rows of a with four rows of b, summed
// lane by lane. A value has size bytes, and the rows are stride bytes apart.
func tileSums(rows int, size uint8, stride reg.Register, multiplyAdd func(...Op)) [][4]reg.VecVirtual {
	n := integer("n")
	pointers := func(name string, count int) []reg.Register {
		p := []reg.Register{base(name)}
		for len(p) < count {
			p = append(p, offset(p[len(p)-1], stride))
		}
		return p
	}
	a, b := pointers("a", rows), pointers("b", 4)
	sums := make([][4]reg.VecVirtual, rows)
	for r := range sums {
		sums[r] = [4]reg.VecVirtual{zero(), zero(), zero(), zero()}
	}
	each("loop", n, vectorBytes/int(size), func(i reg.Register) {
		var x []reg.VecVirtual
		for _, p := range a {
			x = append(x, load(Mem{Base: p, Index: i, Scale: size}))
		}
		for c, p := range b {
			y := load(Mem{Base: p, Index: i, Scale: size})
			for r := range sums {
				multiplyAdd(x[r], y, sums[r][c])
			}
		}
	})
	return sums
}

// dotTile adds the dot products of some rows of a with four rows of b to dst.
func dotTile(rows int) {
	function(fmt.Sprintf("dots%dx4", rows), "func(dst []float32, dstStride int, a, b []float32, stride, n int)")
	sums := tileSums(rows, 4, byteStep("stride"), VFMADD231PS)
	dst, dstStride := base("dst"), byteStep("dstStride")
	for _, s := range sums {
		VHADDPS(s[1], s[0], s[0])
		VHADDPS(s[3], s[2], s[2])
		VHADDPS(s[2], s[0], s[0])
		x := XMM()
		VEXTRACTF128(U8(1), s[0], x)
		VADDPS(s[0].AsX(), x, x)
		VADDPS(Mem{Base: dst}, x, x)
		VMOVUPS(x, Mem{Base: dst})
		ADDQ(dstStride, dst)
	}
	done()
}

// subtractDots takes the dot products of three rows of a with four rows of b from dst.
func subtractDots() {
	function("subtractDots3x4", "func(dst, a, b []float64, stride, n int)")
	stride := integer("stride")
	SHLQ(U8(3), stride)
	sums := tileSums(3, 8, stride, VFNMADD231PD)
	dst := base("dst")
	for _, s := range sums {
		VHADDPD(s[1], s[0], s[0])
		VHADDPD(s[3], s[2], s[2])
		VPERM2F128(U8(0x21), s[2], s[0], s[1]) // the halves that the blend leaves out
		VBLENDPD(U8(0b1100), s[2], s[0], s[0])
		VADDPD(s[1], s[0], s[0])
		VADDPD(Mem{Base: dst}, s[0], s[0])
		VMOVUPD(s[0], Mem{Base: dst})
		ADDQ(stride, dst)
	}
	done()
}

func combine() {
	function("combine", "func(dst, weights, rows []float32, stride int)")
	dst, weights, rows := base("dst"), base("weights"), base("rows")
	n, count, stride, i := length("dst"), length("weights"), byteStep("stride"), counter()
	// For narrow blocks, process several rows at once, so that the processor can overlap
	// the additions.
	for _, block := range []struct{ vectors, rows int }{{8, 1}, {4, 2}, {3, 4}, {2, 4}, {1, 4}} {
		name := fmt.Sprintf("by%d", block.vectors)
		while(name, i, n, block.vectors*lanes, func() {
			sums := make([]reg.VecVirtual, block.vectors*block.rows)
			for s := range sums {
				sums[s] = zero()
			}
			p, k := GP64(), counter()
			LEAQ(at(rows, i), p)
			row := func(r int) {
				w := YMM()
				VBROADCASTSS(at(weights, k).Offset(4*r), w)
				for v := range block.vectors {
					VFMADD231PS(Mem{Base: p, Disp: v * vectorBytes}, w, sums[r*block.vectors+v])
				}
				ADDQ(stride, p)
			}
			if block.rows > 1 {
				while(name+"Rows", k, count, block.rows, func() {
					for r := range block.rows {
						row(r)
					}
				})
			}
			while(name+"Row", k, count, 1, func() { row(0) })
			for v := range block.vectors {
				for r := 1; r < block.rows; r++ {
					VADDPS(sums[r*block.vectors+v], sums[v], sums[v])
				}
				m := at(dst, i).Offset(v * vectorBytes)
				VADDPS(m, sums[v], sums[v])
				VMOVUPS(sums[v], m)
			}
		})
	}
	done()
}
