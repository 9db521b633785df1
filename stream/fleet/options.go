package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"runtime"

	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
)

const (
	// MaxCameras is the maximum number of cameras in a fleet.
	MaxCameras = 10000
	// CamerasPerCore sets a node's default capacity. It suits streams of about 640x360.
	CamerasPerCore = 16
	// KeyVariable is the environment variable that supplies the key if the config has none.
	KeyVariable = "KINETRACE_FLEET_KEY"

	maxNameBytes  = 64
	leastKeyBytes = 16
)

// Policy is what a node does with its cameras when it loses contact with its fleet.
type Policy string

// The policies. The empty one means Watch.
const (
	Watch Policy = "watch" // keep them running, and mark their messages as lapsed
	Stop  Policy = "stop"  // stop them, so that two nodes never run the same camera
)

// Settings is the fleet's section of a config.
type Settings struct {
	// Name is empty for a recognizer that runs alone.
	Name string `yaml:"name"`
	// Key is the secret that encrypts the cameras' addresses and logins.
	Key string `yaml:"key"`
	// Node is this recognizer's name in the fleet. Capacity is the maximum number of cameras that
	// it runs.
	Node     string `yaml:"node"`
	Capacity int    `yaml:"capacity"`
	// WhenCutOff applies to this node alone.
	WhenCutOff Policy `yaml:"when_cut_off"`
}

// Check reports the first setting that cannot work.
func (s Settings) Check() error {
	switch {
	case len(s.Name) > maxNameBytes || message.Token(s.Name) != s.Name:
		return fmt.Errorf("a fleet's name has up to %d letters, digits, _ and -", maxNameBytes)
	case s.Key != "" && len(s.Key) < leastKeyBytes:
		return fmt.Errorf("the fleet's key must have at least %d characters; 'openssl rand -hex 16' makes one", leastKeyBytes)
	case len(s.Node) > message.MaxNameBytes:
		return fmt.Errorf("node may have at most %d bytes", message.MaxNameBytes)
	case s.Capacity < 0 || s.Capacity > camera.MaxCameras:
		return fmt.Errorf("capacity must be from 1 to %d cameras, or 0 for %d a core", camera.MaxCameras, CamerasPerCore)
	case s.WhenCutOff != "" && s.WhenCutOff != Watch && s.WhenCutOff != Stop:
		return fmt.Errorf("when_cut_off must be %s or %s", Watch, Stop)
	}
	return nil
}

// Options says which fleet is meant, and how to reach it.
type Options struct {
	Settings
	NATS link.Options
	// Replicas is the number of copies of a newly created bucket or object store; see
	// link.Replicated.
	Replicas int
	// Release is the program's version, which is only displayed.
	Release string
	// StateDir, if set, is where a node saves its cameras, so that it can start without NATS.
	StateDir string
	// Logger may be nil.
	Logger *slog.Logger
}

func (o Options) check() error {
	switch {
	case o.Name == "":
		return errors.New("no fleet is named: give --fleet, or a config with fleet.name")
	case o.NATS.URL == "":
		return errors.New("a fleet needs a NATS server that all its nodes reach: give --nats, or a config with nats.url")
	}
	return errors.Join(o.Check(), o.NATS.Check())
}

func (o Options) capacity() int {
	return cmp.Or(o.Capacity, min(CamerasPerCore*runtime.GOMAXPROCS(0), camera.MaxCameras))
}

// bucket names both the key-value bucket and the object store.
func (o Options) bucket() string {
	return message.EventStream(o.NATS.SubjectPrefix()) + "-fleet-" + o.Name
}
