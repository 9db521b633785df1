package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/kinetrace/kinetrace/internal/cli/logs"
	"github.com/kinetrace/kinetrace/stream/bus"
	"github.com/kinetrace/kinetrace/stream/fleet"
)

const (
	// DefaultHTTPAddress is where a run on cameras listens.
	DefaultHTTPAddress = "127.0.0.1:8420"
	// leastTokenBytes keeps a token from being guessed at the rate that is allowed.
	leastTokenBytes = 12
)

// Service is the part of the recognizer's config that is read once, at the start.
type Service struct {
	StateDir string         `yaml:"state_dir"`
	NATS     bus.Options    `yaml:"nats"`
	Fleet    fleet.Settings `yaml:"fleet"`
	HTTP     HTTP           `yaml:"http"`
	Web      Web            `yaml:"web"`
	Log      logs.Options   `yaml:"log"`
}

// HTTP is the section of the listener that serves the page, the metrics and health.
type HTTP struct {
	// Listen is "host:port". The default is DefaultHTTPAddress, or a free port if that one is taken.
	Listen string `yaml:"listen"`
	// CertFile and KeyFile, in PEM, turn TLS on.
	CertFile string `yaml:"cert_file"`
	KeyFile  string `yaml:"key_file"`
}

// Check reports an address that is malformed, or half of a key pair.
func (h HTTP) Check() error {
	_, port, err := net.SplitHostPort(cmp.Or(h.Listen, DefaultHTTPAddress))
	if _, bad := strconv.ParseUint(port, 10, 16); err != nil || bad != nil {
		return errors.New("listen must be host:port, such as " + DefaultHTTPAddress)
	}
	if (h.CertFile == "") != (h.KeyFile == "") {
		return errors.New("TLS needs both cert_file and key_file")
	}
	return nil
}

// Web is the web page's section.
type Web struct {
	// Token is what a user signs in with. Without one, the page makes its own, and serves only this machine.
	Token           string    `yaml:"token"`
	UploadMegabytes float64   `yaml:"upload_megabytes"`
	Retention       Retention `yaml:"retention"`
}

// Check reports settings that make no sense.
func (w Web) Check() error {
	var token, upload error
	if w.Token != "" && len(w.Token) < leastTokenBytes {
		token = fmt.Errorf("the token must have at least %d characters", leastTokenBytes)
	}
	if !(w.UploadMegabytes >= 0 && w.UploadMegabytes <= 1e6) {
		upload = errors.New("upload_megabytes must be above 0, and at most 1000000")
	}
	return errors.Join(token, upload, w.Retention.Check())
}

// Retention limits the events that are kept for the page. A zero stands for the default.
type Retention struct {
	MaxAge time.Duration `yaml:"max_age"`
	// MaxMegabytes is for all clips and snapshots together.
	MaxMegabytes float64 `yaml:"max_megabytes"`
}

// Check reports a limit that makes no sense.
func (r Retention) Check() error {
	if r.MaxAge < 0 || !(r.MaxMegabytes >= 0) {
		return errors.New("max_age and max_megabytes must be above 0")
	}
	return nil
}
