package vision

import (
	"math"
	"slices"

	"github.com/kinetrace/kinetrace/feature"
)

// light measures a view's contrast and noise, and from them the factor on every threshold in
// grey levels. See [feature.LightTuning].
type light struct {
	tuning feature.LightTuning
	// contrast is 1 for a well-lit picture, and less for a dim or hazy one. The others are in grey
	// levels, and brightness is the median above black.
	contrast, brightness, noise average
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

// sensitivity is the factor on the thresholds in grey levels, for one step.
type sensitivity struct {
	factor float32
	// A lit part of a dark picture needs no more sensitivity than by day: its factor is perLevel
	// times its level above black, up to 1.
	black, perLevel float32
}

func (l *light) sensitivity(black uint8) sensitivity {
	return sensitivity{l.factor(), float32(black), l.tuning.LitFactor * l.contrast.value / max(l.brightness.value, 1)}
}

// at returns the factor for a place of this grey level.
func (s sensitivity) at(level float32) float32 {
	if lit := (level - s.black) * s.perLevel; lit > s.factor && s.factor < 1 {
		return min(lit, 1)
	}
	return s.factor
}

// measureContrast takes the next frame.
func (l *light) measureContrast(f *Frame, seconds float32) {
	t := &l.tuning
	if t.NoiseLevels == 0 {
		return
	}
	p := Picture{Geometry: Geometry{Width: f.Width, Height: f.Height, Channels: 1}, Pix: f.Pix, Stride: f.Width}
	darkest, median, brightest := p.GreyLevels(1)
	brightness := float32(max(median-int(f.Black), 0) + 1)
	l.contrast.add(min(1, brightness/max(t.BrightLevels, 1), float32(brightest-darkest+1)/max(t.ContrastLevels, 1)), seconds, t.AdaptSeconds)
	l.brightness.add(brightness, seconds, t.AdaptSeconds)
}

// GreyLevels returns the darkest, the median and the brightest byte of a picture, after averaging
// over squares of this side. It ignores 3% of the picture at each end, which may be a clock or a lamp.
func (p *Picture) GreyLevels(side int) (darkest, median, brightest int) {
	const across, down = 24, 18
	const spared = across * down * 3 / 100
	side = min(side, p.Width, p.Height)
	var counts [256]int
	for y := range down {
		// Of blue, green and red, green is nearest to grey.
		rows := p.Pix[(2*y+1)*(p.Height-side+1)/(2*down)*p.Stride+p.Channels/2:]
		for x := range across {
			square, sum := rows[(2*x+1)*(p.Width-side+1)/(2*across)*p.Channels:], 0
			for row := range side {
				for column := range side {
					sum += int(square[row*p.Stride+column*p.Channels])
				}
			}
			counts[(sum+side*side/2)/(side*side)]++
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
	// A cut is far above the noise. It raises the noise only a little, unless it is repeated, as in a fast pan.
	const suddenFactor = 5
	cut = l.noise.seconds > 0 && misses[int((1-t.FlickerShare)*(side*side-1))] > max(t.CutLevels*l.factor(), suddenFactor*l.noise.value)
	noise := misses[len(misses)/2]
	if cut {
		noise = min(noise, 2*l.noise.value+t.NoiseLevels*l.factor())
	}
	l.noise.add(noise, seconds, t.AdaptSeconds)
	return cut
}

// abs has no branch, which noise would make unpredictable.
func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }
