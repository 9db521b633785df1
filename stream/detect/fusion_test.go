package detect_test

import (
	"slices"
	"testing"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/observe"
)

func TestMotionWithoutAPoseIsUnknownToABundleOfHeldPosesAlone(t *testing.T) {
	b := &bundle.Bundle{Labels: []string{"hands_up", "lying"}, Temperature: 1, Novelty: 1, Posture: &bundle.Posture{
		Temperature: 1, Novelty: 1, Fusion: bundle.DefaultFusion(), Labels: []bundle.PostureLabel{{Held: true}, {Held: true}},
	}}
	w := detect.Window{Trajectories: 100, Evidence: make([]float64, 2), Novelty: 1}
	detect.Fuse(b, &w, &observe.Motion{Body: observe.Body{Evidence: 0.5, Person: true}}, &detect.PostureScore{Stale: true})
	if label, _ := detect.Label(b, &w, make([]float64, 2)); label != message.Unknown {
		t.Errorf("got %s", label)
	}
}

func TestMotionAndPostureDecideTogether(t *testing.T) {
	b := &bundle.Bundle{
		Labels: []string{message.Background, "fall", "lying", "car"}, Features: feature.Default().WithPosture(), Detection: bundle.DefaultDetection(),
		Temperature: 0.15, Novelty: 1, Events: bundle.EventRule{Threshold: 0.5, Windows: 1.2, Pause: 2}, Actors: true,
		Posture: &bundle.Posture{
			Temperature: 0.15, Novelty: 1, Fusion: bundle.DefaultFusion(),
			Labels: []bundle.PostureLabel{{}, {Person: 0.3}, {Person: 0.3, Held: true}, {}},
		},
	}
	const nothing, ordinary, fall, lying, car, other = -1, 0, 1, 2, 3, 4
	const familiar, strange = 0.7, 1.05
	for name, c := range map[string]struct {
		motion, posture int
		novelty, person float64
		want            []string
	}{
		"both see a fall":                            {fall, fall, familiar, 0.5, []string{"fall"}},
		"in another room the posture decides":        {ordinary, fall, strange, 0.5, []string{"fall"}},
		"in its own room the motion decides":         {ordinary, fall, familiar, 0.5, nil},
		"strange motion with an untaught posture":    {fall, other, strange, 0.5, nil},
		"strange motion without a posture":           {fall, nothing, strange, 0.5, nil},
		"a person whose pose is lost is still found": {fall, nothing, familiar, 0.5, []string{"fall"}},
		"a tree does not fall":                       {fall, nothing, familiar, 0.15, nil},
		"a car needs no person":                      {car, nothing, familiar, 0, []string{"car"}},
		"a held pose needs no motion":                {nothing, lying, 0, 0.5, []string{"lying"}},
		"any other action does":                      {nothing, fall, 0, 0.5, nil},
		"a held pose needs a pose":                   {lying, nothing, familiar, 0.5, nil},
	} {
		detector := detect.NewDetector(b, nil)
		var got []string
		for range 10 {
			w, m := detect.Window{Actor: 1, Still: 9}, observe.Motion{Box: somewhere, Body: observe.Body{Evidence: c.person, Person: c.person > 0.3}}
			if c.motion != nothing {
				w = detect.Window{Actor: 1, Trajectories: 100, Evidence: make([]float64, len(b.Labels)), Novelty: c.novelty}
				w.Evidence[c.motion] = 1
			}
			score := detect.PostureScore{Stale: true}
			if c.posture != nothing {
				score, m.Body.Pose = detect.PostureScore{Evidence: make([]float64, len(b.Labels)+1), Novelty: 0.8, Trust: 1}, &feature.Pose{}
				score.Evidence[c.posture] = 1
			}
			detect.Fuse(b, &w, &m, &score)
			detector.Push(&detect.Windows{Each: []detect.Window{w}}, func(kind message.Type, e *detect.Event) {
				if kind == message.Start {
					got = append(got, e.Label)
				}
			})
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: the events are %q", name, got)
		}
	}
}
