package evaluate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/kinetrace/kinetrace/internal/training/augment"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/model"
)

// disturbances are what a real camera may do to its pictures. The first changes nothing.
var disturbances = []struct {
	name      string
	transform augment.Transform
}{
	{"none", augment.Transform{}},
	{"5 frames a second", augment.Transform{FPS: 5}},
	{"tilted by 20 degrees", augment.Transform{RollDegrees: 20}},
	{"twice as far away", augment.Transform{Scale: 0.5}},
	{"dark and noisy", augment.Transform{Gain: 0.2, NoiseLevels: 3}},
	{"flickering light", augment.Transform{Flicker: 0.15}},
}

// Disturbed is the result on a sample of the footage, under one disturbance.
type Disturbed struct {
	Name         string       `json:"name"`
	Clips        int          `json:"clips"`
	ClipAccuracy float64      `json:"clip_accuracy"`
	Events       score.Events `json:"events"`
}

// Decode returns the features of a set and of its variants, with the settings of the evaluation.
type Decode func(*dataset.Set, augment.Plan) (*featurecache.Set, error)

// Disturb tests a sample of the videos again under each disturbance. Each is tested with the bundle
// and the settings that it had.
func (e *Evaluation) Disturb(ctx context.Context, decode Decode) error {
	indices := slices.Sorted(maps.Keys(e.sample))
	set, plans := &dataset.Set{}, map[[8]byte][]augment.Transform{}
	for _, i := range indices {
		s := e.sample[i]
		set.Videos = append(set.Videos, dataset.Video{Path: s.Path, Name: s.Name, Group: s.Group, FPS: s.FPS, Rows: s.Rows})
		for _, d := range disturbances[1:] {
			d.transform.Start, d.transform.End, d.transform.Posture = s.Start, s.End, true
			plans[s.Entry.Video.Content] = append(plans[s.Entry.Video.Content], d.transform)
		}
	}
	decoded, err := decode(set, func(content [sha256.Size]byte) []augment.Transform { return plans[[8]byte(content[:])] })
	if err != nil {
		return err
	}
	for d, disturbance := range disturbances {
		replays := make([]*score.Replay, len(indices))
		err := model.Parallel(ctx, len(indices), func(k int) (err error) {
			segment, plain, variants := e.sample[indices[k]], e.Replays[indices[k]], decoded.Segments[k].Variants
			if len(variants) == 0 {
				return fmt.Errorf("%s changed while it was tested", segment.Name)
			}
			if d > 0 {
				segment = segment.Under(variants[d-1])
			}
			classifier, _ := plain.Bundle.Method.Classifier()
			if replays[k], err = score.NewReplay(&segment, plain.Bundle, classifier); err == nil {
				replays[k].Settings = plain.Settings
			}
			return err
		})
		if err != nil {
			return err
		}
		r := score.Measure(replays)
		e.Disturbances = append(e.Disturbances, Disturbed{disturbance.name, r.Clips, r.ClipAccuracy, r.Events})
	}
	return nil
}
