package scene

import (
	"cmp"
	"image"
	"math"
	"slices"

	"github.com/kinetrace/kinetrace/vision"
)

// noiseShifts is the number of offsets into the noise buffer from which a row of pixels may take
// its noise.
const noiseShifts = 1 << 13

// Renderer draws the frames of one scene. It is not safe for concurrent use.
type Renderer struct {
	scene      Scene
	views      func(t float64) view
	performers []performer
	lightings  []func(t, x float64) float64
	backdrop   backdrop
	canvas     canvas
	noise      []float32 // in grey levels

	limbs, earlier []limb
	outlines       []outline
	order          []int
	gains          []float32 // for each column
	grey           *image.Gray
	colour         vision.Picture
}

// NewRenderer prepares a scene and draws its backdrop.
func NewRenderer(s Scene) *Renderer {
	s.Performances = slices.Clone(s.Performances)
	r := &Renderer{
		scene: s, views: s.views(), canvas: newCanvas(s),
		noise: make([]float32, noiseShifts+s.Size.X), gains: make([]float32, s.Size.X),
	}
	var furniture []block
	for _, p := range s.Performances {
		who := newPerformer(p)
		r.performers, furniture = append(r.performers, who), append(furniture, who.blocks()...)
		if p.Action == Lighting {
			gain := newLighting(p)
			r.lightings = append(r.lightings, func(t, x float64) float64 { return gain(t-p.Start, x) })
		}
	}
	r.backdrop = newBackdrop(s, furniture)
	rng := newSampler(s.Seed, forNoise, 0)
	for i := range r.noise {
		r.noise[i] = float32(s.Camera.Noise * rng.NormFloat64())
	}
	return r
}

// NewFrame returns an image of the scene's size.
func (r *Renderer) NewFrame() *image.Gray { return image.NewGray(image.Rectangle{Max: r.scene.Size}) }

// Render draws a frame into dst, which must have the scene's size. A frame does
// not depend on those drawn before it.
func (r *Renderer) Render(dst *image.Gray, frame int) {
	s, c := &r.scene, &r.canvas
	t := float64(frame) / s.FPS
	r.limbs, r.earlier = r.limbs[:0], r.earlier[:0]
	for _, p := range r.performers {
		if p.visibleAt(t, s.Performances) {
			r.limbs, r.earlier = p.limbs(r.limbs, t), p.limbs(r.earlier, t-s.Camera.Shutter)
		}
	}
	c.view = r.views(t)
	r.backdrop.paint(c)
	if s.Setting.Shadow > 0 {
		c.castShadows(r.limbs, s.Setting)
	}
	r.drawLimbs()
	r.expose(dst, frame, t)
}

func (r *Renderer) drawLimbs() {
	c := &r.canvas
	r.outlines, r.order = r.outlines[:0], r.order[:0]
	for i := range r.limbs {
		o := newOutline(c.view, &r.limbs[i], 1+r.scene.Camera.Softness)
		o.smear([2]spot{c.view.project(r.earlier[i].from), c.view.project(r.earlier[i].to)})
		r.outlines, r.order = append(r.outlines, o), append(r.order, i)
	}
	depth := func(i int) float64 {
		return r.outlines[i].from.depth + r.outlines[i].to.depth - r.limbs[i].fromRadius - r.limbs[i].toRadius
	}
	slices.SortStableFunc(r.order, func(i, j int) int { return cmp.Compare(depth(j), depth(i)) })
	for _, i := range r.order {
		c.draw(&r.limbs[i], &r.outlines[i])
	}
}

// expose turns the canvas into grey levels, under the lighting and with the sensor's noise.
func (r *Renderer) expose(dst *image.Gray, frame int, t float64) {
	size := r.scene.Size
	white := 255 * math.Exp2(r.scene.Camera.Exposure)
	for x := range r.gains {
		gain := white
		for _, lighting := range r.lightings {
			gain *= lighting(t, float64(x)/float64(size.X))
		}
		r.gains[x] = float32(gain)
	}
	rng := newSampler(r.scene.Seed, forNoise, 1+frame)
	for y := range size.Y {
		row := dst.Pix[y*dst.Stride:][:size.X]
		tones, noise, gains := r.canvas.tones[y*size.X:][:len(row)], r.noise[rng.IntN(noiseShifts):][:len(row)], r.gains[:len(row)]
		for x := range row {
			row[x] = uint8(min(max(int32(tones[x]*gains[x]+noise[x]+0.5), 0), 255))
		}
	}
}
