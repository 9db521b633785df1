package annotate

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera/preview"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/vision"
)

const (
	// trailSeconds is how long a trajectory takes to fade.
	trailSeconds = 0.45
	// glideSeconds is the time constant with which a drawn box follows its actor, whose position is
	// updated only once a slice.
	glideSeconds = 0.08
	// trailsPerSlice limits the trajectories drawn for one actor, so that the actor stays visible
	// behind them.
	trailsPerSlice = 40
)

var (
	// palette has the colours of events, all light enough for dark text.
	palette = []color.RGBA{
		{255, 138, 76, 255}, {64, 208, 255, 255}, {255, 221, 64, 255}, {96, 232, 140, 255},
		{255, 130, 200, 255}, {184, 160, 255, 255}, {196, 240, 80, 255}, {255, 112, 112, 255},
	}
	light, dark = color.RGBA{255, 255, 255, 255}, color.RGBA{16, 18, 24, 255}
)

// overlay keeps what is known of a camera's actors, and draws it.
type overlay struct {
	zones      []observe.Zone
	actors     bool
	colours    map[string]color.RGBA // by label
	typesetter *typesetter
	marks      []*mark
	skeletons  preview.Skeletons
	drawn      float64 // the offset of the last picture
}

// mark is the drawing state of one actor.
type mark struct {
	zone  string
	actor int
	// box is where the actor moved at the offset in seen. shown is where its box is currently
	// drawn.
	box, shown     vision.Region
	seen           float64
	speedX, speedY float64 // in picture widths and heights a second
	trails         []trail
	// window is the actor's last moving window, and event is its open event. Each is valid only if
	// its Type is set.
	window, event message.Message
}

// trail is a trajectory's ends in fractions of the picture, and the offset of its slice.
type trail struct{ fromX, fromY, x, y, offset float64 }

func newOverlay(b *bundle.Bundle, zones []observe.Zone) (*overlay, error) {
	t, err := newTypesetter()
	o := &overlay{zones: zones, actors: b.Actors, colours: map[string]color.RGBA{}, typesetter: t}
	for _, label := range b.Labels {
		if !message.IsReserved(label) {
			o.colours[label] = palette[len(o.colours)%len(palette)]
		}
	}
	return o, err
}

func (o *overlay) find(zone string, actor int) *mark {
	for _, m := range o.marks {
		if m.zone == zone && m.actor == actor {
			return m
		}
	}
	return nil
}

func (o *overlay) observe(seen *observe.Observation) {
	zone := o.zones[seen.Zone].Name
	for _, motion := range seen.Subjects(o.actors) {
		if motion.Count() == 0 {
			continue
		}
		m := o.find(zone, motion.Actor)
		if m == nil {
			m = &mark{zone: zone, actor: motion.Actor, shown: motion.Box}
			o.marks = append(o.marks, m)
		} else if seconds := seen.Offset - m.seen; seconds > 0 {
			const inertia = 0.6 // smooths the speed, because a box's edges jump as the limbs move
			m.speedX += (1 - inertia) * ((motion.Box.X+motion.Box.W/2-m.box.X-m.box.W/2)/seconds - m.speedX)
			m.speedY += (1 - inertia) * ((motion.Box.Y+motion.Box.H/2-m.box.Y-m.box.H/2)/seconds - m.speedY)
		}
		m.box, m.seen = motion.Box, seen.Offset
		m.trails = slices.DeleteFunc(m.trails, func(t trail) bool { return seen.Offset-t.offset > trailSeconds })
		for i := motion.From; i < motion.To; i += 1 + motion.Count()/trailsPerSlice {
			t := &seen.Trajectories[i]
			m.trails = append(m.trails, trail{float64(t.X - t.DX), float64(t.Y - t.DY), float64(t.X), float64(t.Y), seen.Offset})
		}
	}
}

func (o *overlay) hear(told *message.Message) {
	holder := o.find(told.Zone, told.Actor)
	if told.Type == message.Window && told.Label != message.Idle && holder != nil {
		holder.window = *told
	}
	if !told.Type.IsEvent() {
		return
	}
	for _, m := range o.marks {
		if m.event.ID == told.ID {
			m.event = message.Message{}
		}
		// An event keeps its first actor's number when it moves to another actor, so find the
		// current actor by its box.
		if m.zone == told.Zone && m.window.Box == told.Box {
			holder = m
		}
	}
	if holder != nil && told.Type != message.End {
		holder.event = *told
	}
}

// draw paints the overlay for an offset. Events are drawn last, so that they are on top.
func (o *overlay) draw(b brush, offset float64) {
	o.marks = slices.DeleteFunc(o.marks, func(m *mark) bool { return m.event.Type == "" && offset-m.seen > trailSeconds })
	// Line width and font size scale with the picture.
	side := math.Sqrt(float64(b.Width * b.Height))
	pen, typePixels := max(1, side/480), max(10, int(side/38))
	for _, zone := range o.zones {
		for i, from := range zone.Outline {
			to := zone.Outline[(i+1)%len(zone.Outline)]
			b.line(b.at(from[0], from[1]), b.at(to[0], to[1]), pen, light, 0.6, 0.6)
		}
	}
	for _, m := range o.marks {
		m.glide(offset, offset-o.drawn)
		colour, strength := o.colour(m)
		for _, t := range m.trails {
			fresh := strength * max(0, 1-(offset-t.offset)/trailSeconds)
			b.line(b.at(t.fromX, t.fromY), b.at(t.x, t.y), pen, colour, 0.1*fresh, fresh)
		}
	}
	o.drawn = offset
	o.drawSkeletons(b, offset, pen)
	for _, m := range o.marks {
		if m.event.Type == "" && m.window.Type != "" {
			box := b.pixels(m.shown)
			b.frame(box, int(pen), light, 0.55)
			b.tag(box, o.typesetter.set(m.window.Label, typePixels*5/6), light, dark, 0.5)
		}
	}
	for _, m := range o.marks {
		if m.event.Type != "" {
			box, colour := b.pixels(m.shown), o.colours[m.event.Label]
			b.frame(box.Inset(-1), int(2*pen)+2, dark, 0.3)
			b.frame(box, int(2*pen), colour, 1)
			b.tag(box, o.typesetter.set(fmt.Sprintf("%s \u200e%.0f%%", m.event.Label, 100*m.event.Confidence), typePixels), dark, colour, 1)
		}
	}
}

// drawSkeletons also draws people at rest, who have no mark.
func (o *overlay) drawSkeletons(b brush, offset, pen float64) {
	for _, s := range o.skeletons {
		colour, bones := light, s.Bones(offset)
		if m := o.find(o.zones[s.Zone].Name, s.Actor); m != nil {
			colour, _ = o.colour(m)
		}
		stroke := func(width float64, c color.RGBA, opacity float64) {
			for _, bone := range bones {
				b.line(b.at(bone.From.X, bone.From.Y), b.at(bone.To.X, bone.To.Y), width, c, opacity, opacity)
			}
		}
		stroke(1.5*pen+1.5, dark, 0.4) // keeps it visible on a light ground
		stroke(1.5*pen, colour, 1)
	}
}

// colour returns the colour and opacity of a mark's trajectories.
func (o *overlay) colour(m *mark) (color.RGBA, float64) {
	if m.event.Type == "" {
		return light, 0.5
	}
	return o.colours[m.event.Label], 0.9
}

// glide advances the drawn box by the given seconds towards the actor's predicted position.
func (m *mark) glide(offset, seconds float64) {
	ahead, share := min(offset-m.seen, model.SliceSeconds)+glideSeconds, 1-math.Exp(-seconds/glideSeconds)
	m.shown.X += share * (m.box.X + ahead*m.speedX - m.shown.X)
	m.shown.Y += share * (m.box.Y + ahead*m.speedY - m.shown.Y)
	m.shown.W += share * (m.box.W - m.shown.W)
	m.shown.H += share * (m.box.H - m.shown.H)
}
