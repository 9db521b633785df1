package vision

import (
	"math"

	"github.com/kinetrace/kinetrace/kernel"
)

// adapt measures the contrast, the clock and the weather in a frame, or takes them from the wider
// view. It returns the frame without the clock.
func (t *Tracker) adapt(f *Frame, seconds float32) *Frame {
	c := &t.cleaner
	digits, specks := len(c.digits), c.specks
	if t.wide != nil {
		t.light.contrast, t.light.brightness = t.wide.light.contrast, t.wide.light.brightness
		c.follow(&t.wide.cleaner, t.region, t.zoom())
	} else {
		t.light.measureContrast(f, seconds)
		c.find(f, &t.last, seconds, t.light.factor())
	}
	// The flow must have both frames cleaned alike.
	t.pushed = t.pushed && len(c.digits) == digits && c.specks == specks
	return c.withoutClock(f, &t.last)
}

// zoom is the scale of the frames over that of the wider view's.
func (t *Tracker) zoom() float32 {
	return float32(t.last.Width) / float32(t.region.W) / float32(max(t.wide.last.Width, 1))
}

// isStill reports whether hardly a pixel has changed since the last frame.
func (t *Tracker) isStill(f *Frame) bool {
	tuning := &t.settings.Tuning.Tracker
	// A change of one level may be mere rounding.
	limit := max(min(tuning.ChangedLevels, 1), min(int(float32(tuning.ChangedLevels)*t.light.factor()), math.MaxUint8))
	return kernel.CountChanged(f.Pix, t.last.Pix, uint8(limit)) < tuning.MinChangedPixels
}

// measure computes the motion from the last frame to this one.
func (t *Tracker) measure(f *Frame, seconds float32) {
	factor, follows := t.light.factor(), t.zoomed && t.wide != nil
	if !t.pushed {
		t.flow.push(t.cleaner.withoutRain(&t.last, factor, false))
	}
	t.flow.push(t.cleaner.withoutRain(f, factor, true))
	t.pushed = true
	t.relit = (!follows || t.wide.relit) && t.flow.matchLight(float32(f.Black), factor)

	var shift cameraMotion
	across, down := t.across*seconds, t.down*seconds
	if t.wide != nil {
		t.camera = t.wide.camera.within(t.region)
		across, down = t.camera.u[0], t.camera.v[0]
	} else if t.settings.CameraMotion {
		if shift = t.shake.find(t.flow.levels, &t.light); shift != (cameraMotion{}) {
			across, down = shift.u[0], shift.v[0]
		}
	}
	if !t.relit && across == 0 && down == 0 {
		t.flow.matchExposure()
	}
	// A frame of 2.5 steps, as at 5 frames a second, counts as 3 however its times are rounded.
	furtherSteps := max(0, int(float64(seconds)/t.settings.StepSeconds()+0.6)-1)
	l := t.flow.compute(across, down, factor, furtherSteps)

	if t.cut = t.light.measureNoise(l, seconds); follows {
		t.cut, t.light.noise.value = t.wide.cut, min(t.light.noise.value, t.wide.light.noise.value*t.zoom())
	}
	if t.cut { // nothing can be followed across it, so the points wait for a step
		clear(l.u)
		clear(l.v)
		t.camera, t.across, t.down = cameraMotion{}, 0, 0
	} else if t.wide == nil && t.settings.CameraMotion {
		t.camera = t.shake.choose(l, shift, t.probes.estimate(l, factor))
		t.across, t.down = t.camera.u[0]/seconds, t.camera.v[0]/seconds
	}
	t.motion = motion{l, l.u, l.v, seconds, t.light.sensitivity(f.Black)}
	if t.camera != (cameraMotion{}) {
		copy(t.u, l.u)
		copy(t.v, l.v)
		t.probes.subtract(t.camera, l.grid, t.u, t.v)
		l.extend(t.u)
		l.extend(t.v)
		t.motion.ownU, t.motion.ownV = t.u, t.v
	}
}
