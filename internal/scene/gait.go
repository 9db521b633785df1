package scene

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// gait is a way of walking or running straight ahead. Its phase counts strides
// of two steps, from the strike of the first foot.
//
// In stance a foot rolls from heel to toes on a fixed spot, and the leg's angles
// follow. In swing the hip and knee follow curves of human gait, which start and
// end at the angles of stance.
type gait struct {
	hertz  float64 // strides a second
	stride float64 // in body heights
	stance float64 // share of a stride for which a foot is on the ground
	ahead  float64 // how far the ankle lands ahead of the hips
	track  float64 // from the line of travel to each foot
	start  float64 // phase at time 0

	leavingKnee           float64 // the least bend of the knee as the foot leaves the ground
	height, bounce, crest float64 // of the hips: mean, amplitude, and phase of the highest point
	sway, turn            float64 // of the hips: sideways, and about the spine
	lean, twist, nod      float64
	armBias, armSwing     float64
	elbow, elbowSwing     float64
	armOut, forearmOut    float64
	armShare              [2]float64 // each arm's share of the full swing; it is small with a hand in a pocket or holding a bag

	roll                    func(float64) float64 // the foot's pitch through stance
	thigh, knee, swingPitch func(float64) float64 // through swing
}

// newWalk returns a walk at a speed in body heights a second.
func newWalk(speed float64, rng sampler) *gait {
	// People speed up by lengthening and quickening their steps in equal parts. A speed of 0.8 body
	// heights a second takes 112 steps a minute.
	g := &gait{hertz: 0.93 * math.Sqrt(speed/0.8) * rng.between(0.94, 1.08), stance: 0.61, start: rng.Float64()}
	g.stride = speed / g.hertz
	g.ahead, g.track = 0.205*g.stride, rng.between(0.025, 0.042)
	g.roll = curve(knot{0, -18}, knot{0.15, 0}, knot{0.5, 0}, knot{0.82, 17}, knot{1, 58})
	g.leavingKnee = rng.between(32, 40)

	// The hips vault over a straight leg, and sink so that the next heel reaches the ground.
	g.crest = 0.28
	top := ankleHeight + legReach(12)
	g.bounce = max(0.004, (top-g.landingHeight(6))/(1-cycle(2*g.crest)))
	g.height = min(top-g.bounce, g.landingHeight(6)-g.bounce*cycle(2*g.crest))
	g.sway, g.turn, g.twist = rng.between(0.007, 0.015), rng.between(3, 6), rng.between(2, 6)
	g.lean, g.nod = rng.between(0, 7), rng.mostlyLow(-3, 20)

	g.armBias, g.armSwing = rng.between(-7, 0), rng.between(9, 24)*speed/0.8
	g.elbow, g.elbowSwing = rng.between(18, 34), rng.between(5, 15)
	g.armOut, g.forearmOut = rng.between(6, 11), rng.between(0, 7)
	for i := range g.armShare {
		g.armShare[i] = rng.between(0.8, 1.1)
		if rng.chance(0.15) {
			g.armShare[i] = 0.15
		}
	}
	reach, _ := legAngles(g.hips(0), g.stanceFoot(0).ankle)
	g.setSwing(
		[]knot{{0.3, 0.45 * reach}, {0.62, reach + 5}, {0.85, reach + 2}},
		[]knot{{0.28, rng.between(58, 67)}, {0.62, 38}, {0.92, 3}},
		[]knot{{0.15, 68}, {0.55, 12}, {0.9, -19}})
	return g
}

// newRun returns a run at a speed in body heights a second.
func newRun(speed float64, rng sampler) *gait {
	effort := unit((speed - 1.3) / 2) // from a jog to a sprint
	g := &gait{hertz: mix(1.3, 1.65, effort) * rng.between(0.95, 1.06), start: rng.Float64()}
	g.stride = speed / g.hertz
	g.stance = min(0.41, mix(0.43, 0.5, effort)/g.stride)
	g.ahead, g.track = 0.28*g.stance*g.stride, rng.between(0.015, 0.03)
	g.roll = curve(knot{0, -rng.between(2, 14)}, knot{0.15, 0}, knot{0.45, 0}, knot{0.75, 18}, knot{1, 52})
	g.leavingKnee = rng.between(15, 22)

	// The leg is a spring: the hips are lowest in mid-stance and highest in flight.
	g.crest, g.bounce = 0.45*g.stance+0.25, rng.between(0.015, 0.023)
	g.height = g.landingHeight(16) - g.bounce*cycle(2*g.crest)
	g.sway, g.turn, g.twist = rng.between(0.002, 0.007), rng.between(3, 7), rng.between(8, 16)
	g.lean = rng.between(4, 12) + effort*rng.mostlyLow(0, 22)
	g.nod = rng.between(-0.8, 0) * g.lean

	g.armBias, g.armSwing = rng.between(-20, -8), mix(20, 45, effort)*rng.between(0.8, 1.2)
	g.elbow, g.elbowSwing = rng.between(72, 105), rng.between(6, 18)
	g.armOut, g.forearmOut = rng.between(10, 20), rng.between(-30, -5)
	g.armShare = [2]float64{rng.between(0.85, 1.1), rng.between(0.85, 1.1)}
	lift := unit(effort + rng.spread(0.2))
	g.setSwing(
		[]knot{{0.1, -mix(17, 24, effort)}, {0.42, 8}, {0.76, mix(33, 56, lift)}},
		[]knot{{0.44, mix(78, 122, lift)}, {0.72, mix(55, 82, lift)}, {0.94, 15}},
		[]knot{{0.33, mix(88, 125, lift)}, {0.7, 28}, {0.92, -8}})
	return g
}

// landingHeight is the height of the hips at which a leg lands with its knee bent by an angle.
func (g *gait) landingHeight(knee float64) float64 {
	ankle := plantedFoot(0, g.ahead, g.roll(0)).ankle
	return ankle.Y + math.Sqrt(max(0, math.Pow(legReach(knee), 2)-ankle.Z*ankle.Z))
}

// setSwing builds the swing curves from their inner knots, so that they start and end at the angles
// of stance.
func (g *gait) setSwing(thigh, knee, pitch []knot) {
	leaving, landing := g.stanceFoot(g.stance), g.stanceFoot(0)
	thighFrom, kneeFrom := legAngles(g.hips(g.stance), leaving.ankle)
	thighTo, kneeTo := legAngles(g.hips(0), landing.ankle)
	join := func(from float64, inner []knot, to float64) func(float64) float64 {
		return curve(append(append([]knot{{0, from}}, inner...), knot{1, to})...)
	}
	g.thigh, g.knee = join(thighFrom, thigh, thighTo), join(kneeFrom, knee, kneeTo)
	g.swingPitch = join(leaving.pitch, pitch, landing.pitch)
}

// hips returns the hips seen from the side, relative to the ground below them.
func (g *gait) hips(phase float64) r3.Vec {
	return vec(0, g.height+g.bounce*cycle(2*(phase-g.crest)), 0)
}

func (g *gait) stanceFoot(phase float64) foot {
	z := g.ahead - phase*g.stride
	f := plantedFoot(0, z, g.roll(phase/g.stance))
	// A trailing leg that would be too short lifts its heel further.
	reach := legReach(mix(8, g.leavingKnee, math.Pow(unit((phase/g.stance-0.7)/0.3), 2)))
	for z < 0 && f.pitch < 78 && r3.Norm(r3.Sub(f.ankle, g.hips(phase))) > reach {
		f = plantedFoot(0, z, f.pitch+0.5)
	}
	return f
}

func (g *gait) swingFoot(phase float64) foot {
	progress := (phase - g.stance) / (1 - g.stance)
	thigh := g.thigh(progress)
	shank := thigh - g.knee(progress)
	f := foot{step(g.hips(phase), legBone, vec(0, -cos(thigh)-cos(shank), sin(thigh)+sin(shank))), g.swingPitch(progress)}
	const clearance = 0.008 // of the sole in mid-swing
	heel, toes := f.sole()
	f.ankle.Y += max(0, clearance*sin(180*progress)-min(heel.Y, toes.Y))
	return f
}

func (g *gait) pose(t float64) pose {
	phase := g.start + t*g.hertz
	travelled := t * g.hertz * g.stride
	p := pose{hips: g.hips(phase), lean: g.lean + 1.2*cycle(2*phase-0.2), upperBody: upperBody{nod: g.nod}}
	overFirstFoot := cycle(phase - g.stance/2)
	p.hips.X, p.hips.Z, p.tilt = sides[0]*g.sway*overFirstFoot, travelled, sides[0]*overFirstFoot
	// The first thigh is furthest ahead a little before its foot lands.
	thighAhead := func(phase float64) float64 { return cycle(phase + (0.65-g.stance)/2.5) }
	p.turn, p.twist = g.turn*thighAhead(phase), -g.twist*thighAhead(phase)
	for i, side := range sides {
		own := phase + float64(i)/2
		own -= math.Floor(own)
		if own < g.stance {
			p.feet[i] = g.stanceFoot(own)
		} else {
			p.feet[i] = g.swingFoot(own)
		}
		p.feet[i].ankle.X = side * g.track
		p.feet[i].ankle.Z += travelled

		// An arm swings against its own leg, and the forearm trails it.
		upper := g.armBias + g.lean/2 - g.armShare[i]*g.armSwing*thighAhead(own)
		elbow := g.elbow - g.armShare[i]*g.elbowSwing*thighAhead(own-0.06)
		p.arms[i] = newArm(bearing{g.armOut, upper}, bearing{g.forearmOut, upper + elbow})
	}
	return p
}
