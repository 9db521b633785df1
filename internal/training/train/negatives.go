package train

import (
	"context"
	"image"
	"math/rand/v2"
	"slices"

	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/posture"
	"github.com/kinetrace/kinetrace/stream/observe"
	"gonum.org/v1/gonum/floats"
)

// everyday lists the actions of the built-in examples. Falls are not among them: a bundle that was not
// taught falls has no use for ignoring them.
var everyday = []scene.Action{
	scene.Walking, scene.Running, scene.Waving, scene.Jumping, scene.SittingDown, scene.StandingUp, scene.Standing, scene.Gesturing,
	scene.LyingDown, scene.GettingUp, scene.Lying, scene.Sitting, scene.Kneeling, scene.Squatting, scene.Bending, scene.PickingUp,
	scene.HandsUp, scene.Turning, scene.Exercising,
}

// negatives returns clips of a class that stands for everyday actions, by kind. They are the keypoints of
// rendered figures, which look to the posture channel as real people do. No picture is drawn.
func negatives(class, folds int, seed uint64) (kinds [][]postureClip) {
	const clipsEach = 15
	random := rand.New(rand.NewPCG(seed, 1))
	kind := func(actions ...scene.Action) (clips []postureClip) {
		for n := range clipsEach * len(actions) {
			if c, seen := figureClip(actions[n%len(actions)], random); seen {
				c.Class, c.Fold = class, n%folds
				clips = append(clips, c)
			}
		}
		return clips
	}
	for _, action := range everyday {
		kinds = append(kinds, kind(action))
	}
	bouncing := kind(scene.Jumping, scene.Gesturing, scene.Exercising)
	for i := range bouncing {
		a := &bouncing[i].alter
		a.BounceSizes, a.BounceSeconds, a.NoiseSizes = 0.2+0.6*random.Float64(), 1+2*random.Float64(), 0.05*random.Float64()
	}
	// The network's keypoints jump about on people who are blurred, tiny or tangled with something.
	garbled := kind(scene.Walking, scene.Sitting, scene.Bending)
	for i := range garbled {
		a := &garbled[i].alter
		a.NoiseSizes, a.JumpSizes = 0.04+0.1*random.Float64(), 0.3*random.Float64()
	}
	return append(kinds, bouncing, garbled)
}

// figureClip returns the poses of a random figure's action, and whether that is in the picture.
func figureClip(action scene.Action, random *rand.Rand) (c postureClip, seen bool) {
	size, stage := image.Pt(320, 240), scene.Home
	if random.IntN(3) == 0 {
		stage = scene.Clip
	}
	s := stage(action, random.Uint64(), size)
	poses := s.Poses(0, 1/model.SliceSeconds)
	start, end := s.Performances[0].Span()
	c = postureClip{aspect: float64(size.X) / float64(size.Y), alter: posture.RandomAlteration(random), every: sparseness(random)}
	const networkNoiseSizes = 0.005
	c.Length, c.alter.NoiseSizes = len(poses), c.alter.NoiseSizes+networkNoiseSizes
	for i := range poses {
		body, weight := observe.Body{Fresh: true}, 0
		if time := float64(i) * model.SliceSeconds; poses[i].Confidence() > 0.5 {
			if body.Pose = &poses[i]; time > start && time < end+featurecache.LagSeconds {
				weight, seen = 1, true
			}
		}
		c.bodies, c.weights = append(c.bodies, body), append(c.weights, weight)
	}
	return c, seen
}

// unlike returns the kinds of built-in examples that are none of the user's labels. If the user teaches
// walking, the built-in walkers must not count against it. A stiff classifier, which cannot fit the small
// differences between real and rendered bodies, takes most windows of such a kind for that label.
func unlike(ctx context.Context, own []postureClip, kinds [][]postureClip, labels []string, folds int, seed uint64) ([][]postureClip, error) {
	const stiffRidge = 5
	method := postureMethod(len(labels) + 1)
	method.Ridges, method.Windows = []float64{stiffRidge}, method.Windows/2
	learned, err := method.Learn(ctx, postureSet(slices.Concat(own, slices.Concat(kinds...)), len(own), len(labels)+1, folds, seed))
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(kinds, func(kind []postureClip) bool { return takenForAnAction(kind, learned.Classifier, labels) }), nil
}

// takenForAnAction reports whether a classifier gives most windows of a kind the same label, other than background.
func takenForAnAction(kind []postureClip, classifier model.Classifier, labels []string) bool {
	taken := make([]float64, len(labels)+1)
	for _, c := range kind {
		c.score(classifier, len(taken), func(evidence []float64) { taken[floats.MaxIdx(evidence)]++ })
	}
	all := floats.Sum(taken)
	if background := slices.Index(labels, dataset.Background); background >= 0 {
		taken[background] = 0
	}
	return 2*slices.Max(taken[:len(labels)]) > all
}
