package report

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kinetrace/kinetrace/internal/training/evaluate"
	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/model"
)

const (
	// mapLabels is the number of colours in the style sheet.
	mapLabels = 10
	mapDots   = 900
	// ringRadius is in the units of the map's view box, whose middle is 0, 0.
	ringRadius = 100
	// softening multiplies the temperature, so that windows of different confidence are drawn
	// apart.
	softening = 1.5
)

// windowMap is a RadViz plot. The labels are anchors on a ring, and each window is a dot at the
// mean of the anchors, weighted by its probabilities. Unlike a projection of the evidence, this
// gives one space for all folds, although their bundles differ.
type windowMap struct {
	Title   string
	Anchors []anchor
	// More counts the taught labels that have no anchor.
	More int
	Dots []dot
	// Right is the share of the dots whose most likely label is their own.
	Right float64
}

type dot struct {
	X, Y float64
	// Colour is the index of the true label's anchor.
	Colour int
}

type anchor struct {
	dot
	Label string
}

// pick identifies one window of one row, and the anchor of its true label.
type pick struct{ segment, row, window, anchor int }

// windowMaps plots the same windows before the pullback, if there is one, and after it. It returns
// nil if there is only one label.
func windowMaps(e *evaluate.Evaluation) []windowMap {
	anchors := ring(e)
	picks := sample(e.Replays, anchors)
	if len(anchors) < 2 || len(picks) == 0 {
		return nil
	}
	learned := plot(e.Replays, anchors, picks, func(r *score.Replay) float64 { return r.Bundle.Temperature })
	learned.Title, learned.More = "As learned", len(e.Taught())-len(anchors)
	if e.BaseReplays == nil {
		return []windowMap{learned}
	}
	base := plot(e.BaseReplays, anchors, picks, func(*score.Replay) float64 { return 1 })
	base.Title, base.More, learned.Title = "Before the pullback", learned.More, "After the pullback"
	return []windowMap{base, learned}
}

// ring returns anchors for the trained labels that have the most clips.
func ring(e *evaluate.Evaluation) []anchor {
	clips := map[string]int{}
	for _, l := range e.Labels {
		clips[l.Name] = l.Clips
	}
	labels := slices.SortedFunc(slices.Values(e.Taught()), func(a, b string) int {
		return cmp.Or(cmp.Compare(clips[b], clips[a]), cmp.Compare(a, b))
	})
	labels = labels[:min(len(labels), mapLabels)]
	slices.Sort(labels)
	var anchors []anchor
	for i, label := range labels {
		// The first two anchors are at the same height, on either side of the top.
		sin, cos := math.Sincos(2 * math.Pi * (float64(i) - 0.5) / float64(len(labels)))
		anchors = append(anchors, anchor{dot{ringRadius * sin, -ringRadius * cos, i}, label})
	}
	return anchors
}

// sample picks about as many windows of each anchor's label, in random order so
// that no colour covers the others.
func sample(replays []*score.Replay, anchors []anchor) []pick {
	random := rand.New(rand.NewPCG(1, 1))
	shuffle := func(p []pick) { random.Shuffle(len(p), func(i, k int) { p[i], p[k] = p[k], p[i] }) }
	var picks []pick
	for a, anchor := range anchors {
		var own []pick
		for segment, r := range replays {
			for row, clip := range r.RowScores {
				for window := 0; window < len(clip.Windows) && r.Segment.Rows[row].Label == anchor.Label; window++ {
					own = append(own, pick{segment, row, window, a})
				}
			}
		}
		shuffle(own)
		picks = append(picks, own[:min(len(own), mapDots/len(anchors))]...)
	}
	shuffle(picks)
	return picks
}

// plot positions the picked windows. Their evidence is first divided by unit, to make replays
// comparable. The temperature is then fitted to these windows, so that neither distance looks more
// confident than it is.
func plot(replays []*score.Replay, anchors []anchor, picks []pick, unit func(*score.Replay) float64) windowMap {
	scored := make([]model.Scored, len(picks))
	for i, p := range picks {
		r := replays[p.segment]
		evidence := r.RowScores[p.row].Windows[p.window].Evidence
		scored[i] = model.Scored{Clip: i, Class: p.anchor}
		for _, a := range anchors {
			value := slices.Min(evidence) - unit(r) // for a label that this fold was not taught
			if class := slices.Index(r.Bundle.Labels, a.Label); class >= 0 {
				value = evidence[class]
			}
			scored[i].Evidence = append(scored[i].Evidence, value/unit(r))
		}
	}
	// Add jitter, to show how many windows share a position. With two labels all positions lie on a
	// line, so there is room for more vertical jitter.
	scatterX, scatterY := 3.0, 3.0
	if len(anchors) == 2 {
		scatterY = 14
	}
	m, right := windowMap{Anchors: anchors}, 0
	temperature, random := softening*model.FitTemperature(scored), rand.New(rand.NewPCG(2, 2))
	for _, s := range scored {
		if floats.MaxIdx(s.Evidence) == s.Class {
			right++
		}
		model.Softmax(s.Evidence, s.Evidence, temperature)
		d := dot{scatterX * random.NormFloat64(), scatterY * random.NormFloat64(), s.Class}
		for a, p := range s.Evidence {
			d.X, d.Y = d.X+p*anchors[a].X, d.Y+p*anchors[a].Y
		}
		m.Dots = append(m.Dots, d)
	}
	m.Right = float64(right) / float64(len(scored))
	return m
}

// Letter identifies the anchor for readers who cannot tell the colours apart.
func (a anchor) Letter() string { return string(rune('A' + a.Colour)) }
