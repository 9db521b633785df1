package stream_test

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/model/modeltest"
	"github.com/kinetrace/kinetrace/model/pullback"
	"github.com/kinetrace/kinetrace/stream"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/vision"
)

// untrained returns a bundle whose labels mean nothing, for tests of where and when
// motion is seen.
func untrained(t *testing.T, actors bool) *bundle.Bundle {
	t.Helper()
	set := modeltest.Words(modeltest.Size{Classes: 2, ClipsPerClass: 2, Folds: 2, Length: 10, Words: []int{3}, Seed: 1})
	return &bundle.Bundle{
		Labels: []string{"a", "b"}, Features: feature.Default(), Detection: bundle.DefaultDetection(), Actors: actors,
		Vocabularies: model.Vocabularies{Error: 1, Each: []model.Vocabulary{
			{Length: 1, Origin: []float32{0}, Basis: []float32{1, 0, 0, 0}, Words: []float32{100, 128, 156}},
		}},
		Temperature: 1, Novelty: 1, Events: bundle.EventRule{Threshold: 0.3, Windows: 1, Pause: 2},
		Training: bundle.Training{Clips: []int{2, 2}, Correct: []int{2, 2}},
		Method:   bundle.MethodOf(modeltest.Learn(t, pullback.Default(), set).Classifier),
	}
}

// belt is a picture of textured ground. Inside one rectangle the texture slides to the
// right, like a conveyor belt.
type belt struct {
	vision.Picture
	ground []uint8
	area   image.Rectangle
}

// beltPlace is where a belt runs, in the left half of the picture.
var beltPlace = vision.Region{X: 0.125, Y: 0.25, W: 0.25, H: 0.5}

func newBelt(width, height int) *belt {
	const cell = 8
	b := &belt{ground: make([]uint8, width*height), area: image.Rect(width/8, height/4, width*3/8, height*3/4)}
	b.Picture = vision.Picture{Geometry: vision.Geometry{Width: width, Height: height, Channels: 1, PixelAspect: 1}, Stride: width}
	for i := range b.ground {
		b.ground[i] = uint8(rand.NewPCG(uint64(i%width/cell), uint64(i/width/cell)).Uint64())
	}
	b.Pix = slices.Clone(b.ground)
	return b
}

// at draws the belt as it is after running for some seconds.
func (b *belt) at(seconds float64) *vision.Picture {
	const pixelsASecond = 50
	shift := b.Width - int(math.Round(seconds*pixelsASecond))%b.Width
	for y := b.area.Min.Y; y < b.area.Max.Y; y++ {
		for x := b.area.Min.X; x < b.area.Max.X; x++ {
			b.Pix[y*b.Width+x] = b.ground[y*b.Width+(x+shift)%b.Width]
		}
	}
	return &b.Picture
}

// analyse returns the windows of the pictures between two times.
func analyse(a *stream.Analyzer, picture func(time float64) *vision.Picture, rate, from, to float64) []detect.Windows {
	var all []detect.Windows
	for i := range int(math.Round((to - from) * rate)) {
		if time := from + float64(i)/rate; a.Wants(time) {
			a.Push(picture(time), time, func(_ *observe.Observation, ws *detect.Windows) { all = append(all, ws.Clone()) })
		}
	}
	return all
}

func moving(all []detect.Windows, zone int) []detect.Window {
	var windows []detect.Window
	for _, ws := range all {
		for _, w := range ws.Each {
			if ws.Zone == zone && w.Moving() {
				windows = append(windows, w)
			}
		}
	}
	return windows
}

var whole = []observe.Zone{{}}

func TestThereAreFiveWindowsASecondAtAnyRate(t *testing.T) {
	b := untrained(t, false)
	for _, rate := range []float64{4, 7.5, 10, 15, 25, 30000.0 / 1001, 60} {
		all := analyse(stream.NewAnalyzer(b, whole, nil), newBelt(320, 240).at, rate, 0, 6)
		if len(all) < 28 || len(all) > 30 || len(moving(all, 0)) < 25 {
			t.Errorf("%d windows in 6 s at %g fps, of which %d move", len(all), rate, len(moving(all, 0)))
		}
	}
}

func TestWindowsGoIdleOneWindowAfterTheMotionStops(t *testing.T) {
	const stop = 3
	belt := newBelt(320, 240)
	all := analyse(stream.NewAnalyzer(untrained(t, false), whole, nil), func(time float64) *vision.Picture { return belt.at(min(time, stop)) }, 25, 0, 6)
	for _, ws := range all {
		// Trajectories that had already begun take up to their full length to end.
		if is := ws.Each[0].Moving(); is && ws.Offset > stop+2 || !is && ws.Offset > 1 && ws.Offset < stop+0.8 {
			t.Errorf("at %.2f s, moving is %t", ws.Offset, is)
		}
	}
}

func rectangle(r vision.Region) observe.Polygon {
	return observe.Polygon{{r.X, r.Y}, {r.X + r.W, r.Y}, {r.X + r.W, r.Y + r.H}, {r.X, r.Y + r.H}}
}

func TestOnlyZonesThatSeeTheMotionMoveAndTheirBoxesAreOnIt(t *testing.T) {
	left, around := rectangle(vision.Region{W: 0.5, H: 1}), rectangle(vision.Region{X: 0.02, Y: 0.1, W: 0.46, H: 0.8})
	zones := []observe.Zone{
		{Name: "sees all"},
		{Name: "sees the left", Outline: left},
		{Name: "sees past a mask", Masks: []observe.Polygon{rectangle(vision.Region{X: 0.6, W: 0.4, H: 1})}},
		{Name: "on the right", Outline: rectangle(vision.Region{X: 0.5, W: 0.5, H: 1})},
		{Name: "masked", Masks: []observe.Polygon{around}},
		{Name: "masked in a crop", Outline: left, Masks: []observe.Polygon{around}},
		{Name: "bent around it", Outline: observe.Polygon{{0, 0}, {1, 0}, {1, 1}, {0.5, 1}, {0.5, 0.1}, {0, 0.1}}},
	}
	const seeing = 3
	for _, actors := range []bool{false, true} {
		all := analyse(stream.NewAnalyzer(untrained(t, actors), zones, nil), newBelt(320, 240).at, 25, 0, 3)
		for i, zone := range zones {
			windows := moving(all, i)
			if i < seeing && len(windows) < 8 || i >= seeing && len(windows) > 0 {
				t.Errorf("zone %q (actors %t) has %d moving windows", zone.Name, actors, len(windows))
			}
			for _, w := range windows {
				if !beltPlace.Contains(w.Box.X+w.Box.W/2, w.Box.Y+w.Box.H/2) || w.Box.W > 2*beltPlace.W || w.Box.H > 2*beltPlace.H {
					t.Errorf("zone %q (actors %t) has the box %+v", zone.Name, actors, w.Box)
				}
			}
		}
	}
}

func TestABreakIsMarkedOnceAndLooksLikeNoMotion(t *testing.T) {
	for name, c := range map[string]struct {
		resume float64
		width  int
	}{"a gap": {3600, 320}, "another size": {2, 400}} {
		a, after := stream.NewAnalyzer(untrained(t, false), whole, nil), newBelt(c.width, 240).at(0)
		if len(moving(analyse(a, newBelt(320, 240).at, 25, 0, 2), 0)) == 0 {
			t.Fatal("nothing moves before the break")
		}
		all := analyse(a, func(float64) *vision.Picture { return after }, 25, c.resume, c.resume+2)
		marked := slices.ContainsFunc(all[1:], func(ws detect.Windows) bool { return ws.Gap })
		if !all[0].Gap || marked || len(all) > 11 || len(moving(all, 0)) > 0 {
			t.Errorf("after %s: %+v", name, all)
		}
	}
}

func TestAWarmAnalyzerAllocatesNothing(t *testing.T) {
	for _, actors := range []bool{false, true} {
		t.Run(fmt.Sprint("actors ", actors), func(t *testing.T) {
			a := stream.NewAnalyzer(untrained(t, actors), []observe.Zone{{}, {Outline: rectangle(vision.Region{W: 0.5, H: 1})}}, nil)
			belt, frame, classified := newBelt(320, 240), 0, 0
			count := func(_ *observe.Observation, ws *detect.Windows) {
				if len(ws.Each) > 0 && ws.Each[0].Moving() {
					classified++
				}
			}
			slice := func() {
				for range model.SliceFrames {
					if time := float64(frame) / feature.FrameRate; a.Wants(time) {
						a.Push(belt.at(time), time, count)
					}
					frame++
				}
			}
			for range 40 {
				slice()
			}
			// Buffers grow until they have held the busiest slice. The belt and the tracker's
			// seeding repeat together after this many slices, and AllocsPerRun warms up with
			// one such period. It then measures a single one, so that no allocation is averaged away.
			const period = 288
			classified = 0
			allocations := testing.AllocsPerRun(1, func() {
				for range period {
					slice()
				}
			})
			if allocations > 0 || classified < 2*period {
				t.Errorf("%g allocations in %d slices; %d windows were classified", allocations, period, classified)
			}
		})
	}
}
