package stream

import (
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/vision"
)

// Analyzer turns a source's pictures into the windows of each of its zones.
type Analyzer struct {
	observer *observe.Observer
	scorers  []*detect.WindowScorer
	meter    blindnessMeter
}

// NewAnalyzer returns an analyzer of these zones, of which there is at least one.
func NewAnalyzer(b *bundle.Bundle, zones []observe.Zone) *Analyzer {
	a := &Analyzer{observer: observe.NewObserver(b.Features, zones, b.Actors), meter: blindnessMeter{zones: zones, moving: make([]bool, len(zones))}}
	for range zones {
		a.scorers = append(a.scorers, detect.NewWindowScorer(b))
	}
	return a
}

// Wants reports whether the picture at this time is to be given to Push. Ask
// once for each picture, before paying for its conversion.
func (a *Analyzer) Wants(time float64) bool {
	due := a.observer.Wants(time)
	a.meter.count(time, due)
	return due
}

// Push takes a picture. It hands on the windows that it completes, each with
// the observation that they end with.
func (a *Analyzer) Push(p *vision.Picture, time float64, emit func(*observe.Observation, *detect.Windows)) {
	a.observer.Push(p, time, func(o *observe.Observation) {
		windows := a.scorers[o.Zone].Push(o)
		a.meter.see(windows)
		emit(o, windows)
	})
	a.meter.push(p, time)
}

// Blindness says why the latest pictures could not be analysed, if so. It is not
// known before [BlindnessSeconds] of them have come.
func (a *Analyzer) Blindness() (b Blindness, known bool) { return a.meter.verdict, a.meter.judged }

// Drift is the largest of the zones' quantizer errors, over that of training.
func (a *Analyzer) Drift() float64 {
	drift := 0.0
	for _, s := range a.scorers {
		drift = max(drift, s.Drift())
	}
	return drift
}
