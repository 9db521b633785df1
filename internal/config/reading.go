package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/camera/relay"
	"github.com/kinetrace/kinetrace/stream/camera/worker"
	"github.com/kinetrace/kinetrace/vision/capture"
)

// Reading is how a source is read, as a user writes it in a config or in flags.
type Reading struct {
	Transport   string        `yaml:"transport"`
	Timeout     time.Duration `yaml:"timeout"`
	CAFile      string        `yaml:"ca_file"`
	Fingerprint string        `yaml:"fingerprint"`
	Rotate      int           `yaml:"rotate"`
	FPS         float64       `yaml:"fps"`
	Size        string        `yaml:"size"`
	Format      string        `yaml:"format"`
}

var pictureSize = regexp.MustCompile(`^([1-9]\d{0,3}) ?[xX×*] ?([1-9]\d{0,3})$`)

// Options returns the options for a source, or all that is wrong, each error
// placed at its key. Touch is told of a file before that is read.
func (r Reading) Options(s camera.Source, touch func(path string), at func(err error, key string) error) (worker.Options, error) {
	o := worker.Options{UDP: strings.EqualFold(r.Transport, "udp"), Timeout: r.Timeout}
	o.FPS, o.Turns = r.FPS, r.Rotate/90&3
	problems := []error{at(between(r.Timeout, time.Second, 5*time.Minute), "timeout"), at(capture.CheckRate(r.FPS), "fps")}
	if r.Transport != "" && !o.UDP && !strings.EqualFold(r.Transport, "tcp") {
		problems = append(problems, at(errors.New("it must be tcp or udp"), "transport"))
	}
	if !slices.Contains([]int{-270, -180, -90, 0, 90, 180, 270}, r.Rotate) {
		problems = append(problems, at(errors.New("it must be 0, 90, 180 or 270 degrees, clockwise"), "rotate"))
	}
	// A key that cannot apply is refused, so that nobody relies on it.
	key := func(name, value string, applies bool, to string, parse func() error) {
		if value != "" && !applies {
			problems = append(problems, at(errors.New("it applies only to "+to), name))
		} else if value != "" {
			problems = append(problems, at(parse(), name))
		}
	}
	const encrypted, local = "an https:// or rtsps:// source", "a local camera"
	key("ca_file", r.CAFile, s.Secure(), encrypted, func() (err error) {
		o.Authorities, err = readAuthorities(r.CAFile, touch)
		return err
	})
	key("fingerprint", r.Fingerprint, s.Secure(), encrypted, func() (err error) {
		o.Fingerprint, err = relay.ParseFingerprint(r.Fingerprint)
		return err
	})
	key("format", r.Format, s.Kind == camera.Device, local, func() (err error) {
		o.Mode.Format, err = capture.ParseFormat(r.Format)
		return err
	})
	key("size", r.Size, s.Kind == camera.Device, local, func() error {
		sides := pictureSize.FindStringSubmatch(r.Size)
		if sides == nil {
			return errors.New("it must be a width and a height, such as 640x480")
		}
		o.Mode.Width, _ = strconv.Atoi(sides[1]) // both are digits
		o.Mode.Height, _ = strconv.Atoi(sides[2])
		return nil
	})
	return o, errors.Join(problems...)
}

// maxAuthoritiesBytes holds all of a system's authorities.
const maxAuthoritiesBytes = 1 << 20

func readAuthorities(path string, touch func(path string)) (string, error) {
	touch(path)
	data, err := readAtMost(path, maxAuthoritiesBytes+1)
	if err == nil && len(data) > maxAuthoritiesBytes {
		err = fmt.Errorf("it has over %d MB", maxAuthoritiesBytes>>20)
	} else if err == nil {
		err = relay.CheckAuthorities(string(data))
	}
	return string(data), err
}
