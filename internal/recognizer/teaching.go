package recognizer

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/kinetrace/kinetrace/internal/recognizer/clips"
	"github.com/kinetrace/kinetrace/internal/recognizer/refusal"
	"github.com/kinetrace/kinetrace/internal/recognizer/teach"
	"github.com/kinetrace/kinetrace/stream/message"
)

const (
	// The limits of a recording, in seconds.
	longestCountdown, longestRecording = 30, 30
	// lateness is how long after a recording's end its last image may come.
	lateness = 10 * time.Second
)

// Examples is the list of examples.
type Examples struct {
	Examples []teach.Example `json:"examples"`
	// Folder is what to give the trainer as DATA.
	Folder string `json:"folder"`
	// Lacking says why they cannot be trained on yet.
	Lacking string `json:"lacking,omitempty"`
}

// Examples returns the examples, oldest first.
func (s *Service) Examples() (Examples, error) {
	all, err := s.examples.List()
	list := Examples{Examples: all, Folder: s.examples.Dir()}
	if lacking := teach.CheckEnough(all); lacking != nil {
		list.Lacking = lacking.Error()
	}
	return list, err
}

// ExampleMedia returns the video and the snapshot of an example.
func (s *Service) ExampleMedia(id string) (clips.Media, error) {
	e, err := s.examples.Find(id)
	return clips.MediaOf(e.Path), err
}

// RelabelExample gives an example another label.
func (s *Service) RelabelExample(id, label string) error { return s.examples.Relabel(id, label) }

// DeleteExample removes an example.
func (s *Service) DeleteExample(id string) error { return s.examples.Delete(id) }

// RecordRequest asks for an example from a camera. Its times are in seconds.
type RecordRequest struct {
	Label     string  `json:"label"`
	Camera    string  `json:"camera"`
	Countdown float64 `json:"countdown"`
	Seconds   float64 `json:"seconds"`
}

// Record returns once the example is saved. If ctx ends first, nothing is.
func (s *Service) Record(ctx context.Context, r RecordRequest) (example teach.Example, err error) {
	if r.Countdown < 0 || r.Countdown > longestCountdown || r.Seconds < clips.LeastSeconds || r.Seconds > longestRecording {
		return example, refusal.Invalid.Errorf("the countdown must be 0 to %d seconds, and the length %d to %d", longestCountdown, clips.LeastSeconds, longestRecording)
	}
	if _, err := s.examples.Label(r.Label); err != nil {
		return example, err
	}
	f, err := s.feedOf(r.Camera)
	if err != nil {
		return example, err
	} else if state := f.Status().State; state != message.Online {
		return example, refusal.Conflict.Errorf("the camera is %s; record once it is online", state)
	}
	countdown, length := time.Duration(r.Countdown*float64(time.Second)), time.Duration(r.Seconds*float64(time.Second))
	queue := f.Queue(time.Now().Add(countdown))
	recording, cancel := context.WithTimeoutCause(ctx, countdown+length+lateness,
		refusal.Conflict.Errorf("the camera stopped sending pictures; record again once it is online"))
	defer cancel()
	images, err := queue.Collect(recording, length)
	if queue.Stop(); err != nil {
		return example, err
	}
	made, _, err := s.scratch.FromImages(ctx, slices.Values(images))
	if err != nil {
		return example, err
	}
	return s.addExample(made, teach.Addition{Label: r.Label, Key: made.Path})
}

// addExample saves a clip in the scratch folder as an example, and removes it from there.
func (s *Service) addExample(clip clips.File, a teach.Addition) (teach.Example, error) {
	defer clip.Remove()
	if err := clip.CheckLength(); err != nil {
		return teach.Example{}, err
	}
	a.Path = clip.Path
	added, err := s.examples.Add(a)
	if err != nil {
		return teach.Example{}, err
	}
	return added[0], nil
}

// Upload takes a video in which a user is to mark examples.
func (s *Service) Upload(ctx context.Context, video io.Reader) (teach.Upload, error) {
	return s.uploads.Add(ctx, video)
}

// UploadMedia returns the playable copy and the snapshot of an upload.
func (s *Service) UploadMedia(id string) (clips.Media, error) {
	u, err := s.uploads.Find(id)
	return u.Media(), err
}

// MarkUpload makes examples of the ranges of an upload, which is then gone.
func (s *Service) MarkUpload(ctx context.Context, id string, marks teach.Marks) ([]teach.Example, error) {
	return s.uploads.Mark(ctx, id, marks, s.examples)
}

// DeleteUpload discards an upload, if it is still there.
func (s *Service) DeleteUpload(id string) { s.uploads.Remove(id) }

// Train starts training a bundle on the examples. [State] has its progress, and the bundle is not activated.
func (s *Service) Train() error {
	active, seen := s.bundles.Active()
	return s.training.Start(s.examples, active, seen, s.bundles.Add)
}

// CancelTraining stops the training, if one is under way.
func (s *Service) CancelTraining() { s.training.Cancel() }
