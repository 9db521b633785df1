package vision

import "math"

// FrameRate is the rate, in frames a second, at which frames are counted.
const FrameRate = 25

// Settings decide which trajectories a video gives. A bundle records them,
// and says what each means and may be: see model.Features.
type Settings struct {
	Pixels       int
	StepFrames   int
	Steps        int
	Seeds        int
	CameraMotion bool
}

// StepSeconds is the time from one analysed frame to the next.
func (s Settings) StepSeconds() float64 { return float64(s.StepFrames) / FrameRate }

// FrameSize returns the size of the frames made from a picture of this aspect
// (width over height): about Pixels in all, in whole blocks.
func (s Settings) FrameSize(aspect float64) (width, height int) {
	blocks := func(side float64) int {
		longest := float64(s.Pixels) / patchPixels
		return blockPixels * int(math.Round(max(patchPixels, min(side, longest))/blockPixels))
	}
	return blocks(math.Sqrt(float64(s.Pixels) * aspect)), blocks(math.Sqrt(float64(s.Pixels) / aspect))
}
