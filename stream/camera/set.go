package camera

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/kinetrace/kinetrace/stream/link"
	"github.com/kinetrace/kinetrace/stream/message"
)

// MaxCameras is the most live cameras in a set. Each is a process.
const MaxCameras = 512

// Set is the live cameras that are running. It is safe for concurrent use. The
// program must serve worker.Command.
type Set struct {
	publish Publish
	log     *slog.Logger

	changing sync.Mutex // held throughout Apply and Close
	closed   bool

	mu      sync.Mutex // guards changes of running, so that Snapshots never waits for a camera
	running map[string]*live
}

// NewSet returns a set without cameras. The logger may be nil.
func NewSet(publish Publish, log *slog.Logger) *Set {
	return &Set{publish: publish, log: link.OrDiscard(log), running: map[string]*live{}}
}

// CheckLive says why these cameras cannot make a set, if they cannot.
func CheckLive(cameras []Camera) error {
	if len(cameras) > MaxCameras {
		return fmt.Errorf("there are %d live cameras, and the limit is %d", len(cameras), MaxCameras)
	}
	seen := map[string]bool{}
	for _, c := range cameras {
		if c.Kind == File || seen[c.Name] {
			return fmt.Errorf("camera %q is a file, or is named twice", c.Name)
		}
		seen[c.Name] = true
	}
	return nil
}

// Apply makes these the running cameras, which are told apart by name. An unchanged camera is not
// disturbed. One that has changed or gone ends its events as
// reconfigured, and it keeps its connection unless its source has changed. Apply
// returns once those that have gone have stopped. After an error nothing has changed.
func (s *Set) Apply(desired []Camera) error {
	if err := CheckLive(desired); err != nil {
		return err
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	if s.closed {
		return errors.New("the cameras have been stopped")
	}
	s.apply(desired, message.Reconfigured)
	return nil
}

// Close stops every camera, and ends their events as shut down.
func (s *Set) Close() {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.closed = true
	s.apply(nil, message.Shutdown)
}

func (s *Set) apply(desired []Camera, reason message.Reason) {
	// Those that go are stopped first: a new one may want the same device.
	var stopping sync.WaitGroup
	next := map[string]*live{}
	for _, c := range desired {
		next[c.Name] = s.running[c.Name]
	}
	for name, l := range s.running {
		if next[name] == nil {
			stopping.Go(func() { l.stop(reason) })
		}
	}
	stopping.Wait()
	for _, c := range desired {
		if l := next[c.Name]; l != nil {
			l.changes <- c
		} else {
			next[c.Name] = startLive(c, s.publish, s.log)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = next
}

// Snapshots returns the state of each camera, sorted by name.
func (s *Set) Snapshots() []Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []Snapshot
	for _, l := range s.running {
		all = append(all, *l.shared.Load())
	}
	slices.SortFunc(all, func(a, b Snapshot) int { return cmp.Compare(a.Name, b.Name) })
	return all
}
