package scene

import (
	"image"
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
)

var testSize = image.Pt(160, 120)

// stride is what a gait laboratory would measure from a few seconds of poses.
type stride struct {
	speed, stepsAMinute      float64
	flight, doubleSupport    float64 // shares of the time
	peakKnee, thighRange     float64
	bounce, slip, ankleSpeed float64 // metres, metres a second, and the peak over the body's speed
	elbow                    float64
}

func measureStride(p Performance) stride {
	const seconds, dt, touching = 6.0, 0.002, 1e-6
	height := newBody(p.Figure).height
	move := newMotion(p, height)
	var m stride
	var landings []float64
	lowHips, highHips, backThigh, frontThigh := math.Inf(1), 0.0, 0.0, 0.0
	for t := dt; t < seconds; t += dt {
		before, now := move(t-dt), move(t)
		var down int
		for i := range now.feet {
			heel, toes := now.feet[i].sole()
			oldHeel, oldToes := before.feet[i].sole()
			if min(heel.Y, toes.Y) < touching {
				down++
				if min(oldHeel.Y, oldToes.Y) >= touching && now.feet[i].ankle.Z > now.hips.Z {
					landings = append(landings, t)
				}
			}
			for _, point := range [][2]r3.Vec{{oldHeel, heel}, {oldToes, toes}} {
				if max(point[0].Y, point[1].Y) < touching {
					m.slip = max(m.slip, height*r3.Norm(r3.Sub(point[1], point[0]))/dt)
				}
			}
			m.ankleSpeed = max(m.ankleSpeed, height*r3.Norm(r3.Sub(now.feet[i].ankle, before.feet[i].ankle))/dt/p.Speed)
		}
		switch down {
		case 0:
			m.flight += dt / seconds
		case 2:
			m.doubleSupport += dt / seconds
		}
		thigh, knee := legAngles(now.hips, now.feet[0].ankle)
		m.peakKnee, backThigh, frontThigh = max(m.peakKnee, knee), min(backThigh, thigh), max(frontThigh, thigh)
		lowHips, highHips = min(lowHips, now.hips.Y), max(highHips, now.hips.Y)
		m.elbow += (now.arms[0].fore.forward - now.arms[0].upper.forward) * dt / seconds
	}
	m.speed = height * (move(seconds).hips.Z - move(0).hips.Z) / seconds
	m.stepsAMinute = 60 * float64(len(landings)-1) / (landings[len(landings)-1] - landings[0])
	m.bounce, m.thighRange = height*(highHips-lowHips), frontThigh-backThigh
	return m
}

func TestGaitsAreHuman(t *testing.T) {
	human := map[Action][2]stride{
		Walking: {
			{speed: 0.75, stepsAMinute: 80, doubleSupport: 0.15, peakKnee: 52, thighRange: 30, bounce: 0.012, elbow: 10},
			{speed: 2, stepsAMinute: 136, doubleSupport: 0.3, peakKnee: 72, thighRange: 65, bounce: 0.075, slip: 0.02, ankleSpeed: 5, elbow: 40},
		},
		Running: {
			{speed: 2, stepsAMinute: 145, flight: 0.12, peakKnee: 75, thighRange: 45, bounce: 0.04, elbow: 65},
			{speed: 6, stepsAMinute: 210, flight: 0.55, peakKnee: 130, thighRange: 95, bounce: 0.1, slip: 0.02, ankleSpeed: 3.5, elbow: 115},
		},
	}
	for action, limits := range human {
		for seed := range uint64(40) {
			p := Clip(action, seed, testSize).Performances[0]
			m, low, high := measureStride(p), limits[0], limits[1]
			within := func(name string, got, low, high float64) {
				if !(low <= got && got <= high) {
					t.Errorf("%s, seed %d: %s is %.3f, want %g to %g", action, seed, name, got, low, high)
				}
			}
			within("speed", m.speed, max(low.speed, p.Speed*0.999), min(high.speed, p.Speed*1.001))
			within("cadence", m.stepsAMinute, low.stepsAMinute, high.stepsAMinute)
			within("flight", m.flight, low.flight, high.flight)
			within("double support", m.doubleSupport, low.doubleSupport, high.doubleSupport)
			within("peak of the knee", m.peakKnee, low.peakKnee, high.peakKnee)
			within("range of the thigh", m.thighRange, low.thighRange, high.thighRange)
			within("bounce", m.bounce, low.bounce, high.bounce)
			within("slip of a planted foot", m.slip, low.slip, high.slip)
			within("peak speed of an ankle", m.ankleSpeed, low.ankleSpeed, high.ankleSpeed)
			within("bend of the elbow", m.elbow, low.elbow, high.elbow)
		}
	}
}

func TestPeopleMoveSmoothlyWithWholeBonesAboveTheGround(t *testing.T) {
	const dt, fastest = 0.01, 16.0 // a sprinter's foot, in metres a second
	for _, action := range Actions() {
		for seed := range uint64(12) {
			p := Clip(action, seed, testSize).Performances[0]
			person := newPerformer(p)
			if person.bones == nil {
				break
			}
			var before, now []limb
			var speed, lowest, reach float64
			for at := p.Start; at < p.End+2*dt; at += dt {
				before, now = now, person.limbs(before[:0], at)
				for i := range before {
					speed, lowest = max(speed, r3.Norm(r3.Sub(now[i].to, before[i].to))/dt), min(lowest, now[i].to.Y)
				}
				for _, l := range person.bones(person.elapsed(at)).legs {
					reach = max(reach, r3.Norm(r3.Sub(l.foot.origin, l.hip))/legLength)
				}
			}
			if !(speed > 0.05 && speed < fastest && lowest > -0.05 && reach < 1.03) {
				t.Errorf("%s, seed %d: fastest joint %.2f m/s, lowest %.2f m, longest leg %.2f of its length", action, seed, speed, lowest, reach)
			}
		}
	}
}

func TestAJumperLeavesTheGroundAndEndsStanding(t *testing.T) {
	for seed := range uint64(10) {
		move, highest := newMotion(Performance{Action: Jumping, End: 2, Style: seed}, typicalHeight), 0.0
		for at := 0.0; at < 2; at += 0.02 {
			highest = max(highest, move(at).hips.Y/hipHeight)
		}
		if first, last := move(0).hips.Y/hipHeight, move(2).hips.Y/hipHeight; math.Abs(first-1) > 0.05 || math.Abs(last-1) > 0.05 || highest <= 1.1 {
			t.Errorf("seed %d: the hips go from %.2f by %.2f to %.2f of their standing height", seed, first, highest, last)
		}
	}
}
