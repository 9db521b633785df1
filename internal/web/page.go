// Package web is the recognizer's HTTP side: the listener, the web page's files, signing
// in, and the JSON API. It owns no camera and no data. Each request becomes a call
// of a [Service], and each of the service's answers a status and a body.
package web

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"sync"

	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/internal/recognizer"
	"github.com/kinetrace/kinetrace/internal/recognizer/clips"
	"github.com/kinetrace/kinetrace/internal/recognizer/eventlog"
	"github.com/kinetrace/kinetrace/internal/recognizer/feed"
	"github.com/kinetrace/kinetrace/internal/recognizer/teach"
	"github.com/kinetrace/kinetrace/internal/web/access"
	"github.com/kinetrace/kinetrace/stream/camera/preview"
)

// defaultUploadMegabytes is a few minutes of a phone's video.
const defaultUploadMegabytes = 500

// Service is what the API needs of a recognizer. [recognizer.Service] documents the
// methods. An error that a request has caused is a refusal of package refusal.
type Service interface {
	State() recognizer.State
	Watch(camera string, request preview.Request) (*feed.Watch, error)

	Events(f eventlog.Filter, limit int) (events []eventlog.Event, labels []string)
	EventMedia(id string) (clips.Media, error)
	Correct(ctx context.Context, id, label string) (teach.Example, error)

	Examples() (recognizer.Examples, error)
	ExampleMedia(id string) (clips.Media, error)
	Record(ctx context.Context, r recognizer.RecordRequest) (teach.Example, error)
	RelabelExample(id, label string) error
	DeleteExample(id string) error

	Upload(ctx context.Context, video io.Reader) (teach.Upload, error)
	UploadMedia(id string) (clips.Media, error)
	MarkUpload(ctx context.Context, id string, marks teach.Marks) ([]teach.Example, error)
	DeleteUpload(id string)

	Train() error
	CancelTraining()
	BundleFiles(id string) (file, report string, err error)
	Activate(ctx context.Context, id string) error
	RollBack(ctx context.Context) error
}

// Page serves the web page and its API. It is safe for concurrent use.
type Page struct {
	service         Service
	uploadMegabytes float64
	log             *slog.Logger
	guard           *access.Guard
	madeToken       string // or "", if one is configured

	// stop ends the attempts to save the token, and saving waits for that.
	stop   context.CancelFunc
	saving sync.WaitGroup
}

// NewPage returns the page of a service. Without a configured token, it keeps one
// of its own in the state folder. It must be closed.
func NewPage(service Service, settings config.Web, stateDir string, log *slog.Logger) *Page {
	ctx, stop := context.WithCancel(context.Background())
	p := &Page{service: service, uploadMegabytes: cmp.Or(settings.UploadMegabytes, defaultUploadMegabytes), log: log, stop: stop}
	p.guard = p.newGuard(ctx, settings.Token, stateDir)
	return p
}

// Close gives up saving a token that the disk has refused.
func (p *Page) Close() {
	p.stop()
	p.saving.Wait()
}
