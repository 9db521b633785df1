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

// Open reads the events in a folder that is the journal's alone. It logs what it cannot read, and goes on.
func Open(dir string, r config.Retention, scratch clips.Scratch, log *slog.Logger) *Journal {
	r.MaxAge, r.MaxMegabytes = cmp.Or(r.MaxAge, defaultAge), cmp.Or(r.MaxMegabytes, defaultMegabytes)
	j := &Journal{dir: dir, retention: r, scratch: scratch, log: log, wake: wait.NewBell(), encodable: wait.NewBell()}
	j.load()
	j.flush()
	ctx, stop := context.WithCancel(context.Background())
	j.stop = stop
	j.running.Go(func() { j.keep(ctx) })
	j.running.Go(func() { j.encodeAll(ctx) })
	return j
}

// Close saves the events and their images. The next [Open] makes the clips that are not ready.
func (j *Journal) Close() {
	j.stop()
	j.mu.Lock()
	for _, e := range j.events {
		e.stopRecording()
	}
	j.mu.Unlock()
	j.running.Wait()
	j.flush()
}

func (j *Journal) path(name, extension string) string {
	return filepath.Join(j.dir, message.Token(name)+extension)
}

func (j *Journal) remove(name, extension string) {
	_ = os.Remove(j.path(name, extension)) // it may never have been saved, and a later start tries again
}

func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

func (j *Journal) keep(ctx context.Context) {
	for ticks := time.Tick(flushInterval); ; j.flush() {
		select {
		case <-j.wake:
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

// flush brings the folder up to date, as far as the disk allows.
func (j *Journal) flush() {
	j.flushing.Lock()
	defer j.flushing.Unlock()
	unsaved, expired, unused := j.settle(time.Now())
	for _, name := range unused {
		j.remove(name, videoExtension)
	}
	for _, e := range expired {
		j.remove(e.ID, posterExtension)
		j.remove(e.ID, eventExtension)
	}
	var err error
	for _, e := range unsaved {
		if err = j.saveEvent(e); err != nil {
			break
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if err != nil && j.fault == nil {
		j.log.Warn("cannot save events for the web page; they wait in memory", "error", err)
	} else if err == nil && j.fault != nil {
		j.log.Info("the web page's events are saved again")
	}
	j.fault = err
}

// settle applies the retention. It returns the events to write and to remove, and the videos that no event has any more.
func (j *Journal) settle(now time.Time) (unsaved, expired []*Event, unused []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	expired = j.expire(now)
	used := map[string]bool{"": true}
	for _, e := range j.events {
		// An event's messages may be far apart. The interval leaves time for the last images to come.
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

func (j *Journal) saveEvent(e *Event) error {
	j.mu.Lock()
	data, err := json.Marshal(e)
	e.dirty = false
	j.mu.Unlock()
	if err != nil {
		return err
	}
	if err = statefile.Write(j.path(e.ID, eventExtension), bytes.NewReader(data)); err != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		e.dirty = true
	}
	return err
}
