package relay

import (
	"bufio"
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
)

// secretHeader is where FFmpeg shows the secret.
const secretHeader = "Kinetrace-Relay"

// httpRelay is the proxy through which FFmpeg makes all its requests: one for a
// stream, and more for a playlist.
type httpRelay struct {
	*Relay
	client *http.Client
	own    string   // the relay's host and port
	base   *url.URL // the stream's URL, after redirects
	// first serves the answer that openHTTP has fetched.
	first atomic.Pointer[func(http.ResponseWriter) error]
}

func (r *Relay) openHTTP() error {
	h := &httpRelay{Relay: r}
	h.client = h.newClient()
	response, err := h.get(r.address.URL, "") //nolint:bodyclose // its connection is closed at the relay's end
	if err != nil {
		return err
	}
	r.answered.Store(true)
	listener, err := r.listen("127.0.0.1")
	if err != nil {
		return err
	}
	h.own, h.base = listener.Addr().String(), response.Request.URL
	h.first.Store(new(func(w http.ResponseWriter) error { return h.serveStream(w, response) }))
	// A playlist's own path is the base of its entries. Any other would only mislead FFmpeg's probing.
	if r.URL = "http://" + h.own + "/"; isPlaylist(response) {
		r.URL = "http://" + h.own + h.base.RequestURI()
	}
	r.Options = map[string]string{
		"protocol_whitelist": "http,tcp,crypto", "http_proxy": "http://" + h.own, "headers": secretHeader + ": " + secret,
		"http_persistent": "0", "seekable": "0",
	}
	server := &http.Server{Handler: h, ReadHeaderTimeout: r.camera.Timeout, ErrorLog: log.New(io.Discard, "", 0)}
	r.closeAtEnd(server)
	r.running.Go(func() { _ = server.Serve(listener) }) // it returns when the relay ends
	return nil
}

func isPlaylist(response *http.Response) bool {
	return strings.Contains(strings.ToLower(response.Header.Get("Content-Type")), "mpegurl") || strings.HasSuffix(response.Request.URL.Path, ".m3u8")
}

func (h *httpRelay) newClient() *http.Client {
	jar, _ := cookiejar.New(nil) // it cannot fail
	return &http.Client{
		Transport: &transport{Relay: h.Relay}, Jar: jar,
		CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
			next.Header.Del("Referer") // a login may be a parameter
			return h.address.checkRedirect(next.URL, len(earlier))
		},
	}
}

// get returns a successful answer, to a request for a range of bytes if one is given.
func (h *httpRelay) get(u *url.URL, byteRange string) (*http.Response, error) {
	target := *u
	target.RawQuery = strings.ReplaceAll(u.RawQuery, " ", "%20")
	request := &http.Request{Method: http.MethodGet, URL: &target, Header: http.Header{"User-Agent": {"Kinetrace"}, "Accept": {"*/*"}}}
	if byteRange != "" {
		request.Header.Set("Range", byteRange)
	}
	response, err := h.client.Do(request)
	if err != nil {
		return nil, h.explain(err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		_ = response.Body.Close()
		return nil, h.login.statusError(response.StatusCode)
	}
	return response, nil
}

func (h *httpRelay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if request.Header.Get(secretHeader) != secret {
		http.Error(w, "this port is for the recognizer's own decoder", http.StatusForbidden)
		return
	}
	// Without chunks, no framing is left in FFmpeg's socket to pass for a backlog.
	w.Header().Set("Transfer-Encoding", "identity")
	var err error
	if first := h.first.Swap(nil); first != nil {
		err = (*first)(w)
	} else {
		err = h.serveEntry(w, request)
	}
	if err != nil {
		h.Fail(err)
	}
}

// serveStream passes on the answer to the camera's own URL. It goes by the
// content, since cameras give their pictures every type there is.
func (h *httpRelay) serveStream(w http.ResponseWriter, response *http.Response) error {
	body := bufio.NewReaderSize(response.Body, 1<<15)
	head, _ := body.Peek(4) // what is shorter is no video, as FFmpeg will say
	h.sending.Store(true)
	kind := strings.ToLower(response.Header.Get("Content-Type"))
	switch {
	case bytes.HasPrefix(head, jpegStart) || strings.HasPrefix(kind, "multipart/") || bytes.HasPrefix(bytes.TrimSpace(head), []byte("--")):
		return h.serveJPEG(w, body)
	case strings.HasPrefix(kind, "text/html") && bytes.HasPrefix(bytes.TrimSpace(head), []byte("<")):
		return cannotOpen("the URL gives a web page; use the address of the camera's stream or snapshot")
	}
	passOn(w, response, body)
	return nil
}

// serveEntry serves what a playlist names, if that is on the playlist's own host.
func (h *httpRelay) serveEntry(w http.ResponseWriter, request *http.Request) error {
	if request.Host != h.own && hostPort(request.URL) != hostPort(h.base) {
		return cannotOpen("its playlist names another host")
	}
	target := *request.URL
	target.Scheme, target.Host, target.User = h.base.Scheme, h.base.Host, nil
	response, err := h.get(&target, request.Header.Get("Range"))
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return onlyRefusal(err) // FFmpeg goes on to the next entry
	}
	defer response.Body.Close()
	passOn(w, response, response.Body)
	return nil
}

// passOn copies an answer as it comes, until either side stops.
func passOn(w http.ResponseWriter, response *http.Response, body io.Reader) {
	for _, name := range []string{"Content-Type", "Content-Range"} {
		w.Header()[name] = response.Header[name]
	}
	if response.ContentLength >= 0 {
		w.Header().Set("Content-Length", strconv.FormatInt(response.ContentLength, 10))
	}
	w.WriteHeader(response.StatusCode)
	_, _ = io.Copy(flushing{w}, body) // FFmpeg sees the end, whatever its cause
}

// flushing sends each write at once.
type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(data []byte) (int, error) {
	n, err := f.w.Write(data)
	if err == nil {
		err = http.NewResponseController(f.w).Flush()
	}
	return n, err
}
