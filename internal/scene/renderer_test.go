package scene

import (
	"bytes"
	"image"
	"math"
	"slices"
	"testing"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
)

func render(r *Renderer, frame int) *image.Gray {
	picture := r.NewFrame()
	r.Render(picture, frame)
	return picture
}

// quiet removes all that changes pixels away from the performers.
func quiet(s Scene) Scene {
	s.Camera.Noise, s.Camera.Shake, s.Camera.Zoom, s.Setting.Shadow = 0, 0, 0, 0
	return s
}

// changed returns the bounds of the pixels that differ visibly.
func changed(a, b *image.Gray) image.Rectangle {
	var bounds image.Rectangle
	for i := range a.Pix {
		if math.Abs(float64(a.Pix[i])-float64(b.Pix[i])) > 2 {
			bounds = bounds.Union(image.Rect(0, 0, 1, 1).Add(image.Pt(i%a.Stride, i/a.Stride)))
		}
	}
	return bounds
}

func pixels(box *dataset.Box, size image.Point) image.Rectangle {
	round := func(share float64, of int) int { return int(math.Round(share * float64(of))) }
	return image.Rect(round(box.X, size.X), round(box.Y, size.Y), round(box.X+box.W, size.X), round(box.Y+box.H, size.Y))
}

// rowsOf returns a scene's rows with an action's label.
func rowsOf(action Action, s Scene) []dataset.Row {
	return slices.DeleteFunc(s.Truth(), func(row dataset.Row) bool { return row.Label != action.Label() })
}

func TestAFrameDependsOnlyOnItsSeedAndNumber(t *testing.T) {
	for _, action := range Actions() {
		used := NewRenderer(Clip(action, 1, testSize))
		render(used, 30)
		got := render(used, 20).Pix
		if !bytes.Equal(got, render(NewRenderer(Clip(action, 1, testSize)), 20).Pix) {
			t.Errorf("%s: the same seed gives another frame", action)
		}
		if bytes.Equal(got, render(NewRenderer(Clip(action, 2, testSize)), 20).Pix) {
			t.Errorf("%s: another seed gives the same frame", action)
		}
	}
}

func TestTruthBoxesHoldWhatChanges(t *testing.T) {
	for _, action := range Actions() {
		for seed := range uint64(3) {
			s := quiet(Clip(action, seed, testSize))
			row, r := rowsOf(action, s)[0], NewRenderer(s)
			first, last := int(math.Round(row.Start*s.FPS)), int(math.Round(row.End*s.FPS))-1
			vacant := NewRenderer(s)
			vacant.performers, vacant.lightings = nil, nil
			empty := render(vacant, 0)
			var drawn image.Rectangle
			for frame := last; frame >= first; frame -= 3 {
				drawn = drawn.Union(changed(empty, render(r, frame)))
			}
			const blur = 3
			box := pixels(row.Box, s.Size)
			if !drawn.In(box.Inset(-blur)) || 3*drawn.Dx()*drawn.Dy() < 2*box.Dx()*box.Dy() {
				t.Errorf("%s, seed %d: the performer covers %v, and its box is %v", action, seed, drawn, box)
			}
		}
	}
}

func TestEveryClipHasOneUsableRowOfItsAction(t *testing.T) {
	for _, action := range Actions() {
		for seed := range uint64(30) {
			s := Clip(action, seed, testSize)
			rows := rowsOf(action, s)
			if len(rows) != 1 || rows[0].End-rows[0].Start < 0.55 || rows[0].End > s.Seconds+0.5/s.FPS || s.Seconds > 16 {
				t.Errorf("%s, seed %d: a clip of %.2f s has the rows %+v", action, seed, s.Seconds, rows)
			}
		}
	}
}

func TestAShowHasItsActionsInTurnAndIsStillBetweenThem(t *testing.T) {
	actions := []Action{Walking, Waving, Running, Jumping, SittingDown, Waving, Vehicle, Falling}
	for seed := range uint64(4) {
		s := quiet(Show(actions, seed, testSize))
		r := NewRenderer(s)
		var rows []dataset.Row
		for i, action := range actions {
			alone := s
			alone.Performances = s.Performances[i : i+1]
			rows = append(rows, rowsOf(action, alone)...)
		}
		if len(rows) != len(actions) {
			t.Fatalf("seed %d: %d rows for %d actions", seed, len(rows), len(actions))
		}
		at := func(seconds float64) *image.Gray { return render(r, int(seconds*s.FPS)) }
		for i, row := range rows {
			middle := (row.Start + row.End) / 2
			if (i > 0 && row.Start < rows[i-1].End) || changed(at(middle), at(middle+0.2)).Empty() {
				t.Errorf("seed %d: row %d is %+v, want a moving %s", seed, i, row, actions[i])
			}
			if i == 0 {
				continue
			}
			// Up to the next action's first moment, nobody moves, appears or vanishes.
			if moved := changed(at(s.Performances[i-1].End+0.1), at(s.Performances[i].Start+1e-9)); !moved.Empty() {
				t.Errorf("seed %d: %v changes in the pause before %s", seed, moved, actions[i])
			}
		}
	}
}

func TestClothingMovesWithTheLimb(t *testing.T) {
	s := quiet(Clip(Standing, 1, testSize))
	s.Camera = Camera{Aim: 1, Distance: 20, View: 3}
	c := newCanvas(s)
	c.view = s.Camera.steady(s.Size)
	const shift = 7 // pixels
	draw := func(x float64) []float32 {
		l := limb{from: vec(x, 0.7, 0), to: vec(x, 1.3, 0), fromRadius: 0.1, toRadius: 0.1, side: upright.side, fabric: fabric{tone: 0.5, contrast: 0.2, grain: 0.02}}
		o := newOutline(c.view, &l, 1)
		clear(c.nearby)
		c.draw(&l, &o)
		var column []float32
		for y := 40; y < 80; y++ {
			column = append(column, c.tones[y*s.Size.X+int(math.Round(o.from.x))])
		}
		return column
	}
	here, there := draw(0), draw(shift*s.Camera.Distance/c.view.focal)
	var mismatch, variation float64
	for y := range here {
		mismatch += math.Abs(float64(here[y] - there[y]))
		variation += math.Abs(float64(here[y] - here[(y+5)%len(here)]))
	}
	if variation < 0.5 || mismatch > variation/50 {
		t.Errorf("the texture varies by %.3f along the limb, and by %.3f when the limb moves", variation, mismatch)
	}
}

func TestShakeAndZoomStayInsideTheBackdropAtAnySize(t *testing.T) {
	for _, size := range []image.Point{{33, 17}, {48, 96}, {161, 121}} {
		s := quiet(Clip(Lighting, 1, size))
		s.Performances, s.Camera.Shake, s.Camera.Zoom = nil, 0.05, 0.3
		r := NewRenderer(s)
		first := render(r, 0)
		for frame := 7; frame < 600; frame += 7 {
			if bytes.Equal(first.Pix, render(r, frame).Pix) {
				t.Fatalf("%v: frame %d has not moved", size, frame)
			}
		}
	}
}

func BenchmarkRender(b *testing.B) {
	size := image.Pt(320, 240)
	shaken, closeUp := Clip(Walking, 1, size), Clip(Waving, 1, size)
	shaken.Camera.Shake = 0.01
	for name, s := range map[string]Scene{
		"show": Show([]Action{Walking, Waving, Running}, 1, size), "shaken": shaken, "close-up": closeUp, "foliage": Clip(Foliage, 1, size),
	} {
		b.Run(name, func(b *testing.B) {
			r := NewRenderer(s)
			picture := r.NewFrame()
			b.ReportAllocs()
			for frame := 0; b.Loop(); frame++ {
				r.Render(picture, frame%s.Frames())
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "frames/s")
		})
	}
}
