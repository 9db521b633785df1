package bundle

import (
	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/model/pullback"
)

// Version is the newest format that this release reads and writes.
//
// Format 1 does not store the tuned thresholds: it stands for one frozen set of them.
// Format 2 is format 1 with the thresholds added. A bundle is written in the oldest
// format that can express it. So a release that knows only format 1 runs every
// bundle that it would run correctly, and refuses the others as too new.
const Version = 2

// thresholds are the parts of a bundle that format 1 does not store.
type thresholds struct {
	features  feature.Tuning
	detection Detection
	pullback  pullback.Tuning // unused by the other methods
}

// format1Thresholds returns those that the bundle would get from a file of format 1.
func (b *Bundle) format1Thresholds() thresholds {
	return thresholds{feature.Format1Tuning(b.Features.Pixels), format1Detection(), pullback.Format1Tuning()}
}

// with returns a shallow copy of the bundle that has other thresholds.
func (b *Bundle) with(t thresholds) *Bundle {
	c := *b
	c.Features.Tuning, c.Detection = t.features, t.detection
	if b.Method.Pullback != nil {
		c.Method.Pullback = new(*b.Method.Pullback)
		c.Method.Pullback.Embedding.Tuning = t.pullback
	}
	return &c
}

// oldestFormat returns the oldest format that can express the bundle, and the
// bundle as that format stores it.
func (b *Bundle) oldestFormat() (version uint32, stored *Bundle) {
	frozen := b.format1Thresholds()
	if b.Posture == nil && b.Features.Tuning == frozen.features && b.Detection == frozen.detection &&
		(b.Method.Pullback == nil || b.Method.Pullback.FitsFormat1()) {
		return 1, b.with(thresholds{}) // the encoder omits them when they are zero
	}
	return 2, b
}
