package relay

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

// ports has each scheme that can be read, and its usual port.
var ports = map[string]string{"rtsp": "554", "rtsps": "322", "http": "80", "https": "443", "rtmp": "1935"}

// Schemes lists those that can be read, for messages.
const Schemes = "rtsp, rtsps, http, https or rtmp"

// Address is a camera's URL, taken apart.
type Address struct {
	// URL has no login. Plain is the same as it was typed, for cameras that mind how it is spelt.
	URL   *url.URL
	Plain string
	// HasLogin says that the URL had one. User and Password are decoded.
	HasLogin       bool
	User, Password string
}

var (
	// urlParts matches the scheme, the login, the host with its port, and the rest.
	urlParts = regexp.MustCompile(`(?s)^([A-Za-z][A-Za-z0-9+.-]*)://(?:([^/?#]*)@)?([^/?#]*)(.*)$`)
	// hostAhead matches text that begins with an IP address, or with a name and a port or a path.
	hostAhead = regexp.MustCompile(`^(\[|\d+\.\d+\.\d+\.\d+|[\w.-]+[:/])`)
	escape    = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

	errInvalid   = errors.New("the URL is not valid: write rtsp://user:password@host:port/path, and percent-encode any of / ? # % in a password")
	errAmbiguous = errors.New("the URL has an @ behind a /, ? or #, so part of a password could be taken for the host: " +
		"percent-encode those in a password (%2F, %3F, %23), or give it under the key password; write an @ in the path as %40")
)

// Parse reads a camera's URL. Its errors quote only the scheme, since in a URL
// that does not parse any other part may be a secret.
func Parse(address string) (*Address, error) {
	parts := urlParts.FindStringSubmatch(address)
	if parts == nil || strings.ContainsFunc(address, unicode.IsControl) {
		return nil, errInvalid
	}
	scheme, login, host, rest := strings.ToLower(parts[1]), parts[2], parts[3], parts[4]
	if ports[scheme] == "" {
		return nil, fmt.Errorf("cannot read %s:// sources: use %s", parts[1], Schemes)
	}
	if ambiguous(login+"@"+host, rest) {
		return nil, errAmbiguous
	}
	a := &Address{Plain: scheme + "://" + host + rest, HasLogin: login != ""}
	var err error
	if a.URL, err = url.Parse(a.Plain); err != nil || a.URL.Hostname() == "" {
		return nil, errInvalid
	}
	user, password, _ := strings.Cut(login, ":")
	a.User, a.Password = unescape(user), unescape(password)
	if scheme == "rtmp" {
		err = a.checkRTMP()
	}
	return a, err
}

// ambiguous reports whether an @ behind the host may end a login with an
// unencoded /, ? or # in it. What looks like the host is then the user and the
// start of the password. The one such @ that is safe is in a parameter, behind an
// IP address and before nothing like a host: many cameras take a login that way.
func ambiguous(authority, rest string) bool {
	at := strings.LastIndex(rest, "@")
	if at < 0 || !strings.Contains(authority+rest[:at], ":") {
		return false
	}
	host := &url.URL{Host: authority[strings.LastIndex(authority, "@")+1:]}
	_, err := netip.ParseAddr(host.Hostname())
	return err != nil || !strings.Contains(rest[:strings.Index(rest, "@")], "=") || hostAhead.MatchString(rest[at+1:])
}

// unescape decodes each %XX, and leaves any other % as it is.
func unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(code string) string {
		decoded, _ := url.PathUnescape(code) // the pattern matches only valid ones
		return decoded
	})
}

// loginParameter matches a password that is given as a parameter, in the query or in the path.
var loginParameter = regexp.MustCompile(`(?i)[?&/_](pass(word|wd)?|pwd|loginpas|auth)=`)

// loginInParameters reports whether every request carries a login, without being asked for it.
func (a *Address) loginInParameters() bool { return loginParameter.MatchString(a.Plain) }

func secure(u *url.URL) bool { return u.Scheme == "rtsps" || u.Scheme == "https" }

// Secure reports whether the camera is reached through TLS.
func (a *Address) Secure() bool { return secure(a.URL) }

func hostPort(u *url.URL) string {
	return net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), ports[u.Scheme]))
}

// owns reports whether a URL leads to the camera itself, and so may get its login:
// the same host, port and scheme, or the same host with TLS added.
func (a *Address) owns(u *url.URL) bool {
	if u.Scheme == a.URL.Scheme+"s" {
		return strings.EqualFold(u.Hostname(), a.URL.Hostname())
	}
	return u.Scheme == a.URL.Scheme && hostPort(u) == hostPort(a.URL)
}

// mostRedirects ends a loop of them.
const mostRedirects = 5

// checkRedirect says why the camera's nth redirect may not be followed, if so.
func (a *Address) checkRedirect(to *url.URL, n int) error {
	switch {
	case n > mostRedirects:
		return cannotOpen("the camera redirects more than %d times", mostRedirects)
	case to.Scheme != a.URL.Scheme && to.Scheme != a.URL.Scheme+"s":
		return cannotOpen("the camera redirects from %s to another or a less safe protocol", a.URL.Scheme)
	}
	return nil
}
