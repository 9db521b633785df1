package config

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/kinetrace/kinetrace/stream/fleet"
)

// Recognizer is the recognizer's config. Its relative paths have been resolved against the config's folder.
type Recognizer struct {
	Service
	// Bundle is the path of the bundle for cameras that name none, or "".
	Bundle string
	// Sensitivities are the command line's. They override the settings that the config has for all
	// cameras, and not a camera's own.
	Sensitivities Sensitivities

	labels   labelSection
	entries  []cameraEntry
	fleetKey string
	document *document
	touch    func(path string)
}

type recognizerFile struct {
	Service `yaml:",inline"`
	Bundle  string        `yaml:"bundle"`
	Labels  labelSection  `yaml:"labels"`
	Cameras []cameraEntry `yaml:"cameras"`
}

// ReadRecognizer reads the recognizer's config, or gives the defaults if the path
// is empty. It leaves the cameras to [Recognizer.Cameras] and the fleet's key to
// [Recognizer.ReadFleetKey], so a subscriber needs neither secrets nor bundles.
// Touch is told of each file that the config depends on, before that is read.
func ReadRecognizer(path string, touch func(path string)) (*Recognizer, error) {
	if path == "" {
		return &Recognizer{touch: touch}, nil
	}
	touch(path)
	var file recognizerFile
	d, err := read(path, &file)
	if err != nil {
		return nil, err
	}
	return newRecognizer(d, file, touch)
}

func newRecognizer(d *document, file recognizerFile, touch func(path string)) (*Recognizer, error) {
	r := &Recognizer{Service: file.Service, Bundle: file.Bundle, labels: file.Labels, entries: file.Cameras, document: d, touch: touch}
	r.fleetKey, r.Fleet.Key = r.Fleet.Key, ""
	n := &r.NATS
	for _, path := range []*string{&r.Bundle, &r.StateDir, &n.NKeyFile, &n.CredentialsFile, &n.TLS.CAFile, &n.TLS.CertFile, &n.TLS.KeyFile, &r.HTTP.CertFile, &r.HTTP.KeyFile} {
		*path = r.resolve(*path)
	}
	err := errors.Join(
		d.at(r.expand(&n.URL), "nats", "url"), d.at(r.expand(&n.User), "nats", "user"),
		d.at(r.expand(&n.Password), "nats", "password"), d.at(r.expand(&n.Token), "nats", "token"),
		d.at(r.expand(&r.Web.Token), "web", "token"), d.at(r.expand(&r.Fleet.Node), "fleet", "node"),
	)
	if err == nil {
		err = errors.Join(d.at(n.Check(), "nats"), d.at(r.Web.Check(), "web"), d.at(r.Fleet.Check(), "fleet"))
	}
	return r, errors.Join(err, d.at(r.HTTP.Check(), "http"), d.at(r.Log.Check(), "log"))
}

// ReadFleetKey sets Fleet.Key from the config or else the environment, if either has it.
func (r *Recognizer) ReadFleetKey() error {
	if r.Fleet.Key = r.fleetKey; r.fleetKey == "" {
		r.Fleet.Key = os.Getenv(fleet.KeyVariable)
		return nil
	}
	if err := r.expand(&r.Fleet.Key); err != nil {
		return r.document.at(err, "fleet", "key")
	}
	return r.document.at(r.Fleet.Check(), "fleet", "key")
}

// resolve takes a relative path from the config's folder.
func (r *Recognizer) resolve(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(r.document.path), path)
}
