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
func (l *Log) load() {
	statefile.OpenFolder(l.logger, l.dir)
	entries, err := os.ReadDir(l.dir)
	if err != nil && !statefile.Missing(err) {
		l.logger.Error("some earlier events cannot be read", "error", err)
	}
	for _, entry := range entries {
		if name := entry.Name(); filepath.Ext(name) == eventExtension {
			if e := l.loadEvent(filepath.Join(l.dir, name)); e != nil {
				l.events = append(l.events, e)
			}
		}
	}
	slices.SortFunc(l.events, func(a, b *Event) int { return a.Since.Compare(b.Since) })
	named := map[string]bool{}
	for _, e := range l.events {
		named[l.path(e.ID, eventExtension)], named[l.path(e.ID, posterExtension)], named[l.path(e.Video, videoExtension)] = true, true, true
		if spool := l.path(e.Video, spoolExtension); e.Clip == Pending && !named[spool] {
			named[spool] = true
			l.unfinished = append(l.unfinished, &video{name: e.Video, camera: e.Camera, spooled: true, bytes: sizeOf(spool)})
		}
	}
	// A file that no event refers to may belong to an event whose record cannot be read. So it is kept for max_age too.
	for _, entry := range entries {
		path := filepath.Join(l.dir, entry.Name())
		info, err := entry.Info()
		if err == nil && !named[path] && (strings.HasPrefix(entry.Name(), ".") || time.Since(info.ModTime()) > l.retention.MaxAge) {
			_ = os.Remove(path) // the next start tries again
		}
	}
}

// loadEvent returns nil for a file that does not tell which event it is.
func (l *Log) loadEvent(path string) *Event {
	e, err := statefile.ReadJSON[Event](path)
	known := path == l.path(e.ID, eventExtension) && e.Label != ""
	if err == nil && !known {
		err = statefile.Damaged(path, "it is not this event's record")
	}
	switch {
	case err == nil:
	case !errors.Is(err, statefile.ErrDamaged):
		l.logger.Error("an event cannot be read, and is left as it is", "error", err)
		return nil
	case known:
		if info, err := os.Stat(path); err == nil && e.Since.IsZero() {
			e.Since = info.ModTime()
		}
		e.dirty = true
		statefile.Discard(l.logger, path, "some details of an event", err)
	default:
		statefile.Discard(l.logger, path, "an event", err)
		return nil
	}
	if e.Reason = cmp.Or(e.Reason, message.Recovered); e.Clip != "" {
		e.Video = cmp.Or(e.Video, e.ID)
	}
	if e.Clip == Ready {
		l.checkClip(&e)
	}
	return &e
}

// checkClip measures an event's pictures, and sets aside those that are damaged.
func (l *Log) checkClip(e *Event) {
	video, poster := l.path(e.Video, videoExtension), l.path(e.ID, posterExtension)
	switch err := clips.Check(video); {
	case errors.Is(err, statefile.ErrDamaged):
		e.Clip, e.dirty = Failed, true
		statefile.Discard(l.logger, video, "an event's clip", err)
	case statefile.Missing(err):
		e.Clip, e.dirty = Failed, true
		l.logger.Warn("an event's clip is gone", "camera", e.Camera, "error", err)
	}
	if err := clips.CheckPoster(poster); errors.Is(err, statefile.ErrDamaged) {
		statefile.Discard(l.logger, poster, "an event's snapshot", err)
	}
	e.videoBytes, e.posterBytes = sizeOf(video), sizeOf(poster)
}
