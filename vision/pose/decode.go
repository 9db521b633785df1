//go:build linux

package pose

import (
	"math"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/vision"
)

const (
	// cells is the width and height of the network's output maps.
	cells = 48
	// softeningCells is added to a distance before a score is divided by it. The value is the network's own.
	softeningCells = 1.8
)

// heads are the network's four output maps, each in rows of cells.
type heads struct {
	// centre has the log-odds that a cell is a person's centre, and heat those that it holds each joint.
	centre, heat []float32
	// regression leads from a person's centre to near each joint, and offset from a joint's cell
	// to the joint. Both are in cells, as y and then x.
	regression, offset []float32
}

// decode returns the pose of the person nearest to the middle of the square that the network saw.
func (h heads) decode(square vision.Region) (p feature.Pose) {
	const joints = int(feature.Joints)
	centre, _ := bestCell(h.centre, 1, cells/2, cells/2)
	for j := range p {
		x, y := follow(h.regression, centre, j)
		cell, confidence := bestCell(h.heat[j:], joints, x, y)
		x, y = follow(h.offset, cell, j)
		p[j] = feature.Keypoint{X: square.X + square.W*x/cells, Y: square.Y + square.H*y/cells, Confidence: confidence}
	}
	return p
}

// follow returns where a cell's vector for a joint leads.
func follow(vectors []float32, cell, joint int) (x, y float64) {
	v := vectors[(cell*int(feature.Joints)+joint)*2:]
	return float64(cell%cells) + float64(v[1]), float64(cell/cells) + float64(v[0])
}

// bestCell returns the cell whose probability over its distance from x, y is highest, and
// that probability. The cells' log-odds are step apart.
func bestCell(logOdds []float32, step int, x, y float64) (best int, probability float64) {
	// A cell can win only with a probability above softeningCells times the best score. That
	// spares most of them the exponential.
	score, needed := 0.0, math.Inf(-1)
	for cell := range cells * cells {
		odds := float64(logOdds[cell*step])
		if odds <= needed {
			continue
		}
		dx, dy := float64(cell%cells)-x, float64(cell/cells)-y
		p := 1 / (1 + math.Exp(-odds))
		if s := p / (math.Sqrt(dx*dx+dy*dy) + softeningCells); s > score {
			best, probability, score = cell, p, s
			needed = math.Log(s * softeningCells / (1 - s*softeningCells))
		}
	}
	return best, probability
}
