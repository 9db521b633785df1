package recognizer

import (
	"maps"
	"slices"

	"github.com/kinetrace/kinetrace/internal/recognizer/bundles"
	"github.com/kinetrace/kinetrace/internal/recognizer/feed"
	"github.com/kinetrace/kinetrace/internal/recognizer/teach"
	"github.com/kinetrace/kinetrace/stream/observe"
)

// State is a service at one moment, without its lists of events and examples.
type State struct {
	// Problems says in sentences what is wrong, but for the faults of single cameras.
	Problems []string        `json:"problems"`
	Cameras  []CameraState   `json:"cameras"`
	Bundles  bundles.Summary `json:"bundles"`
	Training teach.Progress  `json:"training"`
	// The revisions change whenever the lists do.
	EventsRevision   int64 `json:"events_revision"`
	ExamplesRevision int64 `json:"examples_revision"`
	LeastExamples    int   `json:"least_examples"`
}

// CameraState is a camera's status and settings. It holds no part of its address.
type CameraState struct {
	Name string `json:"name"`
	feed.Status
	Record    bool              `json:"record"`
	OwnBundle bool              `json:"own_bundle"`
	Zones     []Zone            `json:"zones"`
	Masks     []observe.Polygon `json:"masks"`
}

// Zone is a zone that a user has drawn.
type Zone struct {
	Name    string          `json:"name"`
	Polygon observe.Polygon `json:"polygon"`
}

// State returns the present state, with the cameras sorted by name. It is cheap
// enough to be called several times a second for each viewer.
func (s *Service) State() State {
	state := State{
		Problems: append([]string{}, s.monitor.Problems()...), Cameras: []CameraState{}, Training: s.training.Progress(), Bundles: s.bundles.Summary(),
		EventsRevision: s.events.Revision(), ExamplesRevision: s.examples.Revision(), LeastExamples: teach.LeastExamples,
	}
	sources := *s.sources.Load()
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		c := sources[name]
		// Each zone has all of the camera's masks.
		next := CameraState{name, c.feed.Status(), c.Record, !c.usesActive, []Zone{}, append([]observe.Polygon{}, c.Zones[0].Masks...)}
		for _, z := range c.Zones {
			if len(z.Outline) > 0 {
				next.Zones = append(next.Zones, Zone{z.Name, z.Outline})
			}
		}
		state.Cameras = append(state.Cameras, next)
	}
	return state
}
