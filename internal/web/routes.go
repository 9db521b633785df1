package web

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"time"

	"github.com/kinetrace/kinetrace/internal/recognizer/bundles"
	"github.com/kinetrace/kinetrace/internal/recognizer/clips"
	"github.com/kinetrace/kinetrace/internal/recognizer/eventlog"
	refused "github.com/kinetrace/kinetrace/internal/recognizer/refusal"
	"github.com/kinetrace/kinetrace/internal/recognizer/statefile"
	"github.com/kinetrace/kinetrace/internal/recognizer/teach"
	"github.com/kinetrace/kinetrace/internal/web/access"
)

//go:embed static
var static embed.FS

const (
	// policy lets the page use its own files and nothing else, and lets no text become markup.
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; connect-src 'self'; " +
		"frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
	// A JSON request has at most this size, and this long to arrive.
	requestBytes, requestTime = 64 << 10, 30 * time.Second
)

// handler answers a request, or returns why it will not.
type handler func(w http.ResponseWriter, r *http.Request) error

// Handler serves the page and the API. docs/web.md describes the routes.
func (p *Page) Handler() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]handler{
		"GET /api/state":                   p.getState,
		"GET /api/live":                    p.getLive,
		"GET /api/events":                  p.getEvents,
		"GET /api/events/{id}/{part}":      p.getEventMedia,
		"POST /api/events/{id}/correction": p.postCorrection,
		"GET /api/examples":                p.getExamples,
		"POST /api/examples":               p.postRecording,
		"PATCH /api/examples/{id}":         p.patchExample,
		"DELETE /api/examples/{id}":        p.deleteExample,
		"GET /api/examples/{id}/{part}":    p.getExampleMedia,
		"POST /api/uploads":                p.postUpload,
		"GET /api/uploads/{id}/{part}":     p.getUploadMedia,
		"POST /api/uploads/{id}/examples":  p.postRanges,
		"DELETE /api/uploads/{id}":         p.deleteUpload,
		"POST /api/training":               p.postTraining,
		"DELETE /api/training":             p.deleteTraining,
		"GET /api/bundles/{id}/report":     p.getReport,
		"GET /api/bundles/{id}/file":       p.getBundle,
		"POST /api/bundles/{id}/activate":  p.postActivation,
		"POST /api/rollback":               p.postRollBack,
	} {
		mux.Handle(pattern, handler(func(w http.ResponseWriter, r *http.Request) error {
			if err := p.guard.Admit(r); err != nil {
				return err
			}
			return handle(w, r)
		}))
	}
	mux.Handle("POST /api/session", handler(p.postSession))
	// The page's own files are the same for everyone, and hold the sign-in form.
	files, _ := fs.Sub(static, "static") // the name is valid
	mux.Handle("GET /{$}", http.FileServerFS(files))
	mux.Handle("GET /{file}", http.FileServerFS(files))
	return handler(func(w http.ResponseWriter, r *http.Request) error {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		if err := p.guard.Screen(r); err != nil {
			return err
		}
		mux.ServeHTTP(w, r)
		return nil
	})
}

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		status := statusOf(err)
		if status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
		_ = reply(w, status, struct {
			Error string `json:"error"`
		}{err.Error()})
	}
}

// refusal is an error with its HTTP status.
type refusal struct {
	error
	status int
}

func refuse(status int, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), status}
}

func statusOf(err error) int {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.status
	}
	switch {
	case errors.Is(err, access.ErrForeign):
		return http.StatusForbidden
	case errors.Is(err, access.ErrNoToken), errors.Is(err, access.ErrBadToken):
		return http.StatusUnauthorized
	case errors.Is(err, access.ErrGuessing):
		return http.StatusTooManyRequests
	case errors.Is(err, teach.ErrNotFound), errors.Is(err, eventlog.ErrNotFound), errors.Is(err, bundles.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, bundles.ErrAtBase), errors.Is(err, clips.ErrTooShort):
		return http.StatusConflict
	case errors.As(err, new(teach.Refusal)), refused.KindOf(err) == refused.Invalid:
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

func read[Body any](w http.ResponseWriter, r *http.Request) (body Body, err error) {
	controller := http.NewResponseController(w)
	_ = controller.SetReadDeadline(time.Now().Add(requestTime)) // a real connection takes it
	defer func() { _ = controller.SetReadDeadline(time.Time{}) }()
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, requestBytes))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil {
		return body, refuse(http.StatusBadRequest, "the request is not the JSON that this route takes: %w", err)
	}
	return body, nil
}

func reply[Body any](w http.ResponseWriter, status int, body Body) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // the client may have gone
	return nil
}

// done answers a request that has nothing to return.
func done(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// serveMedia serves the part of a clip that the path asks for.
func serveMedia(w http.ResponseWriter, r *http.Request, video, poster string) error {
	switch r.PathValue("part") {
	case "clip":
		return serveFile(w, r, video, "video/mp4")
	case "snapshot":
		w.Header().Set("Cache-Control", "private, max-age=600")
		return serveFile(w, r, poster, "image/jpeg")
	}
	return refuse(http.StatusNotFound, "ask for clip or snapshot")
}

func serveFile(w http.ResponseWriter, r *http.Request, path, contentType string) error {
	f, _, err := statefile.Open(path)
	if err != nil {
		w.Header().Set("Cache-Control", "no-store")
		return refuse(http.StatusNotFound, "the file is missing or damaged")
	}
	defer f.Close()
	w.Header().Set("Content-Type", contentType)
	http.ServeContent(w, r, "", time.Time{}, f)
	return nil
}
