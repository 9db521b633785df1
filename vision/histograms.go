package vision

import "github.com/kinetrace/kinetrace/kernel"

const (
	// blockPixels is the side of the blocks in which orientations are summed.
	blockPixels = 4
	// patchPixels is the side of the patch, of 2x2 cells, around a point.
	patchPixels = 32
)

// histograms holds four histograms of directions for any rectangle of blocks: of the
// picture's gradient (HOG), of the flow (HOF), and of the gradients of the flow's x and
// y components (MBHx and MBHy). It is an integral image: each entry sums all blocks
// above it and to its left, so a rectangle's sum takes four look-ups.
type histograms struct {
	across, down int // blocks
	sums         []float32
	dx, dy       []float32
}

// layOut prepares for frames of this size, reusing its storage.
func (h *histograms) layOut(full grid) {
	h.across, h.down = full.width/blockPixels, full.height/blockPixels
	h.sums, h.dx, h.dy = zeroed(h.sums, (h.across+1)*(h.down+1)*kernel.Entry), full.plane(h.dx), full.plane(h.dy)
}

// compute sums the histograms of a frame and of its motion.
func (h *histograms) compute(full grid, frame []float32, m *motion) {
	half, u, v := m.grid, m.ownU, m.ownV
	full.gradient(h.dx, h.dy, frame)
	h.sum(0, full, h.dx, h.dy)
	h.sum(1, half, u, v)
	for k, component := range [][]float32{u, v} {
		half.gradient(h.dx, h.dy, component)
		h.sum(2+k, half, h.dx, h.dy)
	}
}

func (h *histograms) sum(field int, g grid, x, y []float32) {
	side, row := g.width/h.across, (h.across+1)*kernel.Entry
	for r := range h.down {
		above, first := h.sums[r*row+kernel.Entry+field*kernel.Bins:], g.at(0, r*side)
		kernel.Orient(above[row:], above, x[first:], y[first:], g.stride, side, h.across)
	}
}

// addPatch adds to dst the histograms of the 2x2 cells around a position, which is in
// pixels of the flow. Near an edge the cells are smaller.
func (h *histograms) addPatch(dst []float32, apart int, x, y float32) {
	corners := func(centre float32, blocks, step int) (c [3]int) {
		const cell = patchPixels / 2 / blockPixels
		middle := max(1, min(int((2*centre+1)/blockPixels+0.5), blocks-1))
		return [3]int{max(middle-cell, 0) * step, middle * step, min(middle+cell, blocks) * step}
	}
	rows, columns := corners(y, h.down, (h.across+1)*kernel.Entry), corners(x, h.across, kernel.Entry)
	kernel.AddCells(dst, apart, h.sums, &rows, &columns)
}
