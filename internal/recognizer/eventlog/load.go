package eventlog

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kinetrace/kinetrace/internal/recognizer/clips"
	"github.com/kinetrace/kinetrace/internal/recognizer/statefile"
	"github.com/kinetrace/kinetrace/stream/message"
)

// load reads the events of earlier runs, and queues the spools that were not encoded.
func (j *Journal) load() {
	statefile.OpenFolder(j.log, j.dir)
	entries, err := os.ReadDir(j.dir)
	if err != nil && !statefile.Missing(err) {
		j.log.Error("some earlier events cannot be read", "error", err)
	}
	for _, entry := range entries {
		if name := entry.Name(); filepath.Ext(name) == eventExtension {
			if e := j.loadEvent(filepath.Join(j.dir, name)); e != nil {
				j.events = append(j.events, e)
			}
		}
	}
	slices.SortFunc(j.events, func(a, b *Event) int { return a.Since.Compare(b.Since) })
	named := map[string]bool{}
	for _, e := range j.events {
		named[j.path(e.ID, eventExtension)], named[j.path(e.ID, posterExtension)], named[j.path(e.Video, videoExtension)] = true, true, true
		if spool := j.path(e.Video, spoolExtension); e.Clip == Pending && !named[spool] {
			named[spool] = true
			j.unfinished = append(j.unfinished, &video{name: e.Video, camera: e.Camera, spooled: true, bytes: sizeOf(spool)})
		}
	}
	// A file that no event names may belong to one that cannot be read, so it stays for as long as that would.
	for _, entry := range entries {
		path := filepath.Join(j.dir, entry.Name())
		info, err := entry.Info()
		if err == nil && !named[path] && (strings.HasPrefix(entry.Name(), ".") || time.Since(info.ModTime()) > j.retention.MaxAge) {
			_ = os.Remove(path) // the next start tries again
		}
	}
}

// loadEvent returns nil for a file that does not tell which event it is.
func (j *Journal) loadEvent(path string) *Event {
	e, err := statefile.ReadJSON[Event](path)
	known := path == j.path(e.ID, eventExtension) && e.Label != ""
	if err == nil && !known {
		err = statefile.Damaged(path, "it is not this event's record")
	}
	switch {
	case err == nil:
	case !errors.Is(err, statefile.ErrDamaged):
		j.log.Error("an event cannot be read, and is left as it is", "error", err)
		return nil
	case known:
		if info, err := os.Stat(path); err == nil && e.Since.IsZero() {
			e.Since = info.ModTime()
		}
		e.dirty = true
		statefile.Discard(j.log, path, "some details of an event", err)
	default:
		statefile.Discard(j.log, path, "an event", err)
		return nil
	}
	if e.Reason = cmp.Or(e.Reason, message.Recovered); e.Clip != "" {
		e.Video = cmp.Or(e.Video, e.ID)
	}
	if e.Clip == Ready {
		j.checkClip(&e)
	}
	return &e
}

// checkClip measures an event's pictures, and sets aside those that are damaged.
func (j *Journal) checkClip(e *Event) {
	video, poster := j.path(e.Video, videoExtension), j.path(e.ID, posterExtension)
	switch err := clips.Check(video); {
	case errors.Is(err, statefile.ErrDamaged):
		e.Clip, e.dirty = Failed, true
		statefile.Discard(j.log, video, "an event's clip", err)
	case statefile.Missing(err):
		e.Clip, e.dirty = Failed, true
		j.log.Warn("an event's clip is gone", "camera", e.Camera, "error", err)
	}
	if err := clips.CheckPoster(poster); errors.Is(err, statefile.ErrDamaged) {
		statefile.Discard(j.log, poster, "an event's snapshot", err)
	}
	e.videoBytes, e.posterBytes = sizeOf(video), sizeOf(poster)
}
