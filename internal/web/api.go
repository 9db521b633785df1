package web

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/kinetrace/kinetrace/internal/recognizer"
	"github.com/kinetrace/kinetrace/internal/recognizer/eventlog"
	"github.com/kinetrace/kinetrace/internal/recognizer/refusal"
	"github.com/kinetrace/kinetrace/internal/recognizer/teach"
)

const (
	// uploadTime is how long an upload may take to arrive.
	uploadTime = 30 * time.Minute
	// reportPolicy allows what a training report holds, which is styles and pictures, and lets the page frame it.
	reportPolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'; sandbox"
)

// routes has the requests that need a login. docs/web.md describes them.
func (p *Page) routes() map[string]handler {
	s := p.service
	return map[string]handler{
		"GET /api/state": func(w http.ResponseWriter, _ *http.Request) error { return reply(w, http.StatusOK, p.state()) },
		"GET /api/live":  p.getLive,

		"GET /api/events":             p.getEvents,
		"GET /api/events/{id}/{part}": media(s.EventMedia),
		"POST /api/events/{id}/correction": create(func(r *http.Request, body labelled) (teach.Example, error) {
			return s.Correct(r.Context(), r.PathValue("id"), body.Label)
		}),

		"GET /api/examples":             p.getExamples,
		"GET /api/examples/{id}/{part}": media(s.ExampleMedia),
		"POST /api/examples": create(func(r *http.Request, body recognizer.RecordRequest) (teach.Example, error) {
			return s.Record(r.Context(), body)
		}),
		"PATCH /api/examples/{id}":  p.patchExample,
		"DELETE /api/examples/{id}": act(s.DeleteExample),

		"POST /api/uploads":            p.postUpload,
		"GET /api/uploads/{id}/{part}": media(s.UploadMedia),
		"POST /api/uploads/{id}/examples": create(func(r *http.Request, body teach.Marks) ([]teach.Example, error) {
			return s.MarkUpload(r.Context(), r.PathValue("id"), body)
		}),
		"DELETE /api/uploads/{id}": act(func(id string) error { s.DeleteUpload(id); return nil }),

		"POST /api/training":           p.postTraining,
		"DELETE /api/training":         act(func(string) error { s.CancelTraining(); return nil }),
		"GET /api/bundles/{id}/report": p.getReport,
		"GET /api/bundles/{id}/file":   p.getBundle,
		"POST /api/bundles/{id}/activate": func(w http.ResponseWriter, r *http.Request) error {
			return done(w, s.Activate(r.Context(), r.PathValue("id")))
		},
		"POST /api/rollback": func(w http.ResponseWriter, r *http.Request) error { return done(w, s.RollBack(r.Context())) },
	}
}

type labelled struct {
	Label string `json:"label"`
}

func (p *Page) getEvents(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "50"))
	if err != nil || limit < 1 {
		return refusal.Invalid.Errorf("limit must be a whole number from 1 up")
	}
	var body struct {
		Events []eventlog.Event `json:"events"`
		Labels []string         `json:"labels"`
	}
	body.Events, body.Labels = p.service.Events(eventlog.Filter{Camera: query.Get("camera"), Label: query.Get("label")}, limit)
	return reply(w, http.StatusOK, body)
}

func (p *Page) getExamples(w http.ResponseWriter, _ *http.Request) error {
	examples, err := p.service.Examples()
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, examples)
}

func (p *Page) patchExample(w http.ResponseWriter, r *http.Request) error {
	body, err := read[labelled](w, r)
	if err != nil {
		return err
	}
	return done(w, p.service.RelabelExample(r.PathValue("id"), body.Label))
}

func (p *Page) postUpload(w http.ResponseWriter, r *http.Request) error {
	limit := int64(p.uploadMegabytes * 1e6)
	tooLarge := refusal.TooLarge.Errorf("the video is over the limit of %g MB; trim it, or raise web.upload_megabytes", p.uploadMegabytes)
	if r.ContentLength > limit {
		return tooLarge
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(uploadTime)) // a real connection takes it
	upload, err := p.service.Upload(r.Context(), http.MaxBytesReader(w, r.Body, limit))
	if errors.As(err, new(*http.MaxBytesError)) {
		return tooLarge
	} else if err != nil {
		return err
	}
	return reply(w, http.StatusCreated, upload)
}

func (p *Page) postTraining(w http.ResponseWriter, _ *http.Request) error {
	err := p.service.Train()
	if err == nil {
		w.WriteHeader(http.StatusAccepted)
	}
	return err
}

func (p *Page) getReport(w http.ResponseWriter, r *http.Request) error {
	_, report, err := p.service.BundleFiles(r.PathValue("id"))
	if err != nil {
		return err
	}
	w.Header().Set("Content-Security-Policy", reportPolicy)
	return serveFile(w, r, report, "text/html; charset=utf-8")
}

func (p *Page) getBundle(w http.ResponseWriter, r *http.Request) error {
	file, _, err := p.service.BundleFiles(r.PathValue("id"))
	if err != nil {
		return err
	}
	w.Header().Set("Content-Disposition", `attachment; filename="actions.bundle"`)
	return serveFile(w, r, file, "application/octet-stream")
}
