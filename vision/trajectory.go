package vision

import (
	"math"
	"slices"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/kernel"
)

const (
	// timeCells is the number of parts of a trajectory that have their own histograms.
	timeCells = 3
	// histogramLength counts the bins of 2x2 cells in each of those parts.
	histogramLength = feature.HistogramLength
)

// track is a trajectory that is still growing. Its coordinates are in pixels of the
// flow.
type track struct {
	x, y         float32
	fromX, fromY float32   // where it was in the previous frame
	moves        []float32 // x and y at each step, without the camera's motion
	histograms   []float32
}

const (
	// In the shape descriptor, the byte shapeZero means no move, and a move of the
	// trajectory's mean length adds shapeUnit to it.
	shapeZero, shapeUnit = 128, 32
)

// describe writes the track's trajectory to out. It returns false if the track hardly
// moved, or jumped.
func (t *track) describe(out *feature.Trajectory, g grid, seconds float32, tuning *feature.TrackerTuning) bool {
	var length, largest, dx, dy, reach float32
	for i := 0; i < len(t.moves); i += 2 {
		u, v := t.moves[i], t.moves[i+1]
		move := root(u*u + v*v)
		length, largest, dx, dy = length+move, max(largest, move), dx+u, dy+v
		reach = max(reach, dx*dx+dy*dy)
	}
	if reach < float32(tuning.MinReachFlowPixels*tuning.MinReachFlowPixels) || largest > tuning.MaxStepShare*length {
		return false
	}
	width, height := float32(g.width), float32(g.height)
	out.X, out.Y, out.DX, out.DY = (t.x+0.5)/width, (t.y+0.5)/height, dx/width, dy/height
	out.Speed = 2 * length / seconds

	scale := shapeUnit * float32(len(t.moves)/2) / length
	for i, move := range t.moves {
		out.Descriptor[i] = uint8(max(1, min(int(shapeZero+0.5+scale*move), math.MaxUint8)))
	}
	// Scale each histogram to a sum of 1 and take square roots, so that the Euclidean
	// distance between descriptors is the Hellinger distance. A bin that holds a sixth of
	// the sum gets the largest byte; larger bins are rare.
	const fullBin = 6 * math.MaxUint8 * math.MaxUint8
	for f := range kernel.Fields {
		h := t.histograms[f*histogramLength:][:histogramLength]
		sum := max(kernel.Dot(h, ones[:]), 1e-3)
		kernel.RootBytes(out.Descriptor[len(t.moves)+f*histogramLength:][:histogramLength], fullBin/sum, h)
	}
	return true
}

var ones = func() (o [histogramLength]float32) {
	for i := range o {
		o[i] = 1
	}
	return o
}()

// Place converts t from fractions of the region to fractions of the picture.
func (r Region) Place(t *feature.Trajectory) {
	w, h := float32(r.W), float32(r.H)
	t.X, t.Y, t.DX, t.DY = float32(r.X)+t.X*w, float32(r.Y)+t.Y*h, t.DX*w, t.DY*h
}

// Mirror makes t what it would be in a video flipped from left to right.
func Mirror(t *feature.Trajectory) {
	t.X, t.DX = 1-t.X, -t.DX
	shape := len(t.Descriptor) - kernel.Fields*histogramLength
	for i := 0; i < shape; i += 2 {
		t.Descriptor[i] = -t.Descriptor[i] // reflects around shapeZero
	}
	const mbhX = 2
	for f := range kernel.Fields {
		// A flip takes bin k to 4-k. It also negates the flow across, which
		// turns that component's gradient by half a turn.
		axis := kernel.Bins / 2
		if f == mbhX {
			axis = kernel.Bins
		}
		for pair := 0; pair < histogramLength; pair += 2 * kernel.Bins {
			cells := (*[2 * kernel.Bins]uint8)(t.Descriptor[shape+f*histogramLength+pair:])
			for k := range kernel.Bins {
				other := kernel.Bins + (axis-k)&(kernel.Bins-1)
				cells[k], cells[other] = cells[other], cells[k]
			}
		}
	}
}

// Invert makes t what it would be in the negative of its video. Only the picture's gradients
// change: they turn by half a turn.
func Invert(t *feature.Trajectory) {
	hog := t.Descriptor[len(t.Descriptor)-kernel.Fields*histogramLength:][:histogramLength]
	for cell := range slices.Chunk(hog, kernel.Bins) {
		for k := range kernel.Bins / 2 {
			cell[k], cell[k+kernel.Bins/2] = cell[k+kernel.Bins/2], cell[k]
		}
	}
}

func root(x float32) float32 { return float32(math.Sqrt(float64(x))) }
