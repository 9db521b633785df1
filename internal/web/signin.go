package web

import (
	"context"
	"net/http"
	"path/filepath"

	"github.com/kinetrace/kinetrace/internal/recognizer/statefile"
	"github.com/kinetrace/kinetrace/internal/web/access"
	"github.com/kinetrace/kinetrace/stream/wait"
)

// tokenFile, in the state folder, has the token of a page that has none configured.
const tokenFile = "web-token"

// Link returns the page's address on a server. If the page made its own token, the
// link signs in. The token is then in the fragment, which a browser sends to no server.
func (p *Page) Link(serverURL string) string {
	if p.madeToken == "" {
		return serverURL
	}
	return serverURL + "/#token=" + p.madeToken
}

// newGuard takes the configured token, or else the one in the state folder, or else a new one.
func (p *Page) newGuard(ctx context.Context, configured, stateDir string) *access.Guard {
	if configured != "" {
		return access.New(configured, access.Configured)
	}
	path := filepath.Join(stateDir, tokenFile)
	var err error
	if p.madeToken, err = access.LoadToken(path); err != nil {
		if !statefile.Missing(err) {
			p.log.Warn("the web page gets a new token, so earlier links do not sign in", "error", err)
		}
		p.madeToken = access.NewToken()
		p.saveToken(ctx, path)
	}
	return access.New(p.madeToken, access.Made)
}

// saveToken goes on trying in the background if the disk refuses.
func (p *Page) saveToken(ctx context.Context, path string) {
	err := access.SaveToken(path, p.madeToken)
	if err == nil {
		return
	}
	p.log.Warn("the web page's token works, but cannot be saved yet", "error", err)
	p.saving.Go(func() {
		for pause := new(wait.Backoff); err != nil && ctx.Err() == nil; err = access.SaveToken(path, p.madeToken) {
			pause.Wait(ctx)
		}
	})
}

func (p *Page) postSession(w http.ResponseWriter, r *http.Request) error {
	body, err := read[struct {
		Token string `json:"token"`
	}](w, r)
	if err == nil {
		err = p.guard.SignIn(w, r, body.Token)
	}
	return done(w, err)
}
