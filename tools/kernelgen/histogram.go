package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	fields     = 4                    // histograms in an entry of the integral image
	entryBytes = fields * vectorBytes // bytes in such an entry
)

func histogramKernels() {
	orient(2)
	orient(4)
	addCells()
}

func orient(side int) {
	function(fmt.Sprintf("orient%d", side),
		"func(dst, above, x, y []float32, stride, blocks int, edges *[4][8]float32)")
	dst, above, x, y := base("dst"), base("above"), base("x"), base("y")
	stride, blocks, edgeTable := byteStep("stride"), integer("blocks"), integer("edges")
	var edges [4]reg.VecVirtual
	for k := range edges {
		edges[k] = load(Mem{Base: edgeTable, Disp: k * vectorBytes})
	}
	floor, running := zero(), zero()
	each("loop", blocks, 1, func(reg.Register) {
		row := counter()
		for r := range side {
			var sum reg.VecVirtual
			for c := range side {
				vx, vy, first := YMM(), YMM(), YMM()
				VBROADCASTSS(Mem{Base: x, Index: row, Scale: 1, Disp: 4 * c}, vx)
				VBROADCASTSS(Mem{Base: y, Index: row, Scale: 1, Disp: 4 * c}, vy)
				VMULPS(edges[0], vx, first)
				VFMADD231PS(edges[1], vy, first)
				VMULPS(edges[2], vx, vx)
				VFMADD231PS(edges[3], vy, vx)
				VMINPS(first, vx, vx)
				VMAXPS(floor, vx, vx)
				if c == 0 {
					sum = vx
				} else {
					VADDPS(vx, sum, sum)
				}
			}
			VADDPS(sum, running, running)
			if r < side-1 {
				ADDQ(stride, row)
			}
		}
		total := YMM()
		VADDPS(Mem{Base: above}, running, total)
		VMOVUPS(total, Mem{Base: dst})
		ADDQ(U32(entryBytes), dst)
		ADDQ(U32(entryBytes), above)
		ADDQ(U32(4*side), x)
		ADDQ(U32(4*side), y)
	})
	done()
}

func addCells() {
	function("addCells", "func(dst []float32, apart int, integral []float32, rows, columns *[3]int)")
	dst, apart, integral := base("dst"), byteStep("apart"), base("integral")
	rowTable, columnTable := integer("rows"), integer("columns")
	var rows, columns [3]reg.Register
	for k := range 3 {
		rows[k], columns[k] = GP64(), GP64()
		MOVQ(Mem{Base: rowTable, Disp: 8 * k}, rows[k])
		LEAQ(at(integral, rows[k]), rows[k])
		MOVQ(Mem{Base: columnTable, Disp: 8 * k}, columns[k])
	}
	for f := range fields {
		var strips [3][2]reg.VecVirtual
		for r := range 3 {
			for c := range 2 {
				strips[r][c] = load(at(rows[r], columns[c+1]).Offset(f * vectorBytes))
				VSUBPS(at(rows[r], columns[c]).Offset(f*vectorBytes), strips[r][c], strips[r][c])
			}
		}
		for cell := range 4 {
			y, m := YMM(), Mem{Base: dst, Disp: cell * vectorBytes}
			VSUBPS(strips[cell/2][cell%2], strips[cell/2+1][cell%2], y)
			VADDPS(m, y, y)
			VMOVUPS(y, m)
		}
		ADDQ(apart, dst)
	}
	done()
}
