package evaluate

import (
	"context"
	"maps"
	"slices"

	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/message"
)

// Curve shows a label's misses against its false events, along its sensitivity.
type Curve struct {
	Label string `json:"label"`
	// Chosen is the sensitivity at which the evaluation's other figures were measured.
	Chosen float64                `json:"chosen"`
	Points []score.OperatingPoint `json:"points"`
}

// Taught returns the labels that any of the evaluation's bundles was trained on, sorted.
func (e *Evaluation) Taught() []string {
	taught := map[string]bool{}
	for _, r := range e.Replays {
		for _, label := range r.Bundle.Labels {
			taught[label] = true
		}
	}
	return slices.Sorted(maps.Keys(taught))
}

// Tune measures the events under the labels' settings, which may be nil, and adds a curve for each
// label that raises events.
func (e *Evaluation) Tune(ctx context.Context, settings map[string]detect.LabelSettings) error {
	for _, r := range e.Replays {
		r.Settings = settings
	}
	e.Result = score.Measure(e.Replays)
	labels := slices.DeleteFunc(e.Taught(), message.IsReserved)
	e.Curves = make([]Curve, len(labels))
	return model.Parallel(ctx, len(labels), func(i int) error {
		e.Curves[i] = Curve{labels[i], detect.TrainedSensitivity, score.Sweep(e.Replays, labels[i])}
		if chosen := settings[labels[i]].Sensitivity; chosen != nil {
			e.Curves[i].Chosen = *chosen
		}
		return nil
	})
}
