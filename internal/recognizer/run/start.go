package run

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/kinetrace/kinetrace/internal/config"
	"github.com/kinetrace/kinetrace/internal/recognizer"
	"github.com/kinetrace/kinetrace/internal/recognizer/plan"
	"github.com/kinetrace/kinetrace/internal/web"
	"github.com/kinetrace/kinetrace/internal/web/access"
	"github.com/kinetrace/kinetrace/stream/bus/outbox"
	"github.com/kinetrace/kinetrace/stream/camera"
)

// Setup is what [Start] starts.
type Setup struct {
	recognizer.Options
	Live []camera.Camera
	// HTTP, if set, is where to serve the metrics, health and, with a state folder, the web page.
	HTTP *config.HTTP
	Web  config.Web
}

// Running is a service and its HTTP listener.
type Running struct {
	*recognizer.Service
	// URL is that of the listener, and Link opens the page. Either may be empty.
	URL, Link string

	server *web.Server
	page   *web.Page
}

// Start starts a service with its live cameras, and serves it over HTTP.
func Start(ctx context.Context, s Setup) (_ *Running, err error) {
	r := &Running{}
	defer func() {
		if err != nil {
			err = errors.Join(err, r.Close())
		}
	}()
	// A port that is taken is found before anything has been published.
	if s.HTTP != nil {
		if r.server, err = web.Listen(*s.HTTP, s.Log); err != nil {
			return nil, err
		}
	}
	s.Retention = s.Web.Retention
	if r.Service, err = recognizer.Open(ctx, s.Options); errors.Is(err, outbox.ErrLocked) {
		return nil, fmt.Errorf("%w, with --state-dir", err)
	} else if err != nil {
		return nil, err
	}
	if s.StateDir != "" {
		if err := r.Apply(s.Live, s.Base); err != nil {
			return nil, err
		}
	}
	if r.server != nil {
		r.serve(s)
	}
	return r, nil
}

// serve answers requests. The page is left out where it would be open to other machines with no configured token.
func (r *Running) serve(s Setup) {
	const off = "the web page is off: on an address other than loopback it needs web.token in the config, or " + plan.TokenVariable
	mux, local := http.NewServeMux(), access.Loopback(r.server.Address())
	r.Monitor().Route(mux)
	r.URL = r.server.URL()
	switch {
	case s.StateDir == "":
	case s.Web.Token == "" && !local:
		s.Log.Warn(off)
		mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, off, http.StatusForbidden) })
	default:
		r.page = web.NewPage(r.Service, s.Web, s.StateDir, s.Log)
		r.Link = r.page.Link(r.URL)
		s.Log.Info("watch and teach on the web page", "url", r.Link)
		if s.HTTP.CertFile == "" && !local {
			s.Log.Warn("without http.cert_file and key_file, the web page's token and pictures cross the network in the clear")
		}
		mux.Handle("/", r.page.Handler())
	}
	r.server.Serve(mux)
}

// Close stops the service, and then the listener.
func (r *Running) Close() (err error) {
	if r.page != nil {
		r.page.Close()
	}
	if r.Service != nil {
		err = r.Service.Close()
	}
	if r.server != nil {
		r.server.Close()
	}
	return err
}
