package vision

import (
	"slices"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/kernel"
)

const (
	// probesAcross is the number of rows and of columns in the grid of probes, at which
	// the camera's motion is measured.
	probesAcross = 16
	// edgeColumns is how many columns of probes make up the left or the right edge.
	edgeColumns = 2
)

// cameraMotion is the flow that a pan, tilt, roll or zoom gives to the background, in
// fractions of the frame. u is its x component and v its y component. Each is an affine
// function of the position, stored as its value at the centre and its slopes in x and y.
type cameraMotion struct {
	u, v [3]float32
}

// within returns the same motion in fractions of a region.
func (c cameraMotion) within(r Region) cameraMotion {
	x, y, w, h := float32(r.X+r.W/2-0.5), float32(r.Y+r.H/2-0.5), float32(r.W), float32(r.H)
	crop := func(f [3]float32, side float32) [3]float32 {
		return [3]float32{(f[0] + f[1]*x + f[2]*y) / side, f[1] * w / side, f[2] * h / side}
	}
	return cameraMotion{crop(c.u, w), crop(c.v, h)}
}

// probes estimates the camera's motion from the flow at a grid of positions.
type probes struct {
	tuning  feature.CameraTuning
	u, v    [3]float32 // the fit so far, in pixels
	probes  []probe
	ordered []float32
	across  []float32 // each column's distance from the centre, as a fraction
	ones    []float32
}

// probe is the flow at one position that has texture.
type probe struct {
	x, y, u, v float32
	tile       uint8 // which of 4x4 tiles of the picture it is in
}

// layOut prepares for a flow of this size.
func (c *probes) layOut(g grid) {
	c.probes = slices.Grow(c.probes[:0], probesAcross*probesAcross)
	c.ordered = slices.Grow(c.ordered[:0], probesAcross*probesAcross)
	c.across, c.ones = zeroed(c.across, g.width), zeroed(c.ones, g.width)
	for x := range g.width {
		c.across[x], c.ones[x] = float32(x-g.width/2)/float32(g.width), 1
	}
}

// estimate returns the camera's motion. It returns none if many probes are still,
// overall or at one edge. It also returns none if the probes that move together cover
// only a part of the picture, because that is probably a person close to the camera.
func (c *probes) estimate(l *level, factor float32) cameraMotion {
	t := &c.tuning
	stillSquared := float32(t.StillFlowPixels * t.StillFlowPixels)
	c.probes = c.probes[:0]
	var still, stillLeft, stillRight int
	for row := range probesAcross {
		y := (2*row + 1) * l.height / (2 * probesAcross)
		for column := range probesAcross {
			x := (2*column + 1) * l.width / (2 * probesAcross)
			if i := l.at(x, y); l.trackable(i, t.ProbeTextureSquaredLevels*factor*factor) {
				p := probe{float32(x - l.width/2), float32(y - l.height/2), l.u[i], l.v[i], uint8(row/4*4 + column/4)}
				c.probes = append(c.probes, p)
				if p.u*p.u+p.v*p.v < stillSquared {
					still++
					if column < edgeColumns {
						stillLeft++
					} else if column >= probesAcross-edgeColumns {
						stillRight++
					}
				}
			}
		}
	}
	if float32(still) >= t.StillShare*float32(len(c.probes)) || float32(max(stillLeft, stillRight)) >= t.EdgeStillShare*edgeColumns*probesAcross {
		return cameraMotion{}
	}
	c.u = [3]float32{c.median(func(p probe) float32 { return p.u })}
	c.v = [3]float32{c.median(func(p probe) float32 { return p.v })}
	// Start a robust fit from the median shift. The median error of that shift sets the
	// scale beyond which a probe is an outlier.
	scale := t.OutlierScaleFactor*c.median(c.squaredError) + stillSquared
	for range t.FitRounds {
		c.refit(scale)
		scale = scale*t.OutlierShrinkFactor + stillSquared
	}
	var tiles [16]bool
	covered := 0
	for _, p := range c.probes {
		if !tiles[p.tile] && c.squaredError(p) < t.AgreeScaleFactor*scale {
			tiles[p.tile] = true
			covered++
		}
	}
	left, right := tiles[0] || tiles[4] || tiles[8] || tiles[12], tiles[3] || tiles[7] || tiles[11] || tiles[15]
	if covered < t.MinTiles || !left || !right {
		return cameraMotion{}
	}
	w, h := float32(l.width), float32(l.height)
	return cameraMotion{[3]float32{c.u[0] / w, c.u[1], c.u[2] * h / w}, [3]float32{c.v[0] / h, c.v[1] * w / h, c.v[2]}}
}

func (c *probes) median(of func(probe) float32) float32 {
	// The median of a sample of the probes is good enough as a start, and is quicker to
	// find.
	const sample = 31
	c.ordered = c.ordered[:0]
	for i := 0; i < len(c.probes); i += 1 + len(c.probes)/sample {
		c.ordered = append(c.ordered, of(c.probes[i]))
	}
	slices.Sort(c.ordered)
	return c.ordered[len(c.ordered)/2]
}

// squaredError is the squared difference between a probe's flow and the current fit.
func (c *probes) squaredError(p probe) float32 {
	du, dv := p.u-c.u[0]-c.u[1]*p.x-c.u[2]*p.y, p.v-c.v[0]-c.v[1]*p.x-c.v[2]*p.y
	return du*du + dv*dv
}

// refit does one round of weighted least squares. The weights are Geman and McClure's,
// which make outliers count for little.
func (c *probes) refit(scale float32) {
	var n, x, y, xx, xy, yy, u, ux, uy, v, vx, vy float32
	for _, p := range c.probes {
		w := scale / (scale + c.squaredError(p))
		w *= w
		wx, wy := w*p.x, w*p.y
		n, x, y, xx, xy, yy = n+w, x+wx, y+wy, xx+wx*p.x, xy+wx*p.y, yy+wy*p.y
		u, ux, uy, v, vx, vy = u+w*p.u, ux+wx*p.u, uy+wy*p.u, v+w*p.v, vx+wx*p.v, vy+wy*p.v
	}
	ridge := c.tuning.RidgeSquaredFlowPixels
	x, y = x/n, y/n
	xx, xy, yy = xx/n-x*x+ridge, xy/n-x*y, yy/n-y*y+ridge
	fit := func(f, fx, fy float32) [3]float32 {
		f, fx, fy = f/n, (fx-f*x)/n, (fy-f*y)/n
		across, down := (yy*fx-xy*fy)/(xx*yy-xy*xy), (xx*fy-xy*fx)/(xx*yy-xy*xy)
		return [3]float32{f - across*x - down*y, across, down}
	}
	c.u, c.v = fit(u, ux, uy), fit(v, vx, vy)
}

// subtract takes the camera's motion out of a flow.
func (c *probes) subtract(m cameraMotion, g grid, u, v []float32) {
	w, h := float32(g.width), float32(g.height)
	for y := range g.height {
		down := float32(y-g.height/2) / h
		kernel.Axpy(g.row(u, y), -w*(m.u[0]+m.u[2]*down), c.ones)
		kernel.Axpy(g.row(u, y), -w*m.u[1], c.across)
		kernel.Axpy(g.row(v, y), -h*(m.v[0]+m.v[2]*down), c.ones)
		kernel.Axpy(g.row(v, y), -h*m.v[1], c.across)
	}
}
