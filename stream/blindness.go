package stream

import (
	"fmt"
	"math"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/vision"
)

// The limits below which a source cannot be analysed. docs/cameras.md has the measurements.
const (
	// leastFPS lies between 4 frames a second, at which events begin to be missed, and 5, at
	// which they are found.
	leastFPS = 4.5
	// leastPixels is 32x24. At that size only someone who fills the picture can be
	// followed.
	leastPixels = 32 * 24
	// leastLevels is how many grey levels above black, or below white, some part of a
	// picture must be. Below that, rounding to whole levels leaves too little of a person.
	leastLevels = 3
	// leastFixedLevels takes its place for a bundle whose thresholds do not follow the light.
	// Its tracker takes a change of under 10 levels for noise.
	leastFixedLevels = 16
	// leastShare is the share of the wanted frames that must be analysed, and the share of
	// the expected windows that must come out.
	leastShare = 0.5
	// recoveryMargin raises the limits while a source is blind, so that a source near a
	// limit does not switch back and forth.
	recoveryMargin = 1.08

	// BlindnessSeconds is the length of video on which each verdict is based.
	BlindnessSeconds = 3
)

// Blindness says why a source cannot be analysed. The zero value means that it can.
type Blindness struct {
	Cause message.Blindness
	// Detail describes the cause for a person, and says what to do about it.
	Detail string
}

// blindnessMeter decides whether a source can be analysed. It looks at how many pictures
// arrive, at their size and brightness, and at whether windows come out.
type blindnessMeter struct {
	zones   []observe.Zone
	levels  float64 // leastLevels or leastFixedLevels
	verdict Blindness
	// known is true once there has been a verdict.
	known bool

	// began and last are the times of the first and the latest picture since the previous
	// verdict. The counts cover that interval.
	began, last                      float64
	pictures, due, analysed, windows int
	moving                           []bool // whether each zone had a window with motion
}

func newBlindnessMeter(zones []observe.Zone, light feature.LightTuning) blindnessMeter {
	m := blindnessMeter{zones: zones, levels: leastLevels, moving: make([]bool, len(zones))}
	if light == (feature.LightTuning{}) {
		m.levels = leastFixedLevels
	}
	return m
}

// count records the time of every picture, and whether it is due for analysis. If no
// picture is analysed, push is never called, so count makes the verdict itself.
func (m *blindnessMeter) count(time float64, due bool) {
	if m.pictures == 0 {
		m.began = time
	} else if m.last-m.began >= 2*BlindnessSeconds {
		m.decide(nil, m.last)
	}
	if m.last, m.pictures = time, m.pictures+1; due {
		m.due++
	}
}

// see records the windows of one slice.
func (m *blindnessMeter) see(ws *detect.Windows) {
	if ws.Zone == 0 && !ws.Gap {
		m.windows++
	}
	for i := range ws.Each {
		m.moving[ws.Zone] = m.moving[ws.Zone] || ws.Each[i].Moving()
	}
}

// push records a picture that has been analysed.
func (m *blindnessMeter) push(p *vision.Picture, time float64) {
	if m.analysed++; time-m.began >= BlindnessSeconds {
		m.decide(p, time)
	}
}

// decide makes the verdict on the current interval, and starts the next. The picture may
// be nil.
func (m *blindnessMeter) decide(p *vision.Picture, time float64) {
	seconds, margin := time-m.began, 1.0
	if m.verdict.Cause != "" {
		margin = recoveryMargin
	}
	var next Blindness
	switch fps := float64(m.pictures-1) / seconds; {
	case fps < leastFPS*margin:
		next = Blindness{message.TooSlow, "it gives fewer than 5 frames a second, too few to follow motion; set it to 10 or more"}
	case float64(m.analysed) < float64(m.due)*leastShare*margin:
		next = Blindness{message.Overloaded, "this machine drops most of its frames; use a smaller stream, or fewer zones or cameras"}
	case float64(m.windows) < seconds/model.SliceSeconds*leastShare*margin:
		next = Blindness{message.NoWindows, "its pictures have too many gaps or changes of size for motion to be followed"}
	case p != nil:
		next = m.look(p, margin)
	}
	// Keep the first Detail while the cause stays the same, so that the state is reported
	// only once.
	if next.Cause != m.verdict.Cause {
		m.verdict = next
	}
	m.known, m.began, m.pictures, m.due, m.analysed, m.windows = true, time, 1, 0, 0, 0
	clear(m.moving)
}

// look reports the first zone that is too small, too dark or too bright.
func (m *blindnessMeter) look(p *vision.Picture, margin float64) Blindness {
	for i := range m.zones {
		crop := p.Crop(m.zones[i].Bounds())
		if width, height := crop.Upright(); width*height < leastPixels {
			return Blindness{message.TooSmall, fmt.Sprintf("%s has only %dx%d pixels; use a larger stream", describe(&m.zones[i]), width, height)}
		}
		// If motion is being followed, such as that of a torch, there is enough light.
		switch darkest, brightest := greyRange(&crop); {
		case m.moving[i]:
		case brightest < m.levels*margin:
			return Blindness{message.TooDark, describe(&m.zones[i]) + " is nearly black; it needs light, or the camera's night mode"}
		case darkest > whiteLevels-m.levels*margin:
			return Blindness{message.TooDark, describe(&m.zones[i]) + " is nearly white; the camera is dazzled or covered"}
		}
	}
	return Blindness{}
}

func describe(z *observe.Zone) string {
	if z.Name == "" {
		return "the picture"
	}
	return fmt.Sprintf("zone %q", z.Name)
}

// whiteLevels is the number of grey levels from black to white, as in a [vision.Frame].
const whiteLevels = 219

// greyRange returns the darkest and the brightest grey level of a picture, counted from
// black.
func greyRange(p *vision.Picture) (darkest, brightest float64) {
	const averagedSide = 4 // so that noise does not pass for light
	level := func(value int) float64 {
		if p.VideoRange {
			return float64(value - 16)
		}
		return float64(value) * whiteLevels / math.MaxUint8
	}
	low, _, high := p.GreyLevels(averagedSide)
	return level(low), level(high)
}
