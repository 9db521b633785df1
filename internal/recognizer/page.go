package recognizer

import (
	"net/http"

	"github.com/kinetrace/kinetrace/internal/recognizer/bundles"
	"github.com/kinetrace/kinetrace/internal/recognizer/monitor"
	"github.com/kinetrace/kinetrace/internal/starter"
	"github.com/kinetrace/kinetrace/internal/web"
	"github.com/kinetrace/kinetrace/internal/web/access"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/message"
)

// tokenVariable gives the web page its token where no config does.
const tokenVariable = "KINETRACE_WEB_TOKEN"

// hasPage reports whether the run has a web page, and so a state folder.
func (r *run) hasPage(plan *Plan) bool { return r.live || r.Realtime && plan.HTTP.Listen != "" }

// base returns the bundle that activations on the page replace.
func (p *Plan) base() (b *bundle.Bundle, origin bundles.Origin, err error) {
	if b = p.Common; b == nil {
		b, err = starter.Bundle()
	}
	switch {
	case p.Fleet.Name != "":
		origin = bundles.Fleet
	case p.Common == nil || p.Starter:
		origin = bundles.BuiltIn
	}
	return b, origin, err
}

// Activate gives the plan's cameras the bundle that was activated on the web page,
// as a run does, and returns it, or nil if there is none. It writes nothing. An
// error names stored files that a run would pass over.
func (p *Plan) Activate() (*bundle.Bundle, error) {
	base, origin, err := p.base()
	if err != nil {
		return nil, err
	}
	dir, err := p.StateFolder()
	if err != nil {
		return nil, err
	}
	active, err := bundles.Peek(dir, base, origin)
	if active.ID == base.ID {
		return nil, err
	}
	for i := range p.Live {
		if p.Live[i].Bundle.ID == base.ID {
			p.Live[i].Bundle = active
		}
	}
	return active, err
}

// openPage comes after the bus has locked the state folder.
func (r *run) openPage(plan *Plan, problems func() []string) (err error) {
	if !r.hasPage(plan) {
		return nil
	}
	o := web.Options{Web: plan.Web, Log: r.log, Apply: r.cameras.Apply, Problems: problems}
	if o.Dir, err = plan.StateFolder(); err != nil {
		return err
	}
	if o.Base, o.Origin, err = plan.base(); err == nil {
		r.page, err = web.Open(o)
	}
	return err
}

func (r *run) storageProblems() []string {
	if r.page == nil {
		return nil
	}
	return r.page.Problems()
}

func (r *run) closePage() {
	if r.page != nil {
		r.page.Close()
	}
}

// routePage serves the page, unless that would be to other machines with no configured token.
func (r *run) routePage(mux *http.ServeMux, server *monitor.Server, plan *Plan) {
	const off = "the web page is off: on an address other than loopback it needs web.token in the config, or " + tokenVariable
	switch {
	case r.page == nil:
	case plan.Web.Token == "" && !access.Loopback(server.Address()):
		r.log.Warn(off)
		mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, off, http.StatusForbidden) })
	default:
		r.log.Info("watch and teach on the web page", "url", r.page.Link(server.URL()))
		if plan.HTTP.CertFile == "" && !access.Loopback(server.Address()) {
			r.log.Warn("without http.cert_file and key_file, the web page's token and pictures cross the network in the clear")
		}
		mux.Handle("/", r.page.Handler())
	}
}

// apply runs a plan's live cameras, with the bundle that is active on the page.
func (r *run) apply(plan *Plan) error {
	if r.page == nil {
		return r.cameras.Apply(plan.Live)
	}
	base, origin, err := plan.base()
	if err != nil {
		return err
	}
	return r.page.Apply(plan.Live, base, origin)
}

// adopt puts files on the page, if they are played in real time.
func (r *run) adopt(files []camera.Camera) []camera.Camera {
	if r.page == nil || !r.Realtime {
		return files
	}
	return r.page.Adopt(files)
}

func (r *run) show(m *message.Message) {
	if r.page != nil {
		r.page.Observe(m)
	}
}
