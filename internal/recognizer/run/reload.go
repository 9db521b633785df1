package run

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/kinetrace/kinetrace/internal/recognizer/plan"
	"github.com/kinetrace/kinetrace/stream/camera"
)

// settleTime is how long files must be left alone before they are read, so that
// one is not caught half written.
const settleTime = 200 * time.Millisecond

// inputs holds the files that a plan was made from, as they were then. A file
// that was missing has nil.
type inputs map[string]os.FileInfo

func (in inputs) touch(path string) { in[path], _ = os.Stat(path) }

// again returns the same files as they are now.
func (in inputs) again() inputs {
	now := inputs{}
	for path := range in {
		now.touch(path)
	}
	return now
}

func (in inputs) equal(other inputs) bool {
	return maps.EqualFunc(in, other, func(a, b os.FileInfo) bool {
		if a == nil || b == nil {
			return a == b
		}
		// A pipe, such as a shell's <(...), cannot be read again.
		return !a.Mode().IsRegular() || os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
	})
}

// folders returns the folders to watch. Watching the files themselves would miss changes, since editors
// replace a file and Kubernetes repoints a symbolic link.
func (in inputs) folders() []string {
	var folders []string
	for path := range in {
		folders = append(folders, filepath.Dir(path))
		if target, err := filepath.EvalSymlinks(path); err == nil {
			folders = append(folders, filepath.Dir(target))
		}
	}
	return folders
}

// follow reloads when an input changes, and on SIGHUP, until ctx ends.
func (r *run) follow(ctx context.Context, loaded inputs) {
	w, err := newWatcher()
	if err != nil {
		r.log.Warn("cannot watch for changes: send SIGHUP to reload", "error", err)
	}
	defer w.close()
	// A change may have come before the watch.
	seen, look := loaded, time.After(0)
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.events:
		case <-w.errors: // events were lost
		case <-r.hangups:
			loaded = r.reload(ctx)
		case <-look:
			w.watch(loaded.folders())
			now := loaded.again()
			if now.equal(loaded) {
				look = nil
				continue
			}
			if now.equal(seen) {
				loaded = r.reload(ctx)
			}
			seen, look = now, nil
		}
		if look == nil {
			look = time.After(settleTime)
		}
	}
}

// reload applies the files if they are good, and returns what it read.
func (r *run) reload(ctx context.Context) inputs {
	read := inputs{}
	next, err := r.Plan(ctx, read.touch)
	if err == nil && len(next.Live) == 0 {
		err = errors.New("it has no live camera") // a file that is being rewritten can be empty for a moment
	}
	if err == nil {
		err = r.apply(ctx, next)
	}
	if ctx.Err() != nil {
		return read
	}
	r.service.Monitor().Reloaded(err)
	if err != nil {
		r.log.Error("the new config or bundle is bad, so the old one keeps running", "error", err)
		return read
	}
	r.log.Info("reloaded", "cameras", len(next.Live))
	r.warnOfLabels(next)
	r.warnOfNoPosture(next)
	sameSource := func(a, b camera.Camera) bool { return a.Source == b.Source }
	if next.Service != r.first.Service || !slices.EqualFunc(next.Files, r.first.Files, sameSource) {
		r.log.Warn("changes to nats, fleet, http, web, log, state_dir and video files take effect at the next start")
	}
	return read
}

func (r *run) apply(ctx context.Context, next *plan.Plan) error {
	base, err := r.base(ctx, next)
	if err != nil {
		return err
	}
	return r.service.Apply(next.Live, base)
}

// watcher reports changes in some folders. Its zero value reports none.
type watcher struct {
	notifier *fsnotify.Watcher
	events   <-chan fsnotify.Event
	errors   <-chan error
}

func newWatcher() (watcher, error) {
	n, err := fsnotify.NewWatcher()
	if err != nil {
		return watcher{}, err
	}
	return watcher{n, n.Events, n.Errors}, nil
}

// watch adds folders or, for one that is not there yet, the nearest above it.
func (w watcher) watch(folders []string) {
	for _, folder := range folders {
		for w.notifier != nil && w.notifier.Add(folder) != nil && filepath.Dir(folder) != folder {
			folder = filepath.Dir(folder)
		}
	}
}

func (w watcher) close() {
	if w.notifier != nil {
		_ = w.notifier.Close()
	}
}
