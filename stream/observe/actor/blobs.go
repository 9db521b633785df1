package actor

// blobs finds the connected sets among points that lie on a grid.
type blobs struct {
	spacing, across int
	cells           []int32 // 1 plus the index of the cell's point, or 0 if it has none or was visited
	stack           []int
	found           []blob
}

// blob is a connected set of points that are all claimed by the same actor, or by none.
type blob struct {
	cloud
	claimant int
}

func newBlobs(width, height, spacing int) blobs {
	// A border of empty cells lets the search look at neighbours without checking for the
	// edge.
	across, down := width/spacing+3, height/spacing+3
	return blobs{spacing: spacing, across: across, cells: make([]int32, across*down)}
}

func (b *blobs) cell(p Point) int { return (int(p.Y)/b.spacing+1)*b.across + int(p.X)/b.spacing + 1 }

// find returns the blobs among the points. Two neighbouring points are connected if the
// same actor claims them and they do not move in opposite directions.
func (b *blobs) find(points []Point, claimants []int) []blob {
	for i, p := range points {
		b.cells[b.cell(p)] = int32(i + 1)
	}
	b.found = b.found[:0]
	for first, p := range points {
		if b.cells[b.cell(p)] == 0 {
			continue
		}
		found := blob{claimant: claimants[first]}
		b.cells[b.cell(p)], b.stack = 0, append(b.stack[:0], first)
		for len(b.stack) > 0 {
			p, b.stack = points[b.stack[len(b.stack)-1]], b.stack[:len(b.stack)-1]
			found.add(p)
			cell := b.cell(p)
			for row := cell - b.across; row <= cell+b.across; row += b.across {
				for next := row - 1; next <= row+1; next++ {
					if i := int(b.cells[next]) - 1; i >= 0 && claimants[i] == found.claimant && !opposed(p, points[i]) {
						b.cells[next], b.stack = 0, append(b.stack, i)
					}
				}
			}
		}
		b.found = append(b.found, found)
	}
	return b.found
}

// opposed reports whether two points move in opposite directions sideways, and that
// outweighs their vertical motion.
func opposed(p, q Point) bool { return p.VX*q.VX < -abs(p.VY*q.VY) }
