// Package recognizer is the running service. A [Service] owns the cameras, the
// active bundle and the way out to NATS, and the events, examples and trained
// bundles that are kept in the state folder.
//
// Everything that changes a recognizer calls the service: a config that is
// reloaded (package run), a fleet (fleet.go), the demo, and the web page's API.
// The service knows nothing of flags, config files or HTTP.
package recognizer

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/internal/recognizer/bundles"
	"github.com/kinetrace/kinetrace/internal/recognizer/clips"
	"github.com/kinetrace/kinetrace/internal/recognizer/eventlog"
	"github.com/kinetrace/kinetrace/internal/recognizer/job"
	"github.com/kinetrace/kinetrace/internal/recognizer/monitor"
	"github.com/kinetrace/kinetrace/internal/recognizer/teach"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/bus"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/fleet"
	"github.com/kinetrace/kinetrace/stream/message"
)

// Jobs are the functions that a service runs in child processes. The program must serve them.
var Jobs = []job.Servable{clips.Job, teach.Job}

// Options configures [Open].
type Options struct {
	NATS bus.Options
	// Node is set for a node of a fleet, which then gives the cameras: see [Service.RunNode].
	Node *fleet.Node
	// StateDir is where events, examples and trained bundles are kept. Without one, a
	// service only plays files, and the methods for the web page must not be called.
	StateDir  string
	Retention config.Retention
	// Base is the bundle that an activation replaces. It is needed with a StateDir.
	Base bundles.Base
	Log  *slog.Logger

	// Published, if set, is given each message that was published. It must not wait.
	Published func(*message.Message)
	// Failed is told of a message that could not be published, unless the bus has reported that itself.
	Failed func(*message.Message, error)
	// Unprinted, if set, counts for the metrics the lines that Published has had to leave out.
	Unprinted func() uint64
}

// Service is a recognizer at work. It is safe for concurrent use.
type Service struct {
	options Options
	log     *slog.Logger
	bus     *bus.Bus
	cameras *camera.Set
	monitor *monitor.Monitor

	// These are zero without a state folder.
	events   *eventlog.Log
	bundles  *bundles.Store
	examples *teach.Folder
	uploads  *teach.Uploads
	training *teach.Training
	scratch  clips.Scratch

	changing    sync.Mutex // held while the cameras or the bundle change; guards the next two lines
	base        bundles.Base
	live, files []camera.Camera
	// sources has the cameras by name, and active the bundle of those that have none of their own.
	sources atomic.Pointer[map[string]source]
	active  atomic.Pointer[bundle.Bundle]
}

// Open starts a service that has no cameras yet, and ends the events that an earlier
// run left open. The context bounds only the opening. Its errors include outbox.ErrLocked.
// Neither a damaged file nor a full disk makes it fail.
func Open(ctx context.Context, o Options) (_ *Service, err error) {
	if o.NATS.Logger = o.Log; o.Node != nil {
		o.NATS.Leases = o.Node
	}
	s := &Service{options: o, log: o.Log, base: o.Base}
	// The bus comes first, since it locks the state folder.
	if s.bus, err = bus.Open(ctx, o.NATS); err != nil {
		return nil, err
	}
	s.sources.Store(&map[string]source{})
	s.cameras = camera.NewSet(s.publish, s.log)
	subject := monitor.Subject{Cameras: s.cameras.Snapshots, Bus: s.bus.Stats, Unprinted: o.Unprinted}
	if o.Node != nil {
		subject.Fleet = o.Node.Stats
	}
	if o.StateDir != "" {
		if err := s.openState(); err != nil {
			return nil, errors.Join(err, s.bus.Close())
		}
		subject.Storage = s.events.Problems
	}
	s.monitor = monitor.New(subject)
	if err := s.endOpenEvents(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Service) openState() error {
	dir, err := filepath.Abs(s.options.StateDir)
	if err != nil {
		return err
	}
	s.scratch = clips.NewScratch(filepath.Join(dir, "unfinished-clips"))
	s.examples = teach.Open(filepath.Join(dir, "examples"), s.log)
	s.uploads = teach.NewUploads(s.scratch)
	s.training = teach.NewTraining(filepath.Join(dir, "features"), s.log)
	s.bundles = bundles.Open(dir, s.log)
	s.bundles.Rebase(s.base)
	s.events = eventlog.Open(filepath.Join(dir, "timeline"), s.options.Retention, s.scratch, s.log)
	return nil
}

// Close stops the cameras and any training, ends the open events, and delivers them.
func (s *Service) Close() error {
	if s.cameras.Close(); s.events != nil {
		s.training.Close()
		s.events.Close()
		s.uploads.Clear()
	}
	err := s.bus.Close()
	if errors.Is(err, bus.ErrWaiting) {
		s.log.Warn("stopped before NATS had everything", "detail", err)
		return nil
	}
	return err
}

// NATS returns where subscribers connect, without credentials.
func (s *Service) NATS() string { return s.bus.URL() }

// Monitor returns the service's metrics and health.
func (s *Service) Monitor() *monitor.Monitor { return s.monitor }

// endOpenEvents ends the events that are open although no camera is deciding them.
func (s *Service) endOpenEvents() error {
	ends, err := s.bus.Recover()
	for _, end := range ends {
		s.keep(end)
		s.tell(end)
	}
	return err
}

// publish is where every message of every camera goes.
func (s *Service) publish(m *message.Message) {
	switch err := s.bus.Publish(m); {
	case err == nil:
		s.monitor.Published(m)
		s.keep(m)
		s.tell(m)
	case errors.Is(err, bus.ErrRefused): // the bus has logged it, and the event log is the one place left for it
		s.keep(m)
	case errors.Is(err, bus.ErrNotHeld): // the node is about to stop the camera
	default:
		s.options.Failed(m, err)
	}
}

// keep gives a message to its camera's feed and to the event log.
func (s *Service) keep(m *message.Message) {
	if s.events == nil {
		return
	}
	f := (*s.sources.Load())[m.Camera].feed
	if f != nil {
		f.Observe(m)
	}
	s.events.Observe(m, f)
}

func (s *Service) tell(m *message.Message) {
	if s.options.Published != nil {
		s.options.Published(m)
	}
}
