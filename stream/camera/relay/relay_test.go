package relay_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/icholy/digest"

	"github.com/kinetrace/kinetrace/stream/camera/relay"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

var must = natstest.Must

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// open connects with the login me:s3cr3t.
func open(t *testing.T, url string, refusals int) (*relay.Relay, error) {
	r, err := relay.Open(relay.Camera{URL: strings.Replace(url, "://", "://me:s3cr3t@", 1), Timeout: time.Minute, Refusals: refusals})
	if err == nil {
		t.Cleanup(r.Close)
	} else if strings.Contains(err.Error(), "s3cr3t") || strings.Contains(err.Error(), "127.0.0.1") {
		t.Errorf("the error quotes the address: %v", err)
	}
	return r, err
}

// demanding offers challenges, and accepts a digest of one algorithm. It counts the wrong logins.
func demanding(algorithm string, wrong *atomic.Int64, challenges ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if got, err := digest.ParseCredentials(r.Header.Get("Authorization")); err == nil && got.Algorithm == algorithm {
			want, _ := digest.Digest(&digest.Challenge{Realm: "cam", Nonce: "n", Algorithm: algorithm, QOP: []string{"auth"}},
				digest.Options{Method: r.Method, URI: r.RequestURI, Username: "me", Password: "s3cr3t", Cnonce: got.Cnonce, Count: got.Nc})
			if got.Response == want.Response {
				return
			}
		}
		if r.Header.Get("Authorization") != "" {
			wrong.Add(1)
		}
		w.Header()["Www-Authenticate"] = challenges
		w.WriteHeader(http.StatusUnauthorized)
	}
}

func TestEachOfferedDigestGetsItsTurnAndBasicNone(t *testing.T) {
	const challenge = `Digest realm="cam", nonce="n", qop="auth-int, auth", algorithm=`
	var wrong atomic.Int64
	url := serve(t, demanding("SHA-256", &wrong, `Basic realm="cam"`, challenge+"MD5", challenge+"SHA-256")) + "/video?a=b"
	if _, err := open(t, url, 0); !errors.Is(err, relay.ErrRefused) {
		t.Errorf("the first try gives %v", err)
	}
	if _, err := open(t, url, 1); err != nil || wrong.Load() != 1 {
		t.Errorf("the second try gives %v, after %d wrong logins", err, wrong.Load())
	}
}

func TestAFailureNamesItsCause(t *testing.T) {
	status := func(code int) string {
		return serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) })
	}
	closed := httptest.NewServer(nil)
	closed.Close()
	for url, want := range map[string]string{
		status(404): "404 Not Found", status(403) + "/?user=me&password=x": "is locked", closed.URL: "connection refused",
		strings.Replace(status(200), "http", "https", 1):                                 "does not speak TLS",
		serve(t, demanding("", new(atomic.Int64), "NTLM")):                               "other than Basic",
		serve(t, http.RedirectHandler("/", http.StatusFound).ServeHTTP):                  "more than 5 times",
		serve(t, http.RedirectHandler("file:///etc/passwd", http.StatusFound).ServeHTTP): "less safe",
	} {
		if _, err := open(t, url, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOnlyARefusedLoginIsARefusal(t *testing.T) {
	for _, code := range []int{http.StatusUnauthorized, http.StatusForbidden} {
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) })
		for query, want := range map[string]bool{"": false, "/?user=me&password=x": true} {
			if _, err := relay.Open(relay.Camera{URL: url + query, Timeout: time.Minute}); err == nil || errors.Is(err, relay.ErrRefused) != want {
				t.Errorf("%d to %q gives %v", code, query, err)
			}
		}
	}
}

// fetch reads from a relay as FFmpeg would.
func fetch(t *testing.T, r *relay.Relay) io.Reader {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, r.URL, nil)
	must(t, err)
	name, value, _ := strings.Cut(r.Options["headers"], ": ")
	request.Header.Set(name, value)
	response, err := http.DefaultClient.Do(request) //nolint:bodyclose // it ends with the test's context
	must(t, err)
	return response.Body
}

func TestSloppyHTTPIsRead(t *testing.T) {
	for _, answer := range []string{
		"HTTP/1.0 200 OK\nTransfer-Encoding: identity\n\nvideo", "HTTP/1.1 200 OK\r\nno colon\r\nContent-Length: -1\r\n\r\nvideo",
		"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200\r\nContent-Length: 5\r\n\r\nvideo and more",
		"HTTP/1.1 200 OK\r\ntransfer-encoding: Chunked\r\n\r\n2\nvi\n3;x\r\ndeo\r\n0\n\n",
	} {
		r, err := open(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				defer conn.Close()
				fmt.Fprint(conn, answer)
			}
		}), 0)
		must(t, err)
		if got, err := io.ReadAll(fetch(t, r)); string(got) != "video" {
			t.Errorf("%q gives %q and %v", answer, got, err)
		}
	}
}

func TestSnapshotsShareAConnectionEvenInMultipart(t *testing.T) {
	var requests atomic.Int64
	var clients sync.Map
	r, err := open(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		clients.Store(r.RemoteAddr, true)
		fmt.Fprintf(w, "--part\r\n\r\n\xff\xd8\xff\xda\x00\x02%d\xff\xd9\r\n--part--", requests.Add(1))
	}), 0)
	must(t, err)
	fetch(t, r)
	natstest.Await(t, "snapshots", func() bool { return requests.Load() > 5 })
	connections := 0
	for range clients.Range {
		connections++
	}
	if connections != 1 {
		t.Errorf("there were %d connections", connections)
	}
}

func TestARedirectTakesNoLoginElsewhere(t *testing.T) {
	var leaked atomic.Int64
	stranger := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization")+r.Header.Get("Referer") != "" {
			leaked.Add(1)
		}
		if w.Header().Set("WWW-Authenticate", "Basic"); r.URL.Path == "/locked" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	camera := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "s3cr3t" {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.Redirect(w, r, stranger+r.URL.Path, http.StatusFound)
	})
	_, unlocked := open(t, camera+"/open?password=s3cr3t", 0)
	_, locked := open(t, camera+"/locked", 0)
	if unlocked != nil || locked == nil || !strings.Contains(locked.Error(), "another host or port") || leaked.Load() > 0 {
		t.Errorf("the errors are %v and %v, and %d requests leaked", unlocked, locked, leaked.Load())
	}
}

// askRTSP sends one request, and returns the answer's first line and headers.
func askRTSP(t *testing.T, address, url string) (string, textproto.MIMEHeader) {
	conn, err := net.Dial("tcp", address)
	must(t, err)
	defer conn.Close()
	fmt.Fprintf(conn, "DESCRIBE %s RTSP/1.0\r\nCSeq: 5\r\n\r\n", url)
	r := textproto.NewReader(bufio.NewReader(conn))
	line, _ := r.ReadLine() // there is none if it hangs up
	headers, _ := r.ReadMIMEHeader()
	return line, headers
}

// serveRTSP answers each request with the text for its first line and its Authorization header.
func serveRTSP(t *testing.T, answer func(line, authorization string) string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		for r := textproto.NewReader(bufio.NewReader(conn)); err == nil; {
			var headers textproto.MIMEHeader
			var line string
			if line, err = r.ReadLine(); err == nil {
				headers, err = r.ReadMIMEHeader()
				fmt.Fprintf(conn, "RTSP/1.0 %s\r\nCSeq: %s\r\n\r\n", answer(line, headers.Get("Authorization")), headers.Get("CSeq"))
			}
		}
	}()
	return "rtsp://" + listener.Addr().String() + "/stream"
}

func TestAnRTSPRedirectIsFollowedWithoutTheLoginAndOnlyForTheDecoder(t *testing.T) {
	stranger := serveRTSP(t, func(_, authorization string) string { return "200 OK\r\nSeen: " + authorization })
	r, err := open(t, serveRTSP(t, func(_, authorization string) string {
		if authorization == "" {
			return "401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"cam\""
		}
		return "302 Moved\r\nLocation: " + stranger
	}), 0)
	must(t, err)
	address := strings.Split(r.URL, "/")[2]
	if line, _ := askRTSP(t, address, "rtsp://"+address+"/guess"); line != "" {
		t.Errorf("without the secret, the relay answers %q", line)
	}
	if line, headers := askRTSP(t, address, r.URL); !strings.Contains(line, "302") || headers.Get("Location") != r.URL || headers.Get("CSeq") != "5" {
		t.Errorf("the first answer is %q with %v", line, headers)
	}
	if line, headers := askRTSP(t, address, r.URL); !strings.Contains(line, "200") || headers.Get("Seen") != "" {
		t.Errorf("the second answer is %q with %v", line, headers)
	}
}

func TestATracksNameFollowsTheCamerasURLAfterOneSlash(t *testing.T) {
	for path, want := range map[string]string{"": "/stream/track1", "/": "/stream/track1", "?a=b": "/stream?a=b/track1"} {
		r, err := open(t, serveRTSP(t, func(line, _ string) string { return "200 OK\r\nSeen: " + line })+path, 0)
		must(t, err)
		conn, err := net.Dial("tcp", strings.Split(r.URL, "/")[2])
		must(t, err)
		defer conn.Close()
		answers := textproto.NewReader(bufio.NewReader(conn))
		var headers textproto.MIMEHeader
		for _, url := range []string{r.URL, r.URL + "/track1"} {
			fmt.Fprintf(conn, "OPTIONS %s RTSP/1.0\r\n\r\n", url)
			_, _ = answers.ReadLine() // the headers show an error
			headers, _ = answers.ReadMIMEHeader()
		}
		if got := headers.Get("Seen"); !strings.HasSuffix(got, want+" RTSP/1.0") {
			t.Errorf("with %q, the camera gets %q", path, got)
		}
	}
}

func TestTheHTTPRelayServesOnlyTheDecoder(t *testing.T) {
	r, err := open(t, serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "private pictures") }), 0)
	must(t, err)
	response, err := http.Get(r.URL)
	must(t, err)
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusForbidden || strings.Contains(string(body), "private") {
		t.Errorf("without the secret, the relay answers %d %q", response.StatusCode, body)
	}
}

func TestAFingerprintIsReadAsToolsPrintIt(t *testing.T) {
	want, colons := strings.Repeat("a1", 32), strings.Repeat("A1:", 31)+"A1"
	for _, text := range []string{want, colons, "sha256 Fingerprint=" + colons, "SHA-256: " + strings.Repeat("A1 ", 32), "sha256:" + want} {
		if got, err := relay.ParseFingerprint(text); err != nil || got != want {
			t.Errorf("%q gives %q and %v", text, got, err)
		}
	}
	if _, err := relay.ParseFingerprint(want[:40]); err == nil {
		t.Error("a SHA-1 is taken")
	}
}
