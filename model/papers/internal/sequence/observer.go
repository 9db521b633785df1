// Package sequence is what the methods of the two papers share: it turns
// slices into sequences of word histograms, for a whole clip or for the last
// seconds of a stream, and picks the clips to learn from.
package sequence

import (
	"cmp"

	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/hmm"
	"github.com/kinetrace/kinetrace/model/internal/bounds"
)

const (
	maxWindowSlices  = 30
	maxHorizonSlices = 150 // the longest clip
	// MaxShare bounds a value of a histogram or of an average of histograms:
	// 1, with room for rounding.
	MaxShare = 1.01
)

// Observer says how slices become observations. Each slice gives one: the
// histogram of the window that ends with it, which adds up to 1. A window in
// which nothing moved gives none.
type Observer struct {
	// Words is the length of a histogram: all vocabularies, one after the other.
	Words int `cbor:"words"`
	// WindowSlices is the length of a window. The first ones of a clip or stream are shorter.
	WindowSlices int `cbor:"window_slices"`
	// HorizonSlices is how far back the sequence of a stream reaches.
	HorizonSlices int `cbor:"horizon_slices"`
}

// Check reports an observer that does not suit slices of this shape.
func (o Observer) Check(shape model.Shape) error {
	return cmp.Or(bounds.Range("words", o.Words, max(shape.Counts(), 1), shape.Counts()), o.checkLengths())
}

func (o Observer) checkLengths() error {
	return cmp.Or(
		bounds.Range("window_slices", o.WindowSlices, 1, maxWindowSlices),
		bounds.Range("horizon_slices", o.HorizonSlices, 1, maxHorizonSlices),
	)
}

// Clip returns the sequence of a whole clip.
func (o Observer) Clip(slices []model.Slice) hmm.Sequence {
	whole := o.newWhole(len(slices))
	for i := range slices {
		whole.Push(&slices[i])
	}
	return whole.Sequence()
}

// newWhole returns a Recent that forgets nothing of a clip of this many slices.
func (o Observer) newWhole(slices int) *Recent {
	o.HorizonSlices = max(slices, 1)
	return o.NewRecent()
}

// Recent holds the latest observations of a stream. It provides the Push and Reset
// methods of a [model.Scorer].
type Recent struct {
	counts, histograms ring
	pushed             int
	sequence           hmm.Sequence
	nothing            []float32
}

// NewRecent returns a Recent that has seen nothing.
func (o Observer) NewRecent() *Recent {
	return &Recent{
		counts:     newRing(o.WindowSlices, o.Words),
		histograms: newRing(o.HorizonSlices, o.Words),
		nothing:    make([]float32, o.Words),
	}
}

// Push adds the newest slice.
func (r *Recent) Push(s *model.Slice) {
	newest, histogram := r.counts.at(r.pushed), r.histograms.at(r.pushed)
	r.pushed++
	if newest.moving = s.Trajectories > 0; newest.moving {
		copy(newest.values, s.Counts)
	}
	clear(histogram.values)
	for t := max(r.pushed-len(r.counts), 0); t < r.pushed; t++ {
		if counts := r.counts.at(t); counts.moving {
			kernel.Axpy(histogram.values, 1, counts.values)
		}
	}
	var total float32
	for _, count := range histogram.values {
		total += count
	}
	if histogram.moving = total > 0; histogram.moving {
		kernel.Scale(histogram.values, 1/total, histogram.values)
	}
}

// Reset forgets the past.
func (r *Recent) Reset() { r.pushed = 0 }

// Sequence returns the observations within the horizon. They are valid until the next
// Push. If there are none, it returns one histogram of zeros.
func (r *Recent) Sequence() hmm.Sequence {
	r.sequence = r.sequence[:0]
	for t := max(r.pushed-len(r.histograms), 0); t < r.pushed; t++ {
		if histogram := r.histograms.at(t); histogram.moving {
			r.sequence = append(r.sequence, histogram.values)
		}
	}
	if len(r.sequence) == 0 {
		r.sequence = append(r.sequence, r.nothing)
	}
	return r.sequence
}

// ring has a row for each of the latest slices.
type ring []row

type row struct {
	values []float32
	moving bool // otherwise the values mean nothing
}

func newRing(rows, words int) ring {
	r, values := make(ring, rows), make([]float32, rows*words)
	for i := range r {
		r[i].values = values[i*words : (i+1)*words]
	}
	return r
}

func (r ring) at(slice int) *row { return &r[slice%len(r)] }
