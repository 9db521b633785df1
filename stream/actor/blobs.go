package actor

// cellPixels is the side of the cells through which points connect.
const cellPixels = 4

// blobs finds the connected sets of points.
type blobs struct {
	across int
	cells  []int16 // 0 if empty, -1 if not yet reached, or else the blob's number plus 1
	stack  []int
	clouds []cloud
	of     []int // each point's blob
}

func newBlobs(width, height int) blobs {
	// A border of empty cells spares the search its bounds checks.
	across, down := width/cellPixels+3, height/cellPixels+3
	return blobs{across: across, cells: make([]int16, across*down)}
}

func (b *blobs) cell(p Point) int { return (int(p.Y)/cellPixels+1)*b.across + int(p.X)/cellPixels + 1 }

func (b *blobs) find(points []Point) {
	b.clouds, b.of = b.clouds[:0], b.of[:0]
	for _, p := range points {
		b.cells[b.cell(p)] = -1
	}
	for _, p := range points {
		cell := b.cell(p)
		if b.cells[cell] < 0 {
			b.clouds = append(b.clouds, cloud{})
			b.fill(cell, int16(len(b.clouds)))
		}
		blob := int(b.cells[cell]) - 1
		b.clouds[blob].add(p)
		b.of = append(b.of, blob)
	}
	clear(b.cells)
}

func (b *blobs) fill(cell int, mark int16) {
	b.cells[cell], b.stack = mark, append(b.stack[:0], cell)
	for len(b.stack) > 0 {
		cell, b.stack = b.stack[len(b.stack)-1], b.stack[:len(b.stack)-1]
		for row := cell - b.across; row <= cell+b.across; row += b.across {
			for next := row - 1; next <= row+1; next++ {
				if b.cells[next] < 0 {
					b.cells[next], b.stack = mark, append(b.stack, next)
				}
			}
		}
	}
}
