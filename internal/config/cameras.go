package config

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/message"
)

// cameraEntry is a camera as a user writes it. The settings that need no conversion
// are read straight into Settings, so a new one of those is declared only there.
type cameraEntry struct {
	Name     string `yaml:"name"`
	Source   string `yaml:"source"`
	User     string `yaml:"user"`
	Password string `yaml:"password"`
	Bundle   string `yaml:"bundle"`

	Settings camera.Settings `yaml:",inline"`
	Reading  `yaml:",inline"`

	Zones  []zoneEntry  `yaml:"zones"`
	Masks  []polygon    `yaml:"masks"`
	Labels labelSection `yaml:"labels"`
}

// LoadBundle returns the bundle in a file.
type LoadBundle func(path string) (*bundle.Bundle, error)

// locate adds to an error the file's line of one of a camera's keys.
type locate func(err error, keys ...string) error

// HasCameras reports whether the config lists its cameras, even if as none.
func (r *Recognizer) HasCameras() bool { return r.entries != nil }

// Cameras returns the config's cameras, with their secrets and bundles, or all
// that is wrong with them. Those without a bundle get common, which may be nil,
// and those without a name are left unnamed.
func (r *Recognizer) Cameras(common *bundle.Bundle, load LoadBundle) ([]camera.Camera, error) {
	named := map[string]bool{}
	var cameras []camera.Camera
	var problems []error
	for i, e := range r.entries {
		at := func(err error, keys ...string) error {
			return r.document.at(err, append([]string{"cameras", strconv.Itoa(i)}, keys...)...)
		}
		c, err := r.camera(e, common, load, at)
		if named[e.Name] {
			err = errors.Join(err, at(fmt.Errorf("another camera is called %q", e.Name), "name"))
		}
		named[e.Name] = e.Name != ""
		cameras, problems = append(cameras, c), append(problems, err)
	}
	return cameras, errors.Join(problems...)
}

func (r *Recognizer) camera(e cameraEntry, common *bundle.Bundle, load LoadBundle, at locate) (camera.Camera, error) {
	c := camera.Camera{Settings: e.Settings}
	var source, zones, bundled, labels, name, options error
	c.Source, source = r.source(e, at)
	c.Zones, zones = e.zones(at)
	if c.Name = e.Name; e.Name != "" {
		name = at(message.CheckName(e.Name), "name")
	}
	if e.CAFile = r.resolve(e.CAFile); source == nil {
		c.Options, options = e.Options(c.Source, r.touch, func(err error, key string) error { return at(err, key) })
	}
	if e.Bundle != "" {
		c.Bundle, bundled = load(r.resolve(e.Bundle))
		bundled = at(bundled, "bundle")
	} else if c.Bundle = common; common == nil {
		bundled = at(errors.New("the camera has no bundle: set one here or at the top of the file, or give --bundle"))
	}
	if bundled == nil {
		c.Labels, labels = r.LabelSettings(c.Bundle), e.Labels.check(c.Bundle.Labels, at)
		e.Labels.apply(c.Labels, c.Bundle.Labels)
	}
	return c, errors.Join(name, source, options, bundled, zones, labels, at(between(c.FrozenAfter, time.Second, 10000*time.Hour), "frozen_after"))
}

// between checks a duration that was set.
func between(d, least, most time.Duration) error {
	if d != 0 && (d < least || d > most) {
		return fmt.Errorf("%v is not between %v and %v", d, least, most)
	}
	return nil
}

func (r *Recognizer) source(e cameraEntry, at locate) (camera.Source, error) {
	if e.Source == "" {
		return camera.Source{}, at(errors.New("the camera has no source"))
	}
	if err := errors.Join(at(r.expand(&e.Source), "source"), at(r.expand(&e.User), "user"), at(r.expand(&e.Password), "password")); err != nil {
		return camera.Source{}, err
	}
	s, err := camera.ParseAddress(e.Source)
	if err == nil && s.Kind == camera.File {
		s, err = camera.ParseAddress(r.resolve(e.Source))
	}
	if err == nil && e.User+e.Password != "" {
		s, err = s.WithLogin(e.User, e.Password)
	}
	if err == nil {
		err = s.CheckFile()
	}
	return s, at(err, "source")
}
