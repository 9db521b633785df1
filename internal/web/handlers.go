package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/kinetrace/kinetrace/internal/recognizer/clips"
	"github.com/kinetrace/kinetrace/internal/recognizer/refusal"
	"github.com/kinetrace/kinetrace/internal/recognizer/statefile"
	"github.com/kinetrace/kinetrace/internal/web/access"
)

// A JSON request has at most this size, and this long to arrive.
const requestBytes, requestTime = 64 << 10, 30 * time.Second

// handler answers a request, or returns why it will not.
type handler func(w http.ResponseWriter, r *http.Request) error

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

var refusalStatuses = map[refusal.Kind]int{
	refusal.Invalid: http.StatusBadRequest, refusal.NotFound: http.StatusNotFound,
	refusal.Conflict: http.StatusConflict, refusal.TooLarge: http.StatusRequestEntityTooLarge,
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, access.ErrForeign):
		return http.StatusForbidden
	case errors.Is(err, access.ErrNoToken), errors.Is(err, access.ErrBadToken):
		return http.StatusUnauthorized
	case errors.Is(err, access.ErrGuessing):
		return http.StatusTooManyRequests
	}
	return cmp.Or(refusalStatuses[refusal.KindOf(err)], http.StatusInternalServerError)
}

// act returns the handler of a request that has no body, and none in its answer. Do gets the path's id, if it has one.
func act(do func(id string) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error { return done(w, do(r.PathValue("id"))) }
}

// create returns the handler of a request with a JSON body, whose answer is what it has made.
func create[Body, Made any](do func(*http.Request, Body) (Made, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		body, err := read[Body](w, r)
		if err != nil {
			return err
		}
		made, err := do(r, body)
		if err != nil {
			return err
		}
		return reply(w, http.StatusCreated, made)
	}
}

func read[Body any](w http.ResponseWriter, r *http.Request) (body Body, err error) {
	controller := http.NewResponseController(w)
	_ = controller.SetReadDeadline(time.Now().Add(requestTime)) // a real connection takes it
	defer func() { _ = controller.SetReadDeadline(time.Time{}) }()
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, requestBytes))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil {
		return body, refusal.Invalid.Errorf("the request is not the JSON that this route takes: %w", err)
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

// media returns the handler that serves the video or the snapshot of what the path's id names.
func media(find func(id string) (clips.Media, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		files, err := find(r.PathValue("id"))
		if err != nil {
			return err
		}
		switch r.PathValue("part") {
		case "clip":
			return serveFile(w, r, files.Video, "video/mp4")
		case "snapshot":
			w.Header().Set("Cache-Control", "private, max-age=600")
			return serveFile(w, r, files.Poster, "image/jpeg")
		}
		return refusal.NotFound.Errorf("ask for clip or snapshot")
	}
}

func serveFile(w http.ResponseWriter, r *http.Request, path, contentType string) error {
	f, _, err := statefile.Open(path)
	if err != nil {
		w.Header().Set("Cache-Control", "no-store")
		return refusal.NotFound.Errorf("the file is missing or damaged")
	}
	defer f.Close()
	w.Header().Set("Content-Type", contentType)
	http.ServeContent(w, r, "", time.Time{}, f)
	return nil
}
