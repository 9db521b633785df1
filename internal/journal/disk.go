package journal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/kinetrace/kinetrace/internal/clip"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/preview"
	"github.com/kinetrace/kinetrace/stream/wait"
)

const (
	eventExtension, clipExtension = ".json", ".mp4"
	// The defaults of a [Retention].
	defaultAge, defaultMegabytes = 7 * 24 * time.Hour, 1000
	// sweepInterval is the longest that an event outlasts its age.
	sweepInterval = time.Minute
)

// Retention limits what is kept. The oldest events go first, and a zero stands for the default.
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

// recorded is the shots of an event.
type recorded struct {
	id    string
	shots []*preview.Shot
}

// Open reads the events in a folder that is the journal's alone, and removes what a crash left there.
func Open(dir string, r Retention, scratch clip.Scratch, log *slog.Logger) (*Journal, error) {
	r.MaxAge, r.MaxMegabytes = cmp.Or(r.MaxAge, defaultAge), cmp.Or(r.MaxMegabytes, defaultMegabytes)
	j := &Journal{dir: dir, retention: r, scratch: scratch, log: log, wake: wait.NewBell(), waiting: make(chan recorded, mostWaiting)}
	if err := j.load(); err != nil {
		return nil, err
	}
	j.flush()
	ctx, stop := context.WithCancel(context.Background())
	j.stop = stop
	j.running.Go(func() { j.keep(ctx) })
	j.running.Go(func() { j.encode(ctx) })
	return j, nil
}

// Close saves the events, and gives up the clips that are not ready.
func (j *Journal) Close() {
	j.stop()
	j.running.Wait()
	j.flush()
}

func (j *Journal) path(id, extension string) string {
	return filepath.Join(j.dir, message.Token(id)+extension)
}

func (j *Journal) load() error {
	if err := os.MkdirAll(j.dir, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(j.dir)
	kept := map[string]bool{}
	for _, entry := range entries {
		path, e := filepath.Join(j.dir, entry.Name()), &Event{}
		if !strings.HasSuffix(path, eventExtension) {
			continue
		}
		if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, e) != nil || path != j.path(e.ID, eventExtension) {
			continue
		}
		video := j.path(e.ID, clipExtension)
		if e.bytes = sizeOf(video); e.Clip != "" && (e.Clip == Pending || e.bytes == 0) {
			e.Clip, e.bytes = Failed, 0
		}
		e.Reason = cmp.Or(e.Reason, message.Recovered)
		kept[path], kept[video], kept[clip.Poster(video)] = true, e.Clip == Ready, e.Clip == Ready
		j.events = append(j.events, e)
	}
	for _, entry := range entries {
		if path := filepath.Join(j.dir, entry.Name()); !kept[path] {
			_ = os.Remove(path) // the next start tries again
		}
	}
	slices.SortFunc(j.events, func(a, b *Event) int { return a.Since.Compare(b.Since) })
	return err
}

// sizeOf is that of a clip and its poster.
func sizeOf(video string) (bytes int64) {
	for _, path := range []string{video, clip.Poster(video)} {
		if info, err := os.Stat(path); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}

func (j *Journal) keep(ctx context.Context) {
	for sweeps := time.Tick(sweepInterval); ; j.flush() {
		select {
		case <-j.wake:
		case <-sweeps:
		case <-ctx.Done():
			return
		}
	}
}

// flush brings the folder up to date.
func (j *Journal) flush() {
	changed, expired := j.settle(time.Now())
	for _, id := range expired {
		_ = os.Remove(j.path(id, eventExtension)) // it may never have been saved
		clip.Clip{Path: j.path(id, clipExtension)}.Remove()
	}
	for _, e := range changed {
		data, err := json.Marshal(e)
		if err == nil {
			err = renameio.WriteFile(j.path(e.ID, eventExtension), data, 0o600, renameio.WithTempDir(j.dir))
		}
		if j.note(&j.eventFault, err); err != nil {
			j.log.Warn("cannot save an event for the web page", "error", err)
		}
	}
}

// settle applies the retention, and returns what to write and what to remove.
func (j *Journal) settle(now time.Time) (changed []Event, expired []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	count, bytes := len(j.events), int64(0)
	for _, e := range j.events {
		bytes += e.bytes
	}
	j.events = slices.DeleteFunc(j.events, func(e *Event) bool {
		over := count > MaxEvents || now.Sub(e.Since) > j.retention.MaxAge || e.bytes > 0 && float64(bytes) > j.retention.MaxMegabytes*1e6
		if over && e.Reason != "" {
			count, bytes, expired = count-1, bytes-e.bytes, append(expired, e.ID)
			j.revision++
			return true
		}
		if e.dirty {
			e.dirty, changed = false, append(changed, *e)
		}
		return false
	})
	return changed, expired
}

// encodeLater ends an event's tape.
func (j *Journal) encodeLater(e *Event) {
	select {
	case j.waiting <- recorded{e.ID, e.tape.Stop()}:
	default:
		e.Clip = Failed
		j.log.Warn("an event gets no clip, since too many are waiting to be encoded", "camera", e.Camera)
	}
	e.tape = nil
}

func (j *Journal) encode(ctx context.Context) {
	for {
		select {
		case r := <-j.waiting:
			j.saveClip(ctx, r)
		case <-ctx.Done():
			return
		}
	}
}

func (j *Journal) saveClip(ctx context.Context, r recorded) {
	state, saved := Ready, clip.Clip{Path: j.path(r.id, clipExtension)}
	made, err := j.scratch.FromShots(ctx, r.shots)
	if err == nil {
		defer made.Remove()
		err = errors.Join(os.Rename(made.Path, saved.Path), os.Rename(clip.Poster(made.Path), clip.Poster(saved.Path)))
	}
	if !errors.Is(err, clip.ErrTooShort) {
		j.note(&j.clipFault, err)
	}
	if err != nil {
		state = Failed
		if saved.Remove(); ctx.Err() == nil {
			j.log.Warn("cannot save an event's clip", "error", err)
		}
	}
	bytes := sizeOf(saved.Path)
	if !j.update(r.id, func(e *Event) { e.Clip, e.bytes = state, bytes }) {
		saved.Remove()
	}
}
