package recognizer

import (
	"cmp"
	"slices"

	"github.com/kinetrace/kinetrace/internal/recognizer/bundles"
	"github.com/kinetrace/kinetrace/internal/recognizer/feed"
	"github.com/kinetrace/kinetrace/internal/recognizer/refusal"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/camera/preview"
)

// source is a camera as it was given, with the feed of its status and preview images.
type source struct {
	camera.Camera
	feed *feed.Feed
	// usesActive says that it runs the active bundle, and not one of its own.
	usesActive bool
}

// Apply makes these the live cameras, as [camera.Set.Apply] does. Those that have
// the base bundle run the active one. It needs a state folder.
func (s *Service) Apply(live []camera.Camera, base bundles.Base) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.base = base
	s.bundles.Rebase(base)
	if active, _ := s.bundles.Active(); active != base.Bundle {
		s.log.Info("a bundle that was activated on the web page is in use", "bundle", active.ID, "instead_of", base.ID)
	}
	return s.apply(live)
}

func (s *Service) apply(live []camera.Camera) error {
	if err := camera.CheckLive(live); err != nil {
		return err
	}
	s.live = live
	return s.cameras.Apply(s.connect()[:len(live)])
}

// addFiles lists files among the cameras, and returns them with their feeds and bundles.
func (s *Service) addFiles(files []camera.Camera) []camera.Camera {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.files = files
	return s.connect()[len(s.live):]
}

// connect returns the live cameras and then the files, each with its feed and the bundle that it is to run.
func (s *Service) connect() []camera.Camera {
	active, _ := s.bundles.Active()
	s.active.Store(active)
	all, old, next := slices.Concat(s.live, s.files), *s.sources.Load(), map[string]source{}
	for i := range all {
		c := &all[i]
		// A file keeps the bundle that it began with, even after a reload has changed the base.
		usesActive := c.Bundle.ID == s.base.ID || c.Kind == camera.File && old[c.Name].usesActive
		connected := source{*c, cmp.Or(old[c.Name].feed, new(feed.Feed)), usesActive}
		connected.feed.Record(c.Record)
		if next[c.Name], c.Preview = connected, connected.feed; usesActive {
			c.Bundle, c.Latest = active, s.active.Load
		}
	}
	s.sources.Store(&next)
	return all
}

func (s *Service) feedOf(name string) (*feed.Feed, error) {
	if c, found := (*s.sources.Load())[name]; found {
		return c.feed, nil
	}
	return nil, refusal.NotFound.Errorf("there is no such camera")
}

// Watch has a camera make preview images until the watch is closed.
func (s *Service) Watch(name string, request preview.Request) (*feed.Watch, error) {
	f, err := s.feedOf(name)
	if err != nil {
		return nil, err
	}
	return f.Watch(request), nil
}
