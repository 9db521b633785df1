package recognizer

import (
	"context"

	"github.com/kinetrace/kinetrace/internal/recognizer/bundles"
	"github.com/kinetrace/kinetrace/internal/recognizer/refusal"
	"github.com/kinetrace/kinetrace/vision/pose"
	"github.com/kinetrace/kinetrace/vision/pose/modelfile"
)

// Activate has the cameras change to a trained bundle, or to the base.
func (s *Service) Activate(ctx context.Context, id string) error {
	return s.switchBundle(ctx, id, func() error { return s.bundles.Activate(id) })
}

// RollBack undoes the last activation.
func (s *Service) RollBack(ctx context.Context) error {
	return s.switchBundle(ctx, s.bundles.Summary().Previous, s.bundles.RollBack)
}

// switchBundle makes a change after which the bundle of this id is active, and has the cameras follow.
func (s *Service) switchBundle(ctx context.Context, id string, change func() error) error {
	// A download must hold no lock. A bundle that cannot be read is for the change to report.
	if next, err := s.bundles.Read(id); err == nil {
		if err := pose.Prepare(ctx, next.Features, modelfile.Log(s.log)); err != nil {
			return refusal.Conflict.Errorf("bundle %s: %v", id, err)
		}
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	if s.base.Origin == bundles.Fleet {
		return refusal.Conflict.Errorf("this recognizer is a node of a fleet, whose nodes share one bundle: download the bundle, and give it to 'trainer publish'")
	}
	if err := change(); err != nil {
		return err
	}
	defer func() { s.log.Info("a bundle was activated on the web page", "bundle", s.active.Load().ID) }()
	return s.apply(s.live)
}

// BundleFiles returns the paths of a trained bundle and of its report.
func (s *Service) BundleFiles(id string) (file, report string, err error) { return s.bundles.Files(id) }
