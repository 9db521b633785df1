package teach

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/recognizer/refusal"
	"github.com/kinetrace/kinetrace/internal/recognizer/statefile"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/vision/pose"
	"github.com/kinetrace/kinetrace/vision/pose/modelfile"
)

// Progress is how far the latest training has come. It ends with a bundle's id or
// an error, unless the training is cancelled.
type Progress struct {
	Running bool    `json:"running"`
	Stage   string  `json:"stage,omitempty"`
	Share   float64 `json:"share"`
	Bundle  string  `json:"bundle,omitempty"`
	Error   string  `json:"error,omitempty"`
}

// Training runs one training at a time, in the background. It is safe for concurrent use.
type Training struct {
	cacheDir string
	log      *slog.Logger
	running  sync.WaitGroup

	mu       sync.Mutex
	progress Progress
	cancel   context.CancelFunc
	closed   bool
}

// NewTraining returns one that keeps its feature cache in a folder.
func NewTraining(cacheDir string, log *slog.Logger) *Training {
	return &Training{cacheDir: cacheDir, log: log, cancel: func() {}}
}

// Start trains on the examples, compares the result with the current bundle, which is
// known to have been trained on the videos in seen, and gives the outcome to save.
func (t *Training) Start(examples *Folder, current *bundle.Bundle, seen []string, save func(Outcome) (id string, err error)) error {
	all, err := examples.List()
	if err != nil {
		return err
	}
	if err := CheckEnough(all); err != nil {
		return err
	}
	o := order{Data: examples.Dir(), Cache: featurecache.Cache(t.cacheDir), Seen: seen}
	if o.Current, _, err = current.File(); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.progress.Running || t.closed {
		return refusal.Conflict.Errorf("a training is under way")
	}
	ctx, cancel := context.WithCancel(context.Background())
	t.progress, t.cancel = Progress{Running: true, Stage: "Starting"}, cancel
	t.running.Go(func() {
		defer cancel()
		t.set(t.run(ctx, o, save))
	})
	return nil
}

// run returns the progress at the end.
func (t *Training) run(ctx context.Context, o order, save func(Outcome) (string, error)) (end Progress) {
	statefile.OpenFolder(t.log, t.cacheDir)
	// The job cannot download. Without the network it trains on motion alone, and notes that.
	if err := pose.Prepare(ctx, feature.Settings{Network: feature.PoseNetwork}, t.showDownload); err != nil && ctx.Err() == nil {
		t.log.Warn("the training cannot use posture", "cause", err)
	}
	outcome, err := Job.Run(ctx, o, func(stage string, share float64) { t.set(Progress{Running: true, Stage: stage, Share: share}) })
	if err == nil {
		end.Bundle, err = save(outcome)
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		t.log.Warn("the training failed", "error", err)
		end.Error = err.Error()
	}
	return end
}

func (t *Training) showDownload(notice string) (progress func(share float64), done func()) {
	t.set(Progress{Running: true, Stage: "Downloading the pose network"})
	return modelfile.Log(t.log)(notice)
}

func (t *Training) set(p Progress) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.progress = p
}

// Progress returns that of the latest training.
func (t *Training) Progress() Progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.progress
}

// Cancel stops the training that is under way, if any. It does not wait.
func (t *Training) Cancel() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cancel()
}

// Close cancels the training, waits for its end, and lets no other start.
func (t *Training) Close() {
	t.mu.Lock()
	t.closed = true
	t.cancel()
	t.mu.Unlock()
	t.running.Wait()
}
