package main

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bluenviron/gortsplib/v5/pkg/auth"

	"github.com/kinetrace/kinetrace/internal/testkit/fixture"
	"github.com/kinetrace/kinetrace/internal/testkit/rtspcamera"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

func TestNoLoginGoesToACertificateThatIsNotTrusted(t *testing.T) {
	a := setUp(t)
	own, other := natstest.Certificate(t), natstest.Certificate(t)
	pair, err := tls.LoadX509KeyPair(own.CertFile, own.KeyFile)
	must(t, err)
	rtsps := rtspcamera.NewCamera(t, a.waving.clip, rtspcamera.Working, func(s *rtspcamera.Settings) { s.TLS = &tls.Config{Certificates: []tls.Certificate{pair}} })
	var requests atomic.Int64
	stream := pictures(t, fixture.Waving(fixture.Size), 2).Stream("image/jpeg", true)
	https := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if _, password, _ := r.BasicAuth(); password == rtspcamera.Password {
			stream(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="camera"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	https.TLS, https.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{pair}}, log.New(io.Discard, "", 0)
	https.StartTLS()
	t.Cleanup(https.Close)
	both := func(name, keys string) string {
		return entry("rtsps-"+name, rtsps, keys) + line("https-"+name, https.URL, "user: me, password: '${CAMERA_PASSWORD}'", keys)
	}

	s := newSite(t, a, both("a", ""), both("b", "ca_file: "+other.CAFile), both("c", "fingerprint: "+strings.Repeat("0", 64)))
	r := s.start()
	var pasted string
	for name, cause := range map[string]string{"a": "no known authority", "b": "no known authority", "c": "not the pinned one"} {
		for _, scheme := range []string{"rtsps-", "https-"} {
			detail := r.awaitState(scheme+name, message.Offline).Detail
			contains(t, detail, "certificate is not trusted", cause)
			pasted = regexp.MustCompile(`fingerprint: \w+$`).FindString(detail)
		}
	}
	if requests.Load()+rtsps.Logins.Load() > 0 {
		t.Errorf("there were %d requests, and %d logins over RTSP", requests.Load(), rtsps.Logins.Load())
	}

	s.write(both("a", pasted), both("b", "ca_file: "+own.CAFile))
	for _, name := range []string{"rtsps-a", "https-a", "rtsps-b", "https-b"} {
		r.awaitEvent(name)
	}
	r.stop()
}

func TestARefusedPasswordIsTriedRarelyAndAtOnceAfterAChange(t *testing.T) {
	a := setUp(t)
	camera := rtspcamera.NewCamera(t, a.still.clip, rtspcamera.Working)
	s := newSite(t, a, line("door", camera.URL(), "user: "+rtspcamera.User, "password: wrong"))
	r := s.start()
	for tries, pause := range []string{"15s", "50s"} {
		natstest.Await(t, "a pause of "+pause, func() bool { return strings.Contains(r.Status("door").Detail, "next try is after "+pause) })
		if got := camera.Logins.Load(); got != int64(tries+1) {
			t.Errorf("before the pause of %s there were %d logins", pause, got)
		}
	}
	contains(t, r.Status("door").Detail, "401", "refused the user or the password")
	s.write(entry("door", camera))
	r.awaitState("door", message.Online)
	r.stop()
}

func TestAnyDigestAndAnyPasswordLogIn(t *testing.T) {
	a := setUp(t)
	long := strings.Repeat(`#/?@;%&+ "\é`, 20) // the server cannot take a colon in a Basic login
	var lines []string
	for i, methods := range [][]auth.VerifyMethod{
		{auth.VerifyMethodDigestMD5, auth.VerifyMethodDigestSHA256}, {auth.VerifyMethodDigestSHA256}, {auth.VerifyMethodDigestMD5}, {auth.VerifyMethodBasic},
	} {
		camera := rtspcamera.NewCamera(t, a.still.clip, rtspcamera.Working, func(s *rtspcamera.Settings) { s.Password, s.Methods = long, methods })
		lines = append(lines, line(fmt.Sprint("c", i), camera.URL(), "user: "+rtspcamera.User, "password: '"+long+"'"))
	}
	r := newSite(t, a, lines...).start()
	for i := range lines {
		r.awaitState(fmt.Sprint("c", i), message.Online)
	}
	all := r.stop()
	for i := range lines {
		if got := states(all, fmt.Sprint("c", i)); got != "connecting online ended" {
			t.Errorf("camera %d was %q", i, got)
		}
	}
}
