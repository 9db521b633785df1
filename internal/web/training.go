package web

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"github.com/kinetrace/kinetrace/internal/recognizer/statefile"
	"github.com/kinetrace/kinetrace/internal/recognizer/teach"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
)

// reportPolicy allows what a report holds, which is styles and pictures, and lets the page frame it.
const reportPolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'; sandbox"

// progress is how far the latest training has come. It ends with a bundle or an error, unless it is cancelled.
type progress struct {
	Running bool    `json:"running"`
	Stage   string  `json:"stage,omitempty"`
	Share   float64 `json:"share"`
	Bundle  string  `json:"bundle,omitempty"`
	Error   string  `json:"error,omitempty"`
}

type training struct {
	cache    featurecache.Cache
	mu       sync.Mutex
	progress progress
	cancel   context.CancelFunc
}

func (t *training) now() progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.progress
}

func (t *training) set(p progress) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.progress = p
}

func trainable(all []teach.Example) error {
	var labels []string
	for _, e := range all {
		labels = append(labels, e.Label)
	}
	return teach.Check(labels)
}

func (p *Page) postTraining(w http.ResponseWriter, _ *http.Request) error {
	all, err := p.examples.List()
	if err != nil {
		return err
	}
	if err := trainable(all); err != nil {
		return refusal{err, http.StatusConflict}
	}
	t := &p.training
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.progress.Running || p.life.Err() != nil {
		return refuse(http.StatusConflict, "a training is under way")
	}
	ctx, cancel := context.WithCancel(p.life)
	t.progress, t.cancel = progress{Running: true, Stage: "Starting"}, cancel
	p.running.Go(func() {
		defer cancel()
		id, err := p.train(ctx)
		if ended := (progress{Bundle: id}); err == nil || errors.Is(err, context.Canceled) {
			t.set(ended)
			return
		}
		p.options.Log.Warn("the training failed", "error", err)
		t.set(progress{Error: err.Error()})
	})
	w.WriteHeader(http.StatusAccepted)
	return nil
}

func (p *Page) train(ctx context.Context) (string, error) {
	active, seen := p.history.Active()
	current, _, err := active.File()
	if err != nil {
		return "", err
	}
	statefile.OpenFolder(p.options.Log, string(p.training.cache))
	order := teach.Order{Data: p.examples.Dir(), Cache: p.training.cache, Current: current, Seen: seen}
	outcome, err := teach.Job.Run(ctx, order, func(stage string, share float64) { p.training.set(progress{Running: true, Stage: stage, Share: share}) })
	if err != nil {
		return "", err
	}
	return p.history.Add(outcome)
}

func (p *Page) deleteTraining(w http.ResponseWriter, _ *http.Request) error {
	p.training.mu.Lock()
	defer p.training.mu.Unlock()
	if p.training.progress.Running {
		p.training.cancel()
	}
	return done(w, nil)
}

func (p *Page) getReport(w http.ResponseWriter, r *http.Request) error {
	_, report, err := p.history.Files(r.PathValue("id"))
	if err != nil {
		return err
	}
	w.Header().Set("Content-Security-Policy", reportPolicy)
	return serveFile(w, r, report, "text/html; charset=utf-8")
}

func (p *Page) getBundle(w http.ResponseWriter, r *http.Request) error {
	file, _, err := p.history.Files(r.PathValue("id"))
	if err != nil {
		return err
	}
	w.Header().Set("Content-Disposition", `attachment; filename="actions.bundle"`)
	return serveFile(w, r, file, "application/octet-stream")
}

func (p *Page) postActivation(w http.ResponseWriter, r *http.Request) error {
	return done(w, p.switchBundle(func() error { return p.history.Activate(r.PathValue("id")) }))
}

func (p *Page) postRollBack(w http.ResponseWriter, _ *http.Request) error {
	return done(w, p.switchBundle(p.history.RollBack))
}
