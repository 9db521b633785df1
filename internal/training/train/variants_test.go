package train_test

import (
	"crypto/sha256"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/testkit/rendered"
	"github.com/kinetrace/kinetrace/internal/training/augment"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/evaluate"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/train"
)

func TestVariantsTeachATiltedCameraAndAreNotValidatedOn(t *testing.T) {
	set, err := dataset.Load(rendered.Render(t, 4, scene.Walking, scene.Running))
	if err != nil {
		t.Fatal(err)
	}
	s, cache := train.Default(), featurecache.Cache(t.TempDir())
	load := func(plan augment.Plan) *featurecache.Set {
		f, err := featurecache.LoadVariants(t.Context(), set, s.Features, plan, cache, func(float64) {})
		if err != nil {
			t.Fatal(err)
		}
		return f
	}
	tilted := load(func([sha256.Size]byte) []augment.Transform { return []augment.Transform{{RollDegrees: 28}} })
	for i, segment := range tilted.Segments {
		tilted.Segments[i] = segment.Under(segment.Variants[0])
	}
	segments, novelty := load(s.Variants(set)).Segments, map[bool]float64{}
	for _, s.Augment = range []bool{false, true} {
		trained := learn(t, segments, s)
		e, err := evaluate.Test(t.Context(), tilted, trained.Bundle)
		if err != nil {
			t.Fatal(err)
		}
		var novelties []float64
		for _, r := range e.Replays {
			for _, w := range r.RowScores[0].Windows {
				novelties = append(novelties, w.Novelty/trained.Bundle.Novelty)
			}
		}
		if novelty[s.Augment] = stat.Mean(novelties, nil); trained.Validation.Clips != e.Clips {
			t.Errorf("%d clips are validated on, of %d", trained.Validation.Clips, e.Clips)
		}
	}
	if !(novelty[true] < min(0.9, 0.9*novelty[false])) {
		t.Errorf("tilted clips lie at %.2f of the novelty limit with variants, and at %.2f without", novelty[true], novelty[false])
	}
}
