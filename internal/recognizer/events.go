package recognizer

import (
	"cmp"
	"context"
	"math"

	"github.com/kinetrace/kinetrace/internal/recognizer/clips"
	"github.com/kinetrace/kinetrace/internal/recognizer/eventlog"
	"github.com/kinetrace/kinetrace/internal/recognizer/refusal"
	"github.com/kinetrace/kinetrace/internal/recognizer/teach"
)

// Events returns the newest events that a filter picks, newest first, and the labels of all events.
func (s *Service) Events(f eventlog.Filter, limit int) (events []eventlog.Event, labels []string) {
	return s.events.List(f, limit)
}

// EventMedia returns the video and the snapshot of an event.
func (s *Service) EventMedia(id string) (clips.Media, error) {
	e, err := s.events.Find(id)
	if err == nil && e.Clip != eventlog.Ready {
		err = refusal.NotFound.Errorf("the event has no clip that is ready")
	}
	return s.events.Media(e), err
}

// Correct says what an event really was. A copy of its clip becomes an example, which retention never deletes.
func (s *Service) Correct(ctx context.Context, id, label string) (example teach.Example, err error) {
	e, err := s.events.Find(id)
	if err != nil {
		return example, err
	}
	if e.Clip != eventlog.Ready {
		return example, refusal.Conflict.Errorf("the event has no clip to learn from; a camera keeps them with 'record: true'")
	}
	cut, err := s.scratch.Cut(ctx, s.events.Media(e).Video, []clips.Range{{Start: e.ClipStart, End: cmp.Or(e.ClipEnd, math.Inf(1))}})
	if err != nil {
		return example, err
	}
	addition := teach.Addition{Label: label, Key: e.ID}
	if e.Box[2] > 0 && e.Box[3] > 0 {
		addition.Box = &e.Box
	}
	if example, err = s.addExample(cut[0], addition); err == nil {
		s.events.Correct(e.ID, example.Label)
	}
	return example, err
}
