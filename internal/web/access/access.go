// Package access decides who may use the web page: whoever has its token. A token
// that the page made for itself works only on this machine. No other site can
// reach the page through a user's browser.
package access

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"hash/crc32"
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/kinetrace/kinetrace/stream/link"
)

// An address may try this many wrong tokens, and then one in each interval.
const guesses, guessInterval = 10, 5 * time.Second

// The reasons for a refusal.
var (
	ErrForeign  = errors.New("this request comes from another site or machine, or names another host; open the address that the recognizer printed, or set web.token")
	ErrNoToken  = errors.New("sign in, or send the token as 'Authorization: Bearer TOKEN'")
	ErrBadToken = errors.New("the token is wrong")
	ErrGuessing = errors.New("there were too many wrong tokens; wait a few seconds")
)

// Kind says where a token comes from.
type Kind int

// The kinds of token.
const (
	Configured Kind = iota // a user chose it
	Made                   // by [NewToken]
)

// Guard is safe for concurrent use.
type Guard struct {
	token string
	kind  Kind
	// The cookie has a name of its own, because all ports of a host share their
	// cookies, and a value that is not the token and ends with the process.
	cookie, session string
	origins         http.CrossOriginProtection
	// Addresses share a few limiters, so that their number is bounded.
	limiters [64]*rate.Limiter
}

// New returns a guard for a token, which must not be empty.
func New(token string, kind Kind) *Guard {
	g := &Guard{token: token, kind: kind, cookie: "kinetrace-" + rand.Text()[:6], session: rand.Text()}
	for i := range g.limiters {
		g.limiters[i] = rate.NewLimiter(rate.Every(guessInterval), guesses)
	}
	return g
}

// Screen refuses a request that another site made and, if the page made its own token, one from another
// machine. It applies to everything, the sign-in form included.
func (g *Guard) Screen(r *http.Request) error {
	// A link to the page may be followed from anywhere.
	site := r.Header.Get("Sec-Fetch-Site")
	if (site == "cross-site" || site == "same-site") && (r.URL.Path != "/" || r.Header.Get("Sec-Fetch-Dest") != "document") {
		return ErrForeign
	}
	// A site that points its own name at this machine (DNS rebinding) shows in the
	// Host header. With a configured token, any name will do, since that site has no cookie.
	local := Loopback(r.Host) && Loopback(r.RemoteAddr)
	if g.origins.Check(r) != nil || g.kind == Made && !local {
		return ErrForeign
	}
	return nil
}

// Admit refuses a request that has neither the token nor the cookie.
func (g *Guard) Admit(r *http.Request) error {
	if cookie, err := r.Cookie(g.cookie); err == nil && same(cookie.Value, g.session) {
		return nil
	}
	if token, found := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); found {
		return g.try(r, token)
	}
	return ErrNoToken
}

// SignIn gives a browser the cookie for the right token.
func (g *Guard) SignIn(w http.ResponseWriter, r *http.Request, token string) error {
	if err := g.try(r, token); err != nil {
		return err
	}
	http.SetCookie(w, &http.Cookie{Name: g.cookie, Value: g.session, Path: "/", HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteStrictMode})
	return nil
}

func (g *Guard) try(r *http.Request, token string) error {
	limiter := g.limiters[crc32.ChecksumIEEE([]byte(hostOf(r.RemoteAddr)))%uint32(len(g.limiters))]
	// A made token cannot be guessed, and a limit would let one local user lock out the others.
	if g.kind == Configured && limiter.Tokens() < 1 {
		return ErrGuessing
	}
	if !same(token, g.token) {
		limiter.Allow()
		return ErrBadToken
	}
	return nil
}

func same(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

// Loopback reports whether a host, with or without a port, can only be this machine.
func Loopback(address string) bool { return link.IsLoopback(hostOf(address)) }

func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return strings.Trim(address, "[]")
}
