package config

import (
	"errors"
	"path/filepath"

	"github.com/kinetrace/kinetrace/internal/logs"
	"github.com/kinetrace/kinetrace/internal/monitor"
	"github.com/kinetrace/kinetrace/internal/web"
	"github.com/kinetrace/kinetrace/stream/bus"
)

// Service is the part of the recognizer's config that is read once, at the start.
type Service struct {
	StateDir string          `yaml:"state_dir"`
	NATS     bus.Options     `yaml:"nats"`
	HTTP     monitor.Options `yaml:"http"`
	Web      web.Settings    `yaml:"web"`
	Log      logs.Options    `yaml:"log"`
}

// Recognizer is the recognizer's config. Its paths no longer depend on its folder.
type Recognizer struct {
	Service
	// Bundle is the path of the bundle for cameras that name none, or "".
	Bundle string

	entries  []cameraEntry
	document *document
	touch    func(path string)
}

type recognizerFile struct {
	Service `yaml:",inline"`
	Bundle  string        `yaml:"bundle"`
	Cameras []cameraEntry `yaml:"cameras"`
}

// ReadRecognizer reads the recognizer's config, or gives the defaults if the path
// is empty. It leaves the cameras to [Recognizer.Cameras], so a subscriber needs
// neither their secrets nor their bundles. Touch is told of each file that the
// config depends on, before that is read.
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
	r := &Recognizer{Service: file.Service, Bundle: file.Bundle, entries: file.Cameras, document: d, touch: touch}
	n := &r.NATS
	for _, path := range []*string{&r.Bundle, &r.StateDir, &n.NKeyFile, &n.CredentialsFile, &n.TLS.CAFile, &n.TLS.CertFile, &n.TLS.KeyFile, &r.HTTP.CertFile, &r.HTTP.KeyFile} {
		*path = r.resolve(*path)
	}
	err := errors.Join(
		d.at(r.expand(&n.URL), "nats", "url"), d.at(r.expand(&n.User), "nats", "user"),
		d.at(r.expand(&n.Password), "nats", "password"), d.at(r.expand(&n.Token), "nats", "token"),
		d.at(r.expand(&r.Web.Token), "web", "token"),
	)
	if err == nil {
		err = errors.Join(d.at(n.Check(), "nats"), d.at(r.Web.Check(), "web"))
	}
	return r, errors.Join(err, d.at(r.HTTP.Check(), "http"), d.at(r.Log.Check(), "log"))
}

// resolve takes a relative path from the config's folder.
func (r *Recognizer) resolve(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(r.document.path), path)
}
