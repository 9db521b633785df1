package scene

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// limb is the only kind of solid that is drawn: a cone with rounded ends.
type limb struct {
	from, to             r3.Vec
	fromRadius, toRadius float64
	side                 r3.Vec  // roughly across the limb; the texture turns with it
	wide                 float64 // how much more than its radius it extends along side, as a share
	boxy                 bool    // with square ends
	fabric               fabric
}

// fabric is the appearance of a surface.
type fabric struct {
	tone     float64
	contrast float64 // of its texture, relative to the tone
	grain    float64 // metres a texel
	stripes  float64 // contrast of bands around a limb
	offset   float64 // into the texture, so that no two look alike
	tint     tint
}

func newCloth(rng sampler) fabric {
	f := fabric{tone: rng.mostlyLow(0.1, 0.9), grain: rng.between(0.008, 0.02), offset: rng.between(0, textureSide)}
	f.contrast = rng.between(0.025, 0.07) / (f.tone + 0.1)
	f.tint = dye(f.tone, 0.6)
	return f
}

// body is a person's build and clothes.
type body struct {
	height    float64 // in metres
	girth     float64 // relative to an average build
	shoulders float64 // from the spine to a shoulder joint, in body heights
	hem       float64 // share of the thighs that a coat or skirt covers
	bulk      float64 // of the top, relative to a shirt
	longHair  bool
	backpack  bool

	skin, hair, top, trousers, shoes fabric
	sleeves, socks                   fabric // of the forearms and shanks: cloth or skin
}

func newBody(figure uint64) body {
	rng := newSampler(figure, forBody, 0)
	b := body{
		height: rng.between(1.55, 1.92), girth: rng.mostlyLow(0.9, 1.28), shoulders: rng.between(0.088, 0.104), bulk: 1,
		longHair: rng.chance(0.3), backpack: rng.chance(0.12),
		skin: fabric{tone: rng.between(0.25, 0.8), contrast: 0.05, grain: 0.006, tint: skinTint},
		hair: fabric{tone: rng.mostlyLow(0.06, 0.5), contrast: 0.25, grain: 0.004, tint: hairTint},
		top:  newCloth(rng), trousers: newCloth(rng), shoes: newCloth(rng),
	}
	if rng.chance(0.15) {
		b.top.stripes = rng.between(0.1, 0.35)
	}
	b.sleeves, b.socks = b.top, b.trousers
	switch outfit := rng.Float64(); {
	case outfit < 0.2: // a long coat
		b.bulk, b.hem = rng.between(1.08, 1.2), rng.between(0.5, 1)
	case outfit < 0.4: // a jacket
		b.bulk = rng.between(1.08, 1.22)
	case outfit < 0.48: // a dress
		b.hem, b.sleeves, b.socks = rng.between(0.7, 1), b.skin, b.skin
	case outfit < 0.6: // shorts
		b.sleeves, b.socks = b.skin, b.skin
	case outfit < 0.75: // short sleeves
		b.sleeves = b.skin
	}
	if b.hem > 0 { // a leg that pokes through the hem must have the same fabric
		b.trousers = b.top
	}
	return b
}

// standsOutFrom reports whether a figure's clothes differ clearly from a surface's tone.
func standsOutFrom(figure uint64, f fabric) bool {
	const least = 0.12
	b := newBody(figure)
	return math.Abs(b.top.tone-f.tone) > least && math.Abs(b.trousers.tone-f.tone) > least
}

// limbs appends the body around its bones, in their coordinates.
func (b *body) limbs(dst []limb, bones skeleton) []limb {
	first := len(dst)
	trunk, pelvis, chest := bones.trunk, bones.pelvis, bones.chest
	thick := b.girth * b.bulk
	waist := trunk.at(0, waistHeight, 0.002)
	dst = append(dst,
		limb{from: trunk.at(0, 0.015, -0.006), to: waist, fromRadius: 0.06 * b.girth, toRadius: 0.052 * b.girth, side: pelvis.side, wide: 0.5, fabric: b.trousers},
		limb{from: waist, to: chest.at(0, -0.05, 0.002), fromRadius: 0.058 * thick, toRadius: 0.064 * thick, side: chest.side, wide: 0.45, fabric: b.top},
		limb{from: chest.at(-b.shoulders, -0.01, 0), to: chest.at(0, 0.002, -0.006), fromRadius: 0.029 * thick, toRadius: 0.036 * thick, side: chest.up, fabric: b.top},
		limb{from: chest.at(b.shoulders, -0.01, 0), to: chest.at(0, 0.002, -0.006), fromRadius: 0.029 * thick, toRadius: 0.036 * thick, side: chest.up, fabric: b.top},
		limb{from: chest.at(0, 0.02, 0), to: chest.at(0, 0.075, 0.008), fromRadius: 0.029, toRadius: 0.027, side: chest.side, fabric: b.skin},
	)
	if b.backpack {
		dst = append(dst, limb{from: chest.at(0, -0.15, -0.09), to: chest.at(0, -0.06, -0.085), fromRadius: 0.05, toRadius: 0.045, side: chest.side, wide: 0.5, fabric: b.shoes})
	}
	dst = b.head(dst, bones.head)
	for i, side := range sides {
		dst = b.arm(dst, side, bones.arms[i])
		dst = b.leg(dst, pelvis, side, bones.legs[i])
	}
	for i := first; i < len(dst); i++ { // keep the limbs above the ground
		l := &dst[i]
		l.from.Y, l.to.Y = max(l.from.Y, l.fromRadius/2), max(l.to.Y, l.toRadius/2)
	}
	return dst
}

func (b *body) head(dst []limb, head axes) []limb {
	part := func(from, to r3.Vec, fromRadius, toRadius float64, f fabric) {
		dst = append(dst, limb{from: from, to: to, fromRadius: fromRadius, toRadius: toRadius, side: head.ahead, fabric: f})
	}
	part(head.at(0, 0.016, 0.016), head.at(0, 0.055, 0.006), 0.034, 0.046, b.skin)
	nape := 0.035
	if b.longHair {
		nape = -0.02
	}
	part(head.at(0, nape, -0.022), head.at(0, 0.064, -0.003), 0.036, 0.048, b.hair)
	part(head.at(0, 0.044, 0.049), head.at(0, 0.029, 0.054), 0.004, 0.007, b.skin)
	lips := b.skin
	lips.tone *= 0.6
	part(head.at(-0.01, 0.01, 0.049), head.at(0.01, 0.01, 0.049), 0.003, 0.003, lips)
	for _, side := range sides {
		part(head.at(side*0.013, 0.049, 0.049), head.at(side*0.023, 0.049, 0.045), 0.004, 0.0035, b.hair)
	}
	return dst
}

func (b *body) arm(dst []limb, side float64, a armBones) []limb {
	upper, fore, hand := a.upper, a.fore, a.hand
	thick := b.girth * b.bulk
	dst = append(dst,
		limb{from: upper.origin, to: fore.origin, fromRadius: 0.03 * thick, toRadius: 0.024 * thick, side: upper.side, fabric: b.top},
		limb{from: fore.origin, to: hand.origin, fromRadius: 0.023 * thick, toRadius: 0.016 * thick, side: fore.side, fabric: b.sleeves},
		limb{from: hand.at(0, -0.018, 0), to: hand.at(0, -0.048, 0), fromRadius: 0.012, toRadius: 0.012, side: hand.side, wide: 0.95, fabric: b.skin},
		limb{from: hand.at(-side*0.014, -0.02, 0), to: hand.at(-side*0.038, -0.052, 0.005), fromRadius: 0.008, toRadius: 0.0055, side: hand.side, fabric: b.skin},
	)
	for _, finger := range [...]struct{ x, length float64 }{{-0.016, 0.092}, {-0.005, 0.098}, {0.006, 0.094}, {0.016, 0.083}} {
		dst = append(dst, limb{
			from: hand.at(side*finger.x, -0.05, 0), to: hand.at(side*finger.x*1.35, -finger.length, 0.005),
			fromRadius: 0.006, toRadius: 0.005, side: hand.side, fabric: b.skin,
		})
	}
	return dst
}

func (b *body) leg(dst []limb, pelvis axes, side float64, l legBones) []limb {
	hip, knee, hinge, shoe := l.hip, l.knee, l.hinge, l.foot
	calf := between(knee, shoe.origin, 0.3)
	dst = append(dst,
		limb{from: hip, to: knee, fromRadius: 0.049 * b.girth, toRadius: 0.033 * b.girth, side: hinge, fabric: b.trousers},
		limb{from: knee, to: calf, fromRadius: 0.031 * b.girth, toRadius: 0.032 * b.girth, side: hinge, fabric: b.socks},
		limb{from: calf, to: shoe.origin, fromRadius: 0.032 * b.girth, toRadius: 0.021 * b.girth, side: hinge, fabric: b.socks},
		limb{
			from: shoe.at(0, 0.023-ankleHeight, 0.018-heelBehind), to: shoe.at(0, 0.014-ankleHeight, toeAhead-0.008),
			fromRadius: 0.023, toRadius: 0.014, side: shoe.side, wide: 0.3, fabric: b.shoes,
		},
	)
	if b.hem > 0 { // each half of a coat follows its thigh part of the way
		hem := between(pelvis.at(side*hipSpread, -legBone, 0), knee, 0.75)
		dst = append(dst, limb{
			from: pelvis.at(side*0.028, 0.06, 0), to: between(hip, hem, b.hem*0.85),
			fromRadius: 0.06 * b.girth * b.bulk, toRadius: 0.062 * b.girth, side: hinge, boxy: true, fabric: b.top,
		})
	}
	return dst
}
