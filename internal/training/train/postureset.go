package train

import (
	"math/rand/v2"
	"slices"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/training/actortrack"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/posture"
	"github.com/kinetrace/kinetrace/stream/observe"
)

// postureClip is a run of one actor's poses.
type postureClip struct {
	model.TrainingClip
	bodies []observe.Body
	// weights says how much the window that ends with each slice counts. It is 0 for those that a live
	// run would not score.
	weights []int
	aspect  float64
	alter   posture.Alteration
	// every, if above 1, keeps only the poses of so many slices apart, as a busy scene does.
	every int
}

// postureClips returns the runs of a track in which its actor has a pose and, unless still is true,
// moves. Each lasts at most 30 s.
func postureClips(track *actortrack.Track, class, fold int, still bool) (clips []postureClip) {
	const longestSlices, leadSlices = 150, 12
	for first := track.Lead; first < len(track.Motions); first += longestSlices {
		from, to := max(0, first-leadSlices), min(first+longestSlices, len(track.Motions))
		c := postureClip{TrainingClip: model.TrainingClip{Class: class, Fold: fold, Lead: first - from, Length: to - first}}
		c.aspect = track.Segment.Entry.Slices[track.From+first].Aspect
		for _, m := range track.Motions[from:to] {
			weight := 0
			if m.Body.Pose != nil && (still || m.Count() > 0 || m.Body.Moving) {
				weight = int(10 * posture.Sureness(m.Body.Pose))
			}
			c.bodies, c.weights = append(c.bodies, m.Body), append(c.weights, weight)
		}
		if slices.Max(c.weights[c.Lead:]) > 0 {
			clips = append(clips, c)
		}
	}
	return clips
}

// read implements [model.Set.Read].
func (c *postureClip) read(from, to int, mirrored bool, visit func(*model.Slice)) {
	var describer posture.Describer
	slice, alter := posture.Shape().NewSlice(), c.alter
	alter.Mirror = mirrored
	for i, body := range c.bodies[:to] {
		if i > 0 && body.Of != c.bodies[i-1].Of {
			describer.Reset()
		}
		var pose *feature.Pose
		if body.Pose != nil {
			pose = new(alter.Apply(body.Pose, i, c.aspect))
		}
		if describer.Push(&slice, pose, body.Fresh && (c.every < 2 || i%c.every == 0), c.aspect); i >= from {
			visit(&slice)
		}
	}
}

// score calls tell with a classifier's evidence for each of the clip's windows that count.
func (c *postureClip) score(classifier model.Classifier, classes int, tell func(evidence []float64)) {
	scorer, evidence, i := classifier.NewScorer(), make([]float64, classes), 0
	c.read(0, len(c.bodies), false, func(s *model.Slice) {
		if scorer.Push(s); i >= c.Lead && c.weights[i] > 0 {
			scorer.Score(evidence)
			tell(evidence)
		}
		i++
	})
}

// postureSet returns the set of these clips, with altered copies of the first few, which are the user's.
func postureSet(clips []postureClip, own, classes, folds int, seed uint64) *model.Set {
	set := &model.Set{Shape: posture.Shape(), Classes: classes, Folds: folds, Seed: seed}
	random := rand.New(rand.NewPCG(seed, 0))
	for _, c := range clips {
		set.Clips = append(set.Clips, c.TrainingClip)
	}
	const copiesInAll, leastCopies, mostCopies = 600, 2, 12
	for i, c := range clips[:own] {
		for range max(leastCopies, min(copiesInAll/own, mostCopies)) {
			c.alter, c.every = posture.RandomAlteration(random), sparseness(random)
			clips, set.Variants = append(clips, c), append(set.Variants, model.Variant{TrainingClip: c.TrainingClip, Of: i})
		}
	}
	set.Trajectories = func(clip int) []int { return clips[clip].weights }
	set.Read = func(clip, from, to int, mirrored bool, visit func(*model.Slice)) error {
		clips[clip].read(from, to, mirrored, visit)
		return nil
	}
	return set
}

// sparseness picks a value for [postureClip.every].
func sparseness(random *rand.Rand) int { return []int{1, 1, 1, 1, 1, 1, 2, 5}[random.IntN(8)] }
