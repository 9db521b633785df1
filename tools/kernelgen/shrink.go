package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	shortLanes = 16 // int16 values in a vector
	weightBits = 21 // kernel.RowUnit times kernel.ColumnUnit is two to this power
)

func shrinkKernels() {
	mixRows()
	mixColumns()
}

func mixRows() {
	function("mixRows", "func(dst []int16, src []uint8, stride int, weights []int16)")
	dst, src, n, stride := base("dst"), base("src"), length("dst"), integer("stride")
	weights, count, i := base("weights"), length("weights"), counter()
	for _, block := range []struct {
		name    string
		vectors int
	}{{"wide", 8}, {"narrow", 1}} {
		while(block.name, i, n, block.vectors*shortLanes, func() {
			sums := make([]reg.VecVirtual, block.vectors)
			for v := range sums {
				sums[v] = zero()
			}
			p := offset(src, i)
			each(block.name+"Row", count, 1, func(k reg.Register) {
				w := YMM()
				VPBROADCASTW(Mem{Base: weights, Index: k, Scale: 2}, w)
				for v, sum := range sums {
					y := YMM()
					VPMOVZXBW(Mem{Base: p, Disp: v * shortLanes}, y)
					VPMULLW(w, y, y)
					VPADDW(y, sum, sum)
				}
				ADDQ(stride, p)
			})
			for v, sum := range sums {
				VMOVDQU(sum, Mem{Base: dst, Index: i, Scale: 2, Disp: v * vectorBytes})
			}
		})
	}
	done()
}

func mixColumns() {
	function("mixColumns", "func(dst []uint8, src []int16, starts []int32, weights []int16, taps int)")
	dst, src, starts, weights := base("dst"), base("src"), base("starts"), base("weights")
	n, taps := length("dst"), integer("taps")
	tapBytes := offset(taps, taps)
	round := YMM()
	VPCMPEQD(round, round, round)
	VPSRLD(U8(31), round, round)
	VPSLLD(U8(weightBits-1), round, round)
	each("loop", n, lanes, func(i reg.Register) {
		var s [lanes]reg.VecVirtual
		for k := range s {
			s[k] = zero()
		}
		each("taps", taps, shortLanes, func(t reg.Register) {
			p, w := GP64(), GP64()
			LEAQ(Mem{Base: src, Index: t, Scale: 2}, p)
			LEAQ(Mem{Base: weights, Index: t, Scale: 2}, w)
			for k := range s {
				start := GP64()
				MOVLQSX(at(starts, i).Offset(4*k), start)
				y := load(Mem{Base: p, Index: start, Scale: 2})
				VPMADDWD(Mem{Base: w}, y, y)
				VPADDD(y, s[k], s[k])
				ADDQ(tapBytes, w)
			}
		})
		LEAQ(Mem{Base: weights, Index: tapBytes, Scale: lanes}, weights)
		for k := 0; k < lanes; k += 2 {
			VPHADDD(s[k+1], s[k], s[k])
		}
		VPHADDD(s[2], s[0], s[0])
		VPHADDD(s[6], s[4], s[4])
		sum := YMM()
		VPERM2I128(U8(0x20), s[4], s[0], sum)
		VPERM2I128(U8(0x31), s[4], s[0], s[0])
		VPADDD(s[0], sum, sum)
		VPADDD(round, sum, sum)
		VPSRAD(U8(weightBits), sum, sum)
		storeBytes(sum, Mem{Base: dst, Index: i, Scale: 1})
	})
	done()
}
