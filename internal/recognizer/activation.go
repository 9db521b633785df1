package recognizer

import (
	"github.com/kinetrace/kinetrace/internal/recognizer/bundles"
	"github.com/kinetrace/kinetrace/internal/recognizer/refusal"
)

// Activate has the cameras change to a trained bundle, or to the base.
func (s *Service) Activate(id string) error {
	return s.switchBundle(func() error { return s.bundles.Activate(id) })
}

// RollBack undoes the last activation.
func (s *Service) RollBack() error { return s.switchBundle(s.bundles.RollBack) }

// switchBundle changes which bundle is active, and has the cameras follow.
func (s *Service) switchBundle(change func() error) error {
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
