// Package footage tells whether two videos are the same, or show the same scene, from a few bytes
// of each. No picture can be made from those, so a bundle may hold them.
package footage

import (
	"math/bits"
	"slices"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/vision"
)

const (
	// A picture is divided into a grid of cells.
	columns, rows = 8, 6
	// sceneBits is the number of pairs of neighbouring cells.
	sceneBits = (columns-1)*rows + columns*(rows-1)
	// sameSceneBits is how many bits may differ within one scene. A camera that was moved a little
	// changes 10 to 15 of them, and unrelated scenes differ in about half.
	sameSceneBits = 15
	// sampleSeconds is the time between the pictures that are looked at.
	sampleSeconds = 0.5
)

// Scene is a difference hash of what a fixed camera shows: for each pair of neighbouring cells, it
// says which is brighter. So it does not depend on the picture's size, brightness or contrast. It
// is zero if the scene is not known.
type Scene [(sceneBits + 7) / 8]byte

// Same reports whether two scenes are known, and alike.
func (s Scene) Same(other Scene) bool {
	differences := 0
	for i := range s {
		differences += bits.OnesCount8(s[i] ^ other[i])
	}
	return differences <= sameSceneBits && s != Scene{} && other != Scene{}
}

// cells holds the mean brightness of each cell of a picture.
type cells [rows][columns]float32

func (c *cells) scene() (s Scene) {
	bit := 0
	add := func(a, b float32) {
		if a < b {
			s[bit/8] |= 1 << (bit % 8)
		}
		bit++
	}
	for y := range rows {
		for x := range columns {
			if x > 0 {
				add(c[y][x-1], c[y][x])
			}
			if y > 0 {
				add(c[y-1][x], c[y][x])
			}
		}
	}
	return s
}

// Sampler finds the scene of one video.
type Sampler struct {
	scaler  *vision.Scaler
	next    float64 // the time of the next sample
	samples []cells
}

// NewSampler returns a sampler that has seen nothing.
func NewSampler() *Sampler {
	const pixels = 64 * 48
	return &Sampler{scaler: vision.NewScaler(feature.Settings{Pixels: pixels}, vision.Whole)}
}

// Push offers it the video's next picture.
func (s *Sampler) Push(p *vision.Picture, time float64) {
	if time < s.next {
		return
	}
	s.next = time + sampleSeconds
	frame := s.scaler.Scale(p, time)
	var sums, counts cells
	for i, level := range frame.Pix {
		y, x := i/frame.Width*rows/frame.Height, i%frame.Width*columns/frame.Width
		sums[y][x] += float32(level)
		counts[y][x]++
	}
	for y := range rows {
		for x := range columns {
			sums[y][x] /= counts[y][x]
		}
	}
	s.samples = append(s.samples, sums)
}

// Scene returns the scene of the median picture, which leaves out what passes through. It returns
// zero if most pictures are unlike that, because the camera moves or the video has cuts.
func (s *Sampler) Scene() Scene {
	if len(s.samples) == 0 {
		return Scene{}
	}
	var median cells
	levels := make([]float32, len(s.samples))
	for y := range rows {
		for x := range columns {
			for i := range s.samples {
				levels[i] = s.samples[i][y][x]
			}
			slices.Sort(levels)
			median[y][x] = levels[len(levels)/2]
		}
	}
	scene, alike := median.scene(), 0
	for i := range s.samples {
		if s.samples[i].scene().Same(scene) {
			alike++
		}
	}
	if 2*alike <= len(s.samples) {
		return Scene{}
	}
	return scene
}
