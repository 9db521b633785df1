package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Scored is a window whose class is known, with its evidence from a classifier that was
// not trained on its clip.
type Scored struct {
	Clip, Class int
	Evidence    []float64
}

// Softmax turns evidence into probabilities. Dst and evidence may be the same slice.
func Softmax(dst, evidence []float64, temperature float64) {
	top, sum := slices.Max(evidence), 0.0
	for k, e := range evidence {
		dst[k] = math.Exp((e - top) / temperature)
		sum += dst[k]
	}
	floats.Scale(1/sum, dst)
}

// Balance returns a weight for each window. The weights add up to 1. Each class gets the
// same total, and so does each clip within a class.
func Balance(windows []Scored) []float64 {
	perClip, perClass := map[int]float64{}, map[int]float64{}
	for _, w := range windows {
		if perClip[w.Clip]++; perClip[w.Clip] == 1 {
			perClass[w.Class]++
		}
	}
	weights := make([]float64, len(windows))
	for i, w := range windows {
		weights[i] = 1 / (perClip[w.Clip] * perClass[w.Class] * float64(len(perClass)))
	}
	return weights
}

// FitTemperature returns the temperature at which [Softmax] has the least cross-entropy
// on the windows, weighted by [Balance]. As in Platt's scaling, the targets are smoothed
// as if one more clip had a random label, so that a few clips without a mistake do not
// give probabilities of 1.
func FitTemperature(windows []Scored) float64 {
	weights, clips, scale := Balance(windows), map[int]bool{}, 0.0
	for i, w := range windows {
		clips[w.Clip] = true
		scale += weights[i] * (slices.Max(w.Evidence) - slices.Min(w.Evidence))
	}
	if scale < 1e-9 {
		return 1
	}
	doubt, p := 1/float64(len(clips)+1), make([]float64, len(windows[0].Evidence))
	// The loss is convex in the inverse temperature, so its slope can be bisected.
	low, high := scale/1e3, scale*1e2
	for range 14 {
		middle, slope := math.Sqrt(low*high), 0.0
		for i, w := range windows {
			Softmax(p, w.Evidence, middle)
			truth := (1-doubt)*w.Evidence[w.Class] + doubt*floats.Sum(w.Evidence)/float64(len(p))
			slope += weights[i] * (floats.Dot(p, w.Evidence) - truth)
		}
		if slope > 0 {
			low = middle
		} else {
			high = middle
		}
	}
	return math.Sqrt(low * high)
}
