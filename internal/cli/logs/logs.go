// Package logs makes the recognizer's logger, which is structured and limits
// how often a line is repeated.
package logs

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// The same message about the same camera is logged up to burst times, and then once in each
	// interval.
	burst    = 10
	interval = 30 * time.Second
	// maxKinds limits how many distinct messages the rate limiter remembers.
	maxKinds = 1 << 14
	// subjectKey is the attribute that names the camera that a line is about.
	subjectKey = "camera"
)

// Options is the log's section of a config.
type Options struct {
	// Level is debug, info, warn or error, and Format text or json.
	Level  string `yaml:"level"`
	Format string `yaml:"format"`
}

// Check returns an error for an unknown level or format.
func (o Options) Check() error {
	if o.Level != "" && new(slog.Level).UnmarshalText([]byte(o.Level)) != nil {
		return errors.New("level must be debug, info, warn or error")
	}
	if o.Format != "" && !strings.EqualFold(o.Format, "text") && !strings.EqualFold(o.Format, "json") {
		return errors.New("format must be text or json")
	}
	return nil
}

// New returns a rate-limited logger. After lines were suppressed, the next one says how many.
func New(w io.Writer, o Options) *slog.Logger {
	level := slog.LevelInfo
	_ = level.UnmarshalText([]byte(o.Level)) // leaves the default if there is none
	options := &slog.HandlerOptions{Level: level}
	var h slog.Handler = slog.NewTextHandler(w, options)
	if strings.EqualFold(o.Format, "json") {
		h = slog.NewJSONHandler(w, options)
	}
	return slog.New(limited{Handler: h, limits: &limits{kinds: map[kind]*limit{}}})
}

type kind struct{ message, subject string }

type limit struct {
	*rate.Limiter
	suppressed int
}

type limits struct {
	mu    sync.Mutex
	kinds map[kind]*limit
}

func (ls *limits) allow(k kind, now time.Time) (allowed bool, suppressed int) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l := ls.kinds[k]
	if l == nil {
		if len(ls.kinds) >= maxKinds {
			clear(ls.kinds)
		}
		l = &limit{Limiter: rate.NewLimiter(rate.Every(interval), burst)}
		ls.kinds[k] = l
	}
	if !l.AllowN(now, 1) {
		l.suppressed++
		return false, 0
	}
	suppressed, l.suppressed = l.suppressed, 0
	return true, suppressed
}

type limited struct {
	slog.Handler
	limits  *limits
	subject string
}

func (h *limited) note(a slog.Attr) bool {
	if a.Key == subjectKey {
		h.subject = a.Value.String()
	}
	return true
}

func (h limited) Handle(ctx context.Context, r slog.Record) error {
	r.Attrs(h.note)
	allowed, suppressed := h.limits.allow(kind{r.Message, h.subject}, r.Time)
	if !allowed {
		return nil
	}
	if suppressed > 0 {
		r = r.Clone()
		r.AddAttrs(slog.Int("suppressed", suppressed))
	}
	return h.Handler.Handle(ctx, r)
}

func (h limited) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, a := range attrs {
		h.note(a)
	}
	h.Handler = h.Handler.WithAttrs(attrs)
	return h
}

func (h limited) WithGroup(name string) slog.Handler {
	h.Handler = h.Handler.WithGroup(name)
	return h
}
