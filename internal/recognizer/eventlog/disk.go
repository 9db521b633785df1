package eventlog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/internal/recognizer/clips"
	"github.com/kinetrace/kinetrace/internal/recognizer/statefile"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/wait"
)

const (
	// An event's id names its record and its snapshot, and a video's name its MP4 file and its spool.
	eventExtension, posterExtension, videoExtension, spoolExtension = ".json", ".jpg", ".mp4", ".shots"
	// flushInterval is how often open events are saved, and records that the disk refused are tried again.
	flushInterval = 2 * time.Second
)

// Open reads the events in a folder that is the event log's alone. It logs what it cannot read, and goes on.
func Open(dir string, r config.Retention, scratch clips.Scratch, log *slog.Logger) *Log {
	r.MaxAge, r.MaxMegabytes = cmp.Or(r.MaxAge, defaultAge), cmp.Or(r.MaxMegabytes, defaultMegabytes)
	l := &Log{dir: dir, retention: r, scratch: scratch, logger: log, wake: wait.NewBell(), encodable: wait.NewBell()}
	l.load()
	l.flush()
	ctx, stop := context.WithCancel(context.Background())
	l.stop = stop
	l.running.Go(func() { l.keep(ctx) })
	l.running.Go(func() { l.encodeAll(ctx) })
	return l
}

// Close saves the events and their images. The next [Open] makes the clips that are not ready.
func (l *Log) Close() {
	l.stop()
	l.mu.Lock()
	for _, e := range l.events {
		e.stopRecording()
	}
	l.mu.Unlock()
	l.running.Wait()
	l.flush()
}

func (l *Log) path(name, extension string) string {
	return filepath.Join(l.dir, message.Token(name)+extension)
}

func (l *Log) remove(name, extension string) {
	_ = os.Remove(l.path(name, extension)) // it may never have been saved, and a later start tries again
}

func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

func (l *Log) keep(ctx context.Context) {
	for ticks := time.Tick(flushInterval); ; l.flush() {
		select {
		case <-l.wake:
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

// flush brings the folder up to date, as far as the disk allows.
func (l *Log) flush() {
	l.flushing.Lock()
	defer l.flushing.Unlock()
	unsaved, expired, unused := l.settle(time.Now())
	for _, name := range unused {
		l.remove(name, videoExtension)
	}
	for _, e := range expired {
		l.remove(e.ID, posterExtension)
		l.remove(e.ID, eventExtension)
	}
	var err error
	for _, e := range unsaved {
		if err = l.saveEvent(e); err != nil {
			break
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil && l.fault == nil {
		l.logger.Warn("cannot save events for the web page; they wait in memory", "error", err)
	} else if err == nil && l.fault != nil {
		l.logger.Info("the web page's events are saved again")
	}
	l.fault = err
}

// settle applies the retention. It returns the events to write and to remove, and the videos that no event has any more.
func (l *Log) settle(now time.Time) (unsaved, expired []*Event, unused []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	expired = l.expire(now)
	used := map[string]bool{"": true}
	for _, e := range l.events {
		// Stop recording a full clip without waiting for the event's next message. The interval leaves time for
		// its last images to arrive.
		if _, to := e.span(); now.Sub(to) > flushInterval {
			e.stopRecording()
		}
		if used[e.Video] = true; e.dirty {
			unsaved = append(unsaved, e)
		}
	}
	for _, e := range expired {
		if !used[e.Video] {
			unused = append(unused, e.Video)
		}
	}
	return unsaved, expired, slices.Compact(unused)
}

func (l *Log) saveEvent(e *Event) error {
	l.mu.Lock()
	data, err := json.Marshal(e)
	e.dirty = false
	l.mu.Unlock()
	if err != nil {
		return err
	}
	if err = statefile.Write(l.path(e.ID, eventExtension), bytes.NewReader(data)); err != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		e.dirty = true
	}
	return err
}
