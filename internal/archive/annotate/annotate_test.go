package annotate

import (
	"bytes"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-text/typesetting/fontscan"
	"gonum.org/v1/gonum/spatial/r2"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/vision"
)

var must = natstest.Must

func black(width, height int) brush {
	return brush{&vision.Picture{Geometry: vision.Geometry{Width: width, Height: height, Channels: 3}, Stride: 3 * width, Pix: make([]byte, 3*width*height)}}
}

// coloured returns the bounds of the pixels that are not grey.
func coloured(b brush) (bounds image.Rectangle) {
	for i := 0; i < len(b.Pix); i += 3 {
		if pixel := b.Pix[i : i+3]; slices.Max(pixel)-slices.Min(pixel) > 30 {
			bounds = bounds.Union(image.Rect(0, 0, 1, 1).Add(image.Pt(i%b.Stride/3, i/b.Stride)))
		}
	}
	return bounds
}

func TestAnEventColoursTheActorThatHoldsItForAsLongAsItLasts(t *testing.T) {
	o, err := newOverlay(&bundle.Bundle{Labels: []string{"background", "hop"}, Actors: true}, []observe.Zone{{}})
	must(t, err)
	boxes := map[int]vision.Region{1: {X: 0.1, Y: 0.5, W: 0.3, H: 0.4}, 2: {X: 0.6, Y: 0.5, W: 0.3, H: 0.4}}
	told := func(kind message.Type, actor, at int) *message.Message {
		b := boxes[at]
		return &message.Message{Type: kind, ID: "e", Label: "hop", Actor: actor, Box: message.Box{b.X, b.Y, b.W, b.H}}
	}
	o.observe(&observe.Observation{
		Trajectories: []feature.Trajectory{{X: 0.3, Y: 0.7, DX: 0.1}, {X: 0.8, Y: 0.7, DX: 0.1}},
		Motions:      []observe.Motion{{To: 2}, {Actor: 1, To: 1, Box: boxes[1]}, {Actor: 2, From: 1, To: 2, Box: boxes[2]}},
	})
	o.hear(told(message.Window, 1, 1))
	o.hear(told(message.Window, 2, 2))
	drawn := func(offset float64) brush {
		b := black(200, 100)
		o.draw(b, offset)
		return b
	}
	if b := drawn(0); !coloured(b).Empty() || b.Pix[70*b.Stride+3*55] == 0 {
		t.Error("before any event, want trajectories and no colour")
	}
	for i, holder := range []int{1, 2} {
		o.hear(told([]message.Type{message.Start, message.Update}[i], 1, holder))
		b := drawn(0.1)
		if got, want := coloured(b), b.pixels(boxes[holder]); got.Max != want.Max || got.Min.X != want.Min.X || got.Min.Y > want.Min.Y-10 {
			t.Errorf("the colour covers %v, want the box %v and a label above it", got, want)
		}
	}
	o.hear(told(message.End, 1, 2))
	if slices.Max(drawn(1).Pix) > 0 || len(o.marks) > 0 {
		t.Error("something is left after the event and the motion have ended")
	}
}

func TestASkeletonIsDrawnWhileItsActorIsAPersonEvenAtRest(t *testing.T) {
	o, err := newOverlay(&bundle.Bundle{Actors: true}, []observe.Zone{{}, {Name: "door"}})
	must(t, err)
	pose := &feature.Pose{
		feature.LeftHip: {X: 0.5, Y: 0.2, Confidence: 0.9}, feature.LeftKnee: {X: 0.5, Y: 0.5, Confidence: 0.2}, feature.LeftAnkle: {X: 0.5, Y: 0.9, Confidence: 0.1},
	}
	lit := func(y int) bool {
		b := black(200, 100)
		o.draw(b, 0)
		return b.Pix[y*b.Stride+3*100] > 100
	}
	o.skeletons.Observe(&detect.Windows{Each: []detect.Window{{Actor: 1, Pose: pose}, {Actor: 2}}})
	o.skeletons.Observe(&detect.Windows{Zone: 1})
	if !lit(35) || lit(70) {
		t.Errorf("the thigh is drawn: %v; the unsure shin: %v", lit(35), lit(70))
	}
	if o.skeletons.Observe(&detect.Windows{}); lit(35) {
		t.Error("the skeleton outlives its actor")
	}
}

func TestTheBrushStaysInThePictureAndLabelsStayInView(t *testing.T) {
	setter, err := newTypesetter()
	must(t, err)
	text := setter.set("label", 12)
	for _, side := range []int{2, 100} {
		b := black(side, side)
		b.tag(image.Rect(side-1, 0, side, 1), text, dark, palette[0], 1)
		if got, want := coloured(b).Size(), text.Rect.Intersect(b.bounds()).Size(); got != want {
			t.Errorf("a label in the corner shows %v of %v", got, want)
		}
		b.line(r2.Vec{X: -50, Y: -50}, r2.Vec{X: 500, Y: 500}, 3, palette[0], 1, 1)
		b.frame(image.Rect(-5, -5, 500, 500), 3, palette[0], 1)
		if coloured(b) != b.bounds() {
			t.Errorf("a diagonal covers %v", coloured(b))
		}
	}
}

func TestEveryLabelIsDrawnWithRealGlyphs(t *testing.T) {
	for _, systemFonts := range []bool{true, false} {
		setter, err := newTypesetter()
		must(t, err)
		if !systemFonts {
			setter.system = func() *fontscan.FontMap { return fontscan.NewFontMap(nil) }
		}
		var drawn [][]byte
		for _, label := range []string{"cafe", "café", "бег", "τρέξιμο", "走る", "歩く", "يمشي", "הליכה", "👋", "a\nb", "a\xffb", " "} {
			for _, run := range setter.shape(label, 14) {
				for _, g := range run.Glyphs {
					if g.GlyphID == 0 {
						t.Errorf("%q has a missing glyph", label)
					}
				}
			}
			ink := setter.set(label, 14).Pix
			if slices.ContainsFunc(drawn, func(other []byte) bool { return bytes.Equal(ink, other) }) || (label != " " && slices.Max(ink) < 200) {
				t.Errorf("%q is blank, or looks like another label", label)
			}
			drawn = append(drawn, ink)
		}
	}
}

func TestCheckRefusesAllButOneFileAndANewName(t *testing.T) {
	dir := t.TempDir()
	input, link := filepath.Join(dir, "in.mp4"), filepath.Join(dir, "link.mp4")
	must(t, os.WriteFile(input, nil, 0o600))
	must(t, os.Symlink(input, link))
	file, live := camera.Camera{Source: camera.Source{Kind: camera.File, Address: input}}, camera.Camera{Source: camera.Source{Kind: camera.Device}}
	must(t, Check(filepath.Join(dir, "out.MP4"), []camera.Camera{file}))
	for _, c := range []struct {
		path, want string
		cameras    []camera.Camera
	}{
		{input, "the source itself", []camera.Camera{file}},
		{link, "the source itself", []camera.Camera{file}},
		{"out.avi", "end in .mp4", []camera.Camera{file}},
		{"out.mp4", "one video file", []camera.Camera{file, file}},
		{"out.mp4", "one video file", []camera.Camera{live}},
	} {
		if err := Check(c.path, c.cameras); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.path, err, c.want)
		}
	}
}
