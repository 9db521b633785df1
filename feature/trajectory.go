package feature

// Trajectory is the path of one point of the picture over [Settings.Steps] steps.
type Trajectory struct {
	// X and Y are where the path ended, as fractions of the frame's width and height.
	X, Y float32
	// DX and DY are how far the point moved, in the same fractions, after the
	// camera's own motion is subtracted.
	DX, DY float32
	// Speed is the mean speed along the path, in pixels of the frame per second.
	Speed float32
	// Descriptor holds the five descriptors of [DescriptorNames], one after the other.
	Descriptor []uint8
}

// DescriptorNames names a trajectory's descriptors, in their order. The shape is
// the point's move in x and y at each step. The others are histograms of
// directions around the point: of the picture's gradient (HOG), of the optical
// flow (HOF), and of the gradients of the flow's x and y components (MBH).
var DescriptorNames = []string{"shape", "hog", "hof", "mbhx", "mbhy"}

// HistogramLength is the length of each descriptor but the shape: 8 directions in
// each of 2x2 cells around the point, for each third of the trajectory.
const HistogramLength = 8 * 2 * 2 * 3

// Descriptors returns the length of each of [DescriptorNames].
func (s Settings) Descriptors() []int {
	return []int{2 * s.Steps, HistogramLength, HistogramLength, HistogramLength, HistogramLength}
}

// DescriptorLength is the length of [Trajectory.Descriptor].
func (s Settings) DescriptorLength() int {
	n := 0
	for _, length := range s.Descriptors() {
		n += length
	}
	return n
}
