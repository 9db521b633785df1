//go:build !linux

package capture

import (
	"errors"

	"github.com/kinetrace/kinetrace/vision"
)

func startHooks() error { return errors.New("they work only on Linux") }

// The rest lets the package compile. Nothing calls it while the hooks are off.

func allFileFormats() string { return commonFormats }

type hooks struct{}

func (hooks) open(func()) header { return header{} }

func (hooks) grab(func()) step { return step{} }

func (hooks) picture(*vision.Picture, bool) error { return errNoPicture }

func (hooks) close() {}
