package web

import (
	"embed"
	"io/fs"
	"net/http"
)

//go:embed static
var static embed.FS

const (
	// policy lets the page use its own files and nothing else, and lets no text become markup.
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; connect-src 'self'; " +
		"frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

// Handler serves the page and the API.
func (p *Page) Handler() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range p.routes() {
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
	mux.Handle("GET /preact/{file}", http.FileServerFS(files))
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
