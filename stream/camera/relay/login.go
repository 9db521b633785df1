package relay

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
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
	case !l.address.HasLogin:
		return refusal("401 Unauthorized: the camera asks for a login, so give its user and password")
	case repeated || l.basic:
		return refusal("401 Unauthorized: the camera refused the user or the password")
	}
	var usable []*digest.Challenge
	basic := false
	for _, header := range headers {
		basic = basic || strings.HasPrefix(strings.ToLower(header), "basic")
		if c, err := digest.ParseChallenge(header); err == nil {
			c.QOP = strings.Fields(strings.Join(c.QOP, " ")) // a space may follow each comma
			if digest.CanDigest(c) {
				usable = append(usable, c)
			}
		}
	}
	if len(usable) > 0 {
		l.digest, l.uses = usable[l.refusals%len(usable)], 0
	} else if l.basic, l.digest = basic, nil; !basic {
		return cannotOpen("401 Unauthorized: the camera asks for a kind of login other than Basic, or Digest with MD5 or SHA-2")
	}
	return nil
}

// statusError is the error of an answer other than 401 that is no success.
func statusError(code int) error {
	status := strings.TrimSpace(fmt.Sprint(code, " ", http.StatusText(code)))
	if code == http.StatusForbidden {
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
