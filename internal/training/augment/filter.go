package augment

import (
	"cmp"
	"math"
	"math/rand/v2"
	"sync"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/vision"
)

const (
	// detail is how many times more pixels than an analysed frame a filtered picture may have. It
	// leaves a zoom of 2 for small actors.
	detail = 4
	// The grey levels of video.
	black, whiteLevels = 16, 219
	// flickerHertz is a beat between the mains and a camera's shutter, and no multiple of a common
	// frame rate.
	flickerHertz = 3.7
)

// Filter applies a transform to the pictures of one video. Its pictures are grey and upright, and
// shrunk so that filtering costs less than analysing. The same video gives the same pictures.
type Filter struct {
	transform Transform
	settings  feature.Settings
	tick      int // the number of the next picture that is wanted, at the transform's rate
	random    *rand.Rand

	geometry vision.Geometry // of the pictures for which the fields below were computed
	scaler   *vision.Scaler
	u, v     []float32 // where each pixel comes from, relative to itself
	source   []float32
	row      []float32
	outside  []float32 // a row of the grey that fills what the original does not show
	out      vision.Picture
}

// NewFilter returns a filter whose pictures will be analysed with these settings.
func NewFilter(t Transform, s feature.Settings) *Filter {
	return &Filter{transform: t, settings: s, random: rand.New(rand.NewPCG(1, 1))}
}

// Wants reports whether the transformed video has the picture at this time. Call it once for each.
func (f *Filter) Wants(time float64) bool {
	const slackSeconds = 0.002 // containers round timestamps
	tick := int((time + slackSeconds) * f.transform.FPS)
	if t := &f.transform; t.FPS > 0 && tick < f.tick || t.End > 0 && (time < t.Start || time >= t.End) {
		return false
	}
	f.tick = tick + 1
	return true
}

// Apply returns the transformed picture, which is valid until the next call.
func (f *Filter) Apply(p *vision.Picture, time float64) *vision.Picture {
	if p.Geometry != f.geometry {
		f.layOut(p)
	}
	pix, width := f.scaler.Scale(p, time).Pix, f.out.Width
	if f.transform.moves() {
		kernel.Widen(f.source[:len(pix)], pix)
		for y := range f.out.Height {
			kernel.Warp(f.row, f.outside, f.u[y*width:], f.v[y*width:], f.source, width, y, width, f.out.Height)
			kernel.Narrow(f.out.Pix[y*width:][:width], f.row)
		}
		pix = f.out.Pix
	}
	levels := f.light(p.VideoRange, time)
	for y := range f.out.Height {
		for x, level := range pix[y*width:][:width] {
			f.row[x] = levels[level]
		}
		for x := 0; f.transform.NoiseLevels > 0 && x < width; x += noiseLength / 2 {
			kernel.Axpy(f.row[x:min(x+noiseLength/2, width)], float32(f.transform.NoiseLevels), noise()[f.random.IntN(noiseLength/2):])
		}
		kernel.Narrow(f.out.Pix[y*width:][:width], f.row)
	}
	return &f.out
}

// light returns what each grey level becomes at a time.
func (f *Filter) light(videoRange bool, time float64) (levels [256]float32) {
	t, zero := &f.transform, 0.0
	if videoRange {
		zero = black
	}
	gain := cmp.Or(t.Gain, 1) * (1 + t.Flicker*math.Sin(2*math.Pi*flickerHertz*time))
	for i := range levels {
		levels[i] = float32(black + whiteLevels*gain*math.Pow(max(0, float64(i)-zero)/whiteLevels, cmp.Or(t.Gamma, 1)))
	}
	return levels
}

const noiseLength = 1 << 16

// noise returns normally distributed values. Each row of a picture takes a random stretch of them.
var noise = sync.OnceValue(func() []float32 {
	random, values := rand.New(rand.NewPCG(1, 2)), make([]float32, noiseLength)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
})

// layOut prepares for pictures like this one.
func (f *Filter) layOut(p *vision.Picture) {
	t, shrunk := &f.transform, f.settings
	shrunk.Pixels = min(p.Width*p.Height, detail*shrunk.Pixels)
	f.geometry, f.scaler = p.Geometry, vision.NewScaler(shrunk, vision.Whole)
	first := f.scaler.Scale(p, 0)
	width, height, size := first.Width, first.Height, len(first.Pix)
	f.out = vision.Picture{Pix: make([]uint8, size), Stride: width, Geometry: vision.Geometry{
		Width: width, Height: height, Channels: 1, VideoRange: true,
		PixelAspect: cmp.Or(t.Stretch, 1) * p.Aspect() * float64(height) / float64(width),
	}}
	f.u, f.v, f.source = make([]float32, size), make([]float32, size), make([]float32, size+width+1)
	f.row, f.outside = make([]float32, width), make([]float32, width)
	sum := 0
	for i, level := range first.Pix {
		x, y := float64(i%width)-float64(width-1)/2, float64(i/width)-float64(height-1)/2
		fromX, fromY := turn(x, y, -t.RollDegrees, 1/cmp.Or(t.Scale, 1))
		f.u[i], f.v[i], sum = float32(fromX-x), float32(fromY-y), sum+int(level)
	}
	for x := range f.outside {
		f.outside[x] = float32(sum / size)
	}
}
