package stream

import (
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/vision"
)

// Analyzer turns a source's pictures into scored windows for each of its zones.
type Analyzer struct {
	observer *observe.Observer
	scorers  []*detect.WindowScorer
	meter    blindnessMeter
}

// NewAnalyzer returns an analyzer for these zones. There must be at least one. The
// finder may be nil only if the bundle uses no posture.
func NewAnalyzer(b *bundle.Bundle, zones []observe.Zone, finder vision.PoseFinder) *Analyzer {
	a := &Analyzer{observer: NewObserver(b, zones, finder), meter: newBlindnessMeter(zones, b.Features.Tuning.Light)}
	for range zones {
		a.scorers = append(a.scorers, detect.NewWindowScorer(b))
	}
	return a
}

// NewObserver returns the observer with which a bundle runs live.
func NewObserver(b *bundle.Bundle, zones []observe.Zone, finder vision.PoseFinder) *observe.Observer {
	o := observe.NewObserver(b.Features, zones, b.Actors, finder)
	if b.Posture.OnlyDrops() && b.Actors {
		o.OnlyDrops()
	}
	return o
}

// Wants reports whether the picture at this time should be given to Push. Call it once
// for each picture, before converting the picture, so that unwanted ones cost nothing.
func (a *Analyzer) Wants(time float64) bool {
	due := a.observer.Wants(time)
	a.meter.count(time, due)
	return due
}

// Push analyses a picture. Whenever the picture completes a slice of a zone, Push calls
// emit with that slice's observation and the windows that end with it.
func (a *Analyzer) Push(p *vision.Picture, time float64, emit func(*observe.Observation, *detect.Windows)) {
	a.observer.Push(p, time, func(o *observe.Observation) {
		windows := a.scorers[o.Zone].Push(o)
		a.meter.see(windows)
		emit(o, windows)
	})
	a.meter.push(p, time)
}

// Err reports that the pose network has failed.
func (a *Analyzer) Err() error { return a.observer.Err() }

// Blindness says why the latest pictures could not be analysed, or is zero if they
// could. Known is false until [BlindnessSeconds] of video have arrived.
func (a *Analyzer) Blindness() (b Blindness, known bool) { return a.meter.verdict, a.meter.known }

// Drift is the largest [model.Quantizer.Drift] among the zones.
func (a *Analyzer) Drift() float64 {
	drift := 0.0
	for _, s := range a.scorers {
		drift = max(drift, s.Drift())
	}
	return drift
}
