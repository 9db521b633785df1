package relay

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/icholy/digest"
)

// ErrRefused matches the error of a camera that has refused a login. Many lock
// the account if that happens often.
var ErrRefused = errors.New("the login was refused")

// refusal is an [ErrRefused] whose text is fit to publish.
type refusal string

func (r refusal) Error() string { return "cannot open the stream (" + string(r) + ")" }

func (refusal) Is(target error) bool { return target == ErrRefused }

// login answers a camera's Basic and Digest challenges, which RTSP shares with
// HTTP. It sends nothing before it is asked.
type login struct {
	address  *Address
	refusals int

	mu     sync.Mutex
	basic  bool
	digest *digest.Challenge
	uses   int // of the digest's nonce
}

// authorization returns the header's value for a request to a URL, or "". The
// request names its target as uri.
func (l *login) authorization(to *url.URL, method, uri string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := l.address
	switch {
	case !a.owns(to):
		return ""
	case l.digest != nil:
		l.uses++
		// It fails only on a challenge that digest.CanDigest refuses.
		answer, _ := digest.Digest(l.digest, digest.Options{Method: method, URI: uri, Count: l.uses, Username: a.User, Password: a.Password})
		return answer.String()
	case l.basic:
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(a.User+":"+a.Password))
	}
	return ""
}

// challenged takes the WWW-Authenticate headers of a 401 from a URL. It returns nil
// if the request is to be sent again, which is at most once for each.
func (l *login) challenged(from *url.URL, headers []string, repeated bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case !l.address.owns(from):
		return cannotOpen("the camera redirects to another host or port, which asks for a login; a login goes only to the source's own, so make that address the source")
	case !l.address.HasLogin && !l.address.loginInParameters():
		return cannotOpen("401 Unauthorized: the camera asks for a login, so give its user and password")
	case repeated || l.basic || !l.address.HasLogin:
		return refusal("401 Unauthorized: the camera refused the user or the password")
	}
	usable, basic := parseChallenges(strings.Join(headers, ","))
	if len(usable) > 0 {
		l.digest, l.uses = usable[l.refusals%len(usable)], 0
	} else if l.basic, l.digest = basic, nil; !basic {
		return cannotOpen("401 Unauthorized: the camera asks for a kind of login other than Basic, or Digest with MD5 or SHA-2")
	}
	return nil
}

// challengePart matches the name of a scheme, or a parameter with its value. It takes
// any separator between them, since cameras keep to no grammar.
var challengePart = regexp.MustCompile(`([\w-]+)(\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?`)

// parseChallenges returns the digest challenges that can be answered, and whether Basic is offered.
func parseChallenges(text string) (digests []*digest.Challenge, basic bool) {
	c := &digest.Challenge{} // the one that the parameters belong to
	for _, part := range challengePart.FindAllStringSubmatch(text, -1) {
		name, value := strings.ToLower(part[1]), strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(part[3])+part[4]
		switch {
		case part[2] == "":
			if c, basic = (&digest.Challenge{}), basic || name == "basic"; name == "digest" {
				digests = append(digests, c)
			}
		case name == "realm":
			c.Realm = value
		case name == "nonce":
			c.Nonce = value
		case name == "opaque":
			c.Opaque = value
		case name == "algorithm":
			c.Algorithm = value
		case name == "qop":
			c.QOP = strings.Fields(strings.ReplaceAll(value, ",", " "))
		}
	}
	return slices.DeleteFunc(digests, func(c *digest.Challenge) bool { return !digest.CanDigest(c) }), basic
}

// statusError is the error of an answer other than 401 that is no success.
func (l *login) statusError(code int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	status := strings.TrimSpace(fmt.Sprint(code, " ", http.StatusText(code)))
	if code == http.StatusForbidden && (l.basic || l.digest != nil || l.address.loginInParameters()) {
		return refusal(status + ": the login may not see the stream, or is locked")
	}
	return cannotOpen("the camera answered %s", status)
}

// onlyRefusal returns err if it is a refusal, which must not be tried again at once, and otherwise nil.
func onlyRefusal(err error) error {
	if errors.Is(err, ErrRefused) {
		return err
	}
	return nil
}
