package scene

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/kinetrace/kinetrace/feature"
)

// attitude names how a performer holds its trunk at a time.
func attitude(p performer, t float64) string {
	trunk := p.bones(p.elapsed(t)).trunk
	switch height := trunk.origin.Y / hipHeight; {
	case math.Abs(trunk.up.Y) < 0.35 && height < 0.88:
		return "flat"
	case height > 0.88:
		return "standing"
	case height < 0.72:
		return "low"
	}
	return "between"
}

func TestPhasesBeginAndEndAsTheirLabelsSay(t *testing.T) {
	standing, low, flat := []string{"standing"}, []string{"low"}, []string{"flat"}
	want := map[Action][2][]string{
		SittingDown: {standing, low}, StandingUp: {low, standing}, Sitting: {low, low}, Lying: {{"flat", "low"}, flat},
		LyingDown: {{"standing", "low"}, flat}, GettingUp: {flat, {"standing", "low"}},
		Falling: {{"standing", "low", "flat"}, {"flat", "low"}},
	}
	for action := range scripts {
		for seed := range uint64(60) {
			p := newPerformer(Clip(action, seed, testSize).Performances[0])
			for _, part := range p.phases() {
				ends, special := want[part.action]
				if !special {
					ends = [2][]string{standing, standing}
				}
				if first, last := attitude(p, part.start), attitude(p, part.end); !slices.Contains(ends[0], first) || !slices.Contains(ends[1], last) {
					t.Errorf("%s, seed %d: %s goes from %s to %s", action, seed, part.action, first, last)
				}
			}
		}
	}
}

func TestAFallIsFasterThanLyingDownAndEndsLower(t *testing.T) {
	for seed := range uint64(200) {
		p := newPerformer(Clip(Falling, seed, testSize).Performances[0])
		start, end := p.Span()
		drop := p.joints(start)[feature.LeftHip].Y - p.joints(end)[feature.LeftHip].Y
		if seconds := end - start; seconds < 0.5 || seconds > 1.5 || drop < 0.1 {
			t.Errorf("seed %d: the hips fall by %.2f m in %.2f s", seed, drop, seconds)
		}
		if start, end = Clip(LyingDown, seed, testSize).Performances[0].Span(); end-start < 1.6 {
			t.Errorf("seed %d: lying down takes %.2f s", seed, end-start)
		}
	}
}

func TestThoseWhoRestAreOnTheirFurnitureAndThoseWhoFellAreOffIt(t *testing.T) {
	for _, action := range []Action{SittingDown, StandingUp, Sitting, LyingDown, GettingUp, Lying, Falling} {
		for seed := range uint64(60) {
			p := newPerformer(Clip(action, seed, testSize).Performances[0])
			blocks, fell := p.blocks(), false
			for _, part := range p.phases() {
				fell = fell || part.action == Falling
				if len(blocks) == 0 || (part.action != Sitting && part.action != Lying) {
					continue
				}
				seat, joints := blocks[0], p.joints(part.end)
				hips := seat.local(r3.Sub(between(joints[feature.LeftHip], joints[feature.RightHip], 0.5), seat.origin))
				over := seat.low.X < hips.X && hips.X < seat.high.X && seat.low.Z < hips.Z && hips.Z < seat.high.Z
				if over == fell || (over && (hips.Y < seat.high.Y || hips.Y > seat.high.Y+0.3)) {
					t.Errorf("%s, seed %d: after %s the hips are at %.2f, and the seat is from %.2f to %.2f", action, seed, part.action, hips, seat.low, seat.high)
				}
			}
		}
	}
}

func TestFurnitureHidesWhatIsBehindIt(t *testing.T) {
	s := quiet(Clip(Standing, 1, testSize))
	s.Camera = Camera{Aim: 1, Distance: 6, View: 30}
	s.Performances[0].X = 0
	for z, hidden := range map[float64]bool{-1: true, 1: false} {
		r := NewRenderer(s)
		r.backdrop = newBackdrop(s, []block{{upright, vec(-1, 0, z), vec(1, 2.2, z+0.1), fabric{tone: 0.5, grain: 1}}})
		with := render(r, 0)
		r.performers = nil
		if got := changed(with, render(r, 0)).Empty(); got != hidden {
			t.Errorf("with a screen at a Z of %g, hidden is %t", z, got)
		}
	}
}
