package scene

import "math"

// envelope is 0 outside a performance and 1 within it, with ramps just inside its ends.
func envelope(t, seconds, ramp float64) float64 { return ease(t/ramp) * ease((seconds-t)/ramp) }

// newSway returns a standing figure that shifts its weight and turns its head.
func newSway(seconds, amount float64, rng sampler) motion {
	shift, bow, twist, look := rng.drift(0.3), rng.drift(0.3), rng.drift(0.25), rng.drift(0.35)
	return func(t float64) pose {
		p, share := restPose(), amount*envelope(t, seconds, 0.6)
		p.hips.X, p.tilt = 0.018*share*shift.at(t), -3*share*shift.at(t)
		p.lean, p.twist = 3*share*bow.at(t), 12*share*twist.at(t)
		p.look, p.nod = 35*share*look.at(t), 10*share*bow.at(t+1)
		return p
	}
}

// newFidget sways, and now and then brings a hand to the face, chest or hip.
func newFidget(seconds float64, rng sampler) motion {
	sway := newSway(seconds, rng.between(0.6, 1.3), rng)
	targets := []arm{
		newArm(bearing{12, 45}, bearing{-160, 15}), // the face
		newArm(bearing{10, 15}, bearing{-100, 40}), // a watch or a telephone
		newArm(bearing{38, -20}, bearing{-35, 25}), // the hip
	}
	target, which := targets[rng.IntN(len(targets))], rng.IntN(2)
	period := seconds / math.Ceil(seconds/rng.between(3, 6))
	busy := period * rng.between(0.6, 0.95)
	return func(t float64) pose {
		p := sway(t)
		p.arms[which] = hangingArm.towards(target, envelope(math.Mod(t, period), busy, 0.9))
		return p
	}
}

// wave swings an arm from side to side about a middle position.
type wave struct {
	hertz              float64
	middle             arm
	upper, fore, wrist float64 // amplitudes
}

// forearmWave waves the forearm and hand, beside the head or above it.
func forearmWave(rng sampler) wave {
	raised := rng.Float64()
	return wave{
		hertz:  mix(2.5, 1.7, raised) * rng.between(0.75, 1.15),
		middle: newArm(bearing{mix(35, 135, raised), mix(35, 12, raised)}, bearing{rng.between(160, 180), rng.between(5, 25)}),
		upper:  mix(3, 14, raised), fore: rng.between(15, 34), wrist: rng.between(5, 20),
	}
}

// handWave waves a hand beside the face or in front of the shoulder, with the elbow low.
func handWave(rng sampler) wave {
	fromWrist := rng.Float64()
	return wave{
		hertz:  rng.between(1.1, 2.4) + 0.7*fromWrist,
		middle: newArm(bearing{rng.between(5, 45), rng.between(30, 75)}, bearing{rng.between(160, 190), rng.between(5, 35)}),
		upper:  rng.between(0, 6), fore: mix(28, 5, fromWrist) * rng.between(0.7, 1.2), wrist: mix(8, 32, fromWrist),
	}
}

// wideWave sweeps the whole arm from overhead down to shoulder height or below.
func wideWave(rng sampler) wave {
	top, bottom := rng.between(145, 170), rng.between(35, 120)
	middle, amplitude, bend := (top+bottom)/2, (top-bottom)/2, rng.between(8, 30)
	return wave{
		hertz:  mix(1.5, 0.65, unit(amplitude/60)) * rng.between(0.8, 1.25),
		middle: newArm(bearing{middle, rng.between(5, 20)}, bearing{middle + bend + 5, rng.between(5, 20)}),
		upper:  amplitude, fore: amplitude + bend, wrist: rng.between(3, 12),
	}
}

func (w wave) arm(phase float64) arm {
	a := w.middle
	a.upper.out += w.upper * cycle(phase)
	a.fore.out += w.fore * cycle(phase-0.04)
	a.hand.out = a.fore.out + w.wrist*cycle(phase-0.15)
	return a
}

func newWaving(seconds float64, near bool, rng sampler) motion {
	sway, unevenness := newSway(seconds, rng.between(0.1, 0.5), rng), rng.drift(0.4)
	w, both := forearmWave(rng), rng.chance(0.15)
	if near {
		w = handWave(rng)
	} else if rng.chance(0.5) {
		w, both = wideWave(rng), rng.chance(0.75)
	}
	leading, lag := rng.IntN(2), rng.spread(0.04)
	if rng.chance(0.12) {
		lag = 0.5 // both arms go left, then both right
	}
	return func(t float64) pose {
		p, raised := sway(t), envelope(t, seconds, 0.45)
		phase := w.hertz*t + 0.12*unevenness.at(t)
		p.arms[leading] = hangingArm.towards(w.arm(phase), raised)
		if both {
			p.arms[1-leading] = hangingArm.towards(w.arm(phase+lag), raised)
		} else {
			p.tilt -= sides[leading] * raised * (2 + 0.7*cycle(phase))
		}
		return p
	}
}

// newJumping jumps on the spot as often as fits, for a body of a height in metres.
func newJumping(seconds, height float64, rng sampler) motion {
	const (
		gravity   = 9.81 // m/s²
		readiness = 0.3  // seconds for the first crouch, and for straightening up at the end
		tiptoe    = 35.0 // the feet's pitch as they leave the ground
	)
	flight, contact := rng.between(0.28, 0.48), rng.between(0.28, 0.6)
	jumps := max(1, math.Round((seconds-2*readiness)/(flight+contact)))
	period := seconds / (jumps + 2*readiness/(flight+contact))
	ready := (seconds - jumps*period) / 2
	flight = min(flight, 0.65*period)
	contact = period - flight
	leaves := plantedFoot(0, 0, tiptoe).ankle.Y - ankleHeight
	launch := gravity * flight / 2 / height
	dip := min(0.17, launch*contact/math.Pi) // the depth at which a spring reaches the take-off speed
	armsUp, armsOut := rng.mostlyLow(15, 160), rng.mostlyLow(8, 40)
	return func(t float64) pose {
		p := restPose()
		// From the bottom of one crouch to the next.
		within := math.Mod(min(max(t-ready, 0), jumps*period), period)
		lift := leaves - dip*cos(180*min(within, period-within)/contact)
		if aloft := within - contact/2; aloft > 0 && aloft < flight {
			lift = leaves + launch*aloft*(1-aloft/flight)
		}
		share := envelope(t, seconds, ready)
		lift *= share
		crouch := max(0, -lift)
		p.hips.Y, p.hips.Z, p.lean = hipHeight+lift, -0.5*crouch, 220*crouch
		swing := mix(-25, armsUp, (1-cycle(within/period))/2)
		for i := range sides {
			p.feet[i] = plantedFoot(p.feet[i].ankle.X, 0, tiptoe*unit(lift/leaves))
			p.feet[i].ankle.Y += max(0, lift-leaves)
			p.arms[i] = hangingArm.towards(newArm(bearing{armsOut, swing}, bearing{armsOut / 2, swing + 30}), share)
		}
		return p
	}
}
