package detect

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/observe"
)

// Fuse adds the posture's score to a window that holds the result of the trajectories alone.
func Fuse(b *bundle.Bundle, w *Window, m *observe.Motion, score *PostureScore) {
	p, labels := b.Posture, len(b.Labels)
	w.Group, w.Person = m.Body.Group, m.Body.Evidence
	if m.Body.Person {
		w.Pose = m.Body.Pose
	}
	// Someone who holds a pose, or has only just begun to move, is judged by posture alone.
	if w.Pose != nil && score.Trust > p.Fusion.AloneTrust && (w.Still > 0 || !w.Moving()) {
		best, trajectories := floats.MaxIdx(score.Evidence), 0
		if best < labels && p.Labels[best].Held {
			trajectories = b.Detection.FullWeightTrajectories
		} else if !w.Moving() && m.Body.Moving && m.Body.Fresh {
			trajectories = p.Fusion.OnsetTrajectories
		}
		if trajectories > 0 {
			w.Evidence = append(w.Evidence[:0], make([]float64, labels)...)
			w.Still, w.Box, w.Novelty, w.Trajectories = 0, m.Box, 0, max(w.Trajectories, trajectories)
		}
	}
	if !w.Moving() {
		return
	}
	// Motion like the training's needs less evidence of a person, since the network misses some. With one
	// class, the trajectories have learned too little to say so.
	if w.Novelty > 0 && labels > 1 {
		w.Person /= 1 - p.Fusion.FamiliarPersonShare*(1-strangeness(b, w))
	}
	// The trajectories know no other actions than the background, if there is one, and no held poses.
	other := slices.Max(w.Evidence)
	if background := slices.Index(b.Labels, message.Background); background >= 0 {
		other = w.Evidence[background]
	}
	least := slices.Min(w.Evidence)
	for k, l := range p.Labels {
		if l.Held && w.Pose == nil {
			w.Evidence[k] = least - 1
		} else if l.Held {
			w.Evidence[k] = max(w.Evidence[k], other)
		}
	}
	if !score.Stale {
		addEvidence(b, w, score, other, m.Body.Evidence)
	} else if len(score.Evidence) > 0 {
		// An action that was not taught does not become a taught one when the pose is lost.
		w.Other = score.Trust / oddsAgainst(score.Evidence[labels], score.Evidence, p.Temperature)
	}
	if w.Pose == nil && p.Labels[floats.MaxIdx(w.Evidence)].Held {
		w.Other = 1 // the bundle knows only held poses, and this actor shows none
	}
	for k, l := range p.Labels {
		w.Evidence[k] -= l.Caution * b.Temperature
	}
}

// strangeness is 0 for motion that is well within the novelty limit, and 1 for motion near or beyond it.
func strangeness(b *bundle.Bundle, w *Window) float64 {
	f := &b.Posture.Fusion
	return max(0, min((w.Novelty/b.Novelty-f.FamiliarShare)/(f.StrangeShare-f.FamiliarShare), 1))
}

// addEvidence adds up the two channels' log-odds, and joins their novelties. Other is the trajectories'
// evidence for an action that was not taught, and person is the evidence of a person.
func addEvidence(b *bundle.Bundle, w *Window, score *PostureScore, other, person float64) {
	p, f := b.Posture, &b.Posture.Fusion
	strange, trust := strangeness(b, w), score.Trust
	if w.Novelty > 0 { // there are trajectories
		trust *= max(0, min((person-f.UnsurePerson)/(f.SurePerson-f.UnsurePerson), 1))
	}
	motionWeight := 1 + trust*strange*(f.StrangeMotionWeight-1)
	postureWeight := trust * (f.PostureWeight + strange*(f.StrangePostureWeight-f.PostureWeight)) * b.Temperature / p.Temperature
	floats.Scale(motionWeight, w.Evidence)
	floats.AddScaled(w.Evidence, postureWeight, score.Evidence[:len(w.Evidence)])
	other = motionWeight*other + postureWeight*score.Evidence[len(w.Evidence)]
	if len(w.Evidence) == 1 && w.Novelty > 0 {
		other += f.LoneCaution * b.Temperature
	}
	w.Other = 1 / (1 + oddsAgainst(other, w.Evidence, b.Temperature))

	support := 0.0
	if score.Trust > f.AloneTrust {
		support = trust / oddsAgainst(score.Evidence[floats.MaxIdx(w.Evidence)], score.Evidence, p.Temperature)
	}
	w.Novelty = max(w.Novelty*(1-f.SupportShare*support), b.Novelty*trust*score.Novelty/(p.Novelty*f.PostureNoveltyFactor))
}

// oddsAgainst is how many times likelier all these classes together are than one with this evidence.
func oddsAgainst(one float64, evidence []float64, temperature float64) (odds float64) {
	for _, e := range evidence {
		odds += math.Exp((e - one) / temperature)
	}
	return odds
}
