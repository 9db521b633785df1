package vision

import (
	"slices"

	"github.com/kinetrace/kinetrace/feature"
)

// light measures a view's contrast and noise, and from them the factor on every threshold in
// grey levels. See [feature.LightTuning].
type light struct {
	tuning feature.LightTuning
	// contrast is 1 for a well-lit picture, and less for a dim or hazy one. Noise is in grey levels.
	contrast, noise average
}

// average is the running mean of a measurement.
type average struct {
	value, seconds float32
}

// add takes the measurement for a step. The mean forgets what is older than about memory seconds.
func (a *average) add(value, seconds, memory float32) {
	a.seconds = max(seconds, min(a.seconds+seconds, memory))
	a.value += (value - a.value) * seconds / a.seconds
}

func (l *light) factor() float32 {
	t := &l.tuning
	if t.NoiseLevels == 0 {
		return 1
	}
	const least = 1.0 / 255 // the flow needs a threshold above zero
	return max(l.contrast.value, min(l.noise.value/t.NoiseLevels, t.MaxFactor), t.MinFactor, least)
}

// measureContrast takes the next frame.
func (l *light) measureContrast(f *Frame, seconds float32) {
	if t := &l.tuning; t.NoiseLevels > 0 {
		p := Picture{Geometry: Geometry{Width: f.Width, Height: f.Height, Channels: 1}, Pix: f.Pix, Stride: f.Width}
		darkest, median, brightest := p.greyLevels()
		const tiny = 1e-3
		l.contrast.add(min(1, float32(max(median-int(f.Black), 0)+1)/(t.BrightLevels+tiny), float32(brightest-darkest+1)/(t.ContrastLevels+tiny)), seconds, t.AdaptSeconds)
	}
}

// greyLevels returns the darkest, the median and the brightest byte of a picture. It ignores 3% of
// the picture at each end, which may be a clock or a lamp.
func (p *Picture) greyLevels() (darkest, median, brightest int) {
	const across, down = 32, 24
	const spared = across * down * 3 / 100
	var counts [256]int
	for y := range down {
		row := p.Pix[(2*y+1)*p.Height/(2*down)*p.Stride:]
		for x := range across {
			// Of blue, green and red, green is nearest to grey.
			counts[row[(2*x+1)*p.Width/(2*across)*p.Channels+p.Channels/2]]++
		}
	}
	value, seen := 0, counts[0]
	level := func(rank int) int {
		for ; seen <= rank; seen += counts[value] {
			value++
		}
		return value
	}
	return level(spared), level(across * down / 2), level(across*down - 1 - spared)
}

// measureNoise takes the flow of a step. It reports whether the step was a cut, whose flow means
// nothing.
func (l *light) measureNoise(flow *level, seconds float32) (cut bool) {
	t := &l.tuning
	if t.NoiseLevels == 0 {
		return false
	}
	const side = 9
	var misses [side * side]float32
	for k := range misses {
		i := flow.at((2*(k%side)+1)*flow.width/(2*side), (2*(k/side)+1)*flow.height/(2*side))
		misses[k] = min(abs(flow.previous[i]-flow.warped[i]), abs(flow.previous[i]-flow.current[i]))
	}
	slices.Sort(misses[:])
	const suddenFactor = 5
	cut = l.noise.seconds > 0 && misses[int((1-t.FlickerShare)*(side*side-1))] > max(t.CutLevels*l.factor(), suddenFactor*l.noise.value)
	noise := misses[len(misses)/2]
	if cut {
		noise = min(noise, 2*l.noise.value+t.NoiseLevels*l.factor())
	}
	l.noise.add(noise, seconds, t.AdaptSeconds)
	return cut
}

func abs(x float32) float32 {
	if x < 0 {
		return -x
	}
	return x
}
