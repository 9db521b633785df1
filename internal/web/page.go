// Package web is the recognizer's web page and the JSON API behind it. A [Page]
// stands between the plan and the running cameras: it gives each camera a feed
// and the active bundle, and is told of every message.
package web

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/internal/recognizer/bundles"
	"github.com/kinetrace/kinetrace/internal/recognizer/clips"
	"github.com/kinetrace/kinetrace/internal/recognizer/eventlog"
	"github.com/kinetrace/kinetrace/internal/recognizer/feed"
	"github.com/kinetrace/kinetrace/internal/recognizer/job"
	"github.com/kinetrace/kinetrace/internal/recognizer/teach"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/web/access"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/message"
)

// defaultUploadMegabytes is a few minutes of a phone's video.
const defaultUploadMegabytes = 500

// Jobs are those that the program must serve.
var Jobs = []job.Servable{clips.Job, teach.Job}

// Options configures [Open].
type Options struct {
	config.Web
	// Dir is the state folder, which nobody else is using.
	Dir string
	Log *slog.Logger
	// Base is the bundle that activations replace.
	Base   *bundle.Bundle
	Origin bundles.Origin
	// Apply runs live cameras, as [camera.Set.Apply] does.
	Apply func([]camera.Camera) error
	// Problems, which may be nil, returns what is wrong with the recognizer, as plain
	// sentences for the page's banner. It is called several times a second for each viewer.
	Problems func() []string
}

// Page is safe for concurrent use.
type Page struct {
	options   Options
	guard     *access.Guard
	madeToken string // or "", if one is configured
	scratch   clips.Scratch
	examples  *teach.Folder
	history   *bundles.History
	journal   *eventlog.Journal
	uploads   uploads
	training  training

	// life ends with the page, and with it all that running counts.
	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	changing    sync.Mutex // held while the bundle or the cameras change
	live, files []camera.Camera
	sources     atomic.Pointer[map[string]source]
	active      atomic.Pointer[bundle.Bundle]
}

// source is a camera as it was planned, and its feed.
type source struct {
	camera.Camera
	feed *feed.Feed
	// follows says that it runs the active bundle, and not one of its own.
	follows bool
}

// Open reads the examples, bundles and events of earlier runs. Neither a damaged file nor a full disk makes it fail.
func Open(o Options) (_ *Page, err error) {
	o.UploadMegabytes = cmp.Or(o.UploadMegabytes, defaultUploadMegabytes)
	if o.Dir, err = filepath.Abs(o.Dir); err != nil {
		return nil, err
	}
	p := &Page{options: o}
	p.training.cache = featurecache.Cache(filepath.Join(o.Dir, "features"))
	p.scratch = clips.NewScratch(filepath.Join(o.Dir, "unfinished-clips"))
	p.examples = teach.Open(filepath.Join(o.Dir, "examples"), o.Log)
	p.history = bundles.Open(o.Dir, o.Log)
	p.journal = eventlog.Open(filepath.Join(o.Dir, "timeline"), o.Retention, p.scratch, o.Log)
	p.life, p.stop = context.WithCancel(context.Background())
	p.guard = p.newGuard()
	p.sources.Store(&map[string]source{})
	p.history.Rebase(o.Base, o.Origin)
	return p, nil
}

// Close stops a training, and saves the events. Call it after the cameras have stopped.
func (p *Page) Close() {
	p.training.mu.Lock() // so that none starts from now on
	p.stop()
	p.training.mu.Unlock()
	p.running.Wait()
	p.journal.Close()
	p.uploads.clear()
}

// Apply runs these live cameras. Those with the base bundle get the active one.
func (p *Page) Apply(live []camera.Camera, base *bundle.Bundle, origin bundles.Origin) error {
	p.changing.Lock()
	defer p.changing.Unlock()
	p.options.Base, p.options.Origin = base, origin
	p.history.Rebase(base, origin)
	if active, _ := p.history.Active(); active != base {
		p.options.Log.Info("a bundle that was activated on the web page is in use", "bundle", active.ID, "instead_of", base.ID)
	}
	return p.apply(live)
}

// Adopt shows files that are played in real time, and returns them ready for [camera.PlayFile].
func (p *Page) Adopt(files []camera.Camera) []camera.Camera {
	p.changing.Lock()
	defer p.changing.Unlock()
	p.files = files
	return p.connect(p.live)[len(p.live):]
}

func (p *Page) apply(live []camera.Camera) error {
	if err := camera.CheckLive(live); err != nil {
		return err
	}
	p.live = live
	if connected := p.connect(live)[:len(live)]; p.options.Apply != nil {
		return p.options.Apply(connected)
	}
	return nil
}

// connect gives the live cameras, and then the files, their feeds and bundles.
func (p *Page) connect(live []camera.Camera) []camera.Camera {
	active, _ := p.history.Active()
	p.active.Store(active)
	all, old, next := slices.Concat(live, p.files), *p.sources.Load(), map[string]source{}
	for i := range all {
		c := &all[i]
		s := source{*c, cmp.Or(old[c.Name].feed, new(feed.Feed)), c.Bundle.ID == p.options.Base.ID || c.Kind == camera.File && old[c.Name].follows}
		s.feed.Record(c.Record)
		if next[c.Name], c.Preview = s, s.feed; s.follows {
			c.Bundle, c.Latest = active, p.active.Load
		}
	}
	p.sources.Store(&next)
	return all
}

// switchBundle changes the history, and has the cameras follow.
func (p *Page) switchBundle(change func() error) error {
	p.changing.Lock()
	defer p.changing.Unlock()
	if p.options.Origin == bundles.Fleet {
		return refuse(http.StatusConflict, "this recognizer is a node of a fleet, whose nodes share one bundle: download the bundle, and give it to 'trainer publish'")
	}
	if err := change(); err != nil {
		return err
	}
	defer func() { p.options.Log.Info("a bundle was activated on the web page", "bundle", p.active.Load().ID) }()
	return p.apply(p.live)
}

// Observe takes a message that was published. It does not wait.
func (p *Page) Observe(m *message.Message) {
	f := (*p.sources.Load())[m.Camera].feed
	if f != nil {
		f.Observe(m)
	}
	p.journal.Observe(m, f)
}

// Problems returns the page's own lasting faults, such as a disk that refuses events and clips.
func (p *Page) Problems() []string { return p.journal.Problems() }

// allProblems returns the recognizer's problems and the page's own, each once.
func (p *Page) allProblems() []string {
	all := []string{}
	if p.options.Problems != nil {
		all = append(all, p.options.Problems()...)
	}
	for _, own := range p.Problems() {
		if !slices.Contains(all, own) {
			all = append(all, own)
		}
	}
	return all
}

// sortedSources returns the cameras by name.
func (p *Page) sortedSources() []source {
	return slices.SortedFunc(maps.Values(*p.sources.Load()), func(a, b source) int { return cmp.Compare(a.Name, b.Name) })
}
