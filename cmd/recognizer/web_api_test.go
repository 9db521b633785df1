package main

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/internal/recognizer/eventlog"
	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/testkit/fixture"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/vision/capture/capturetest"
)

func TestWebOtherSitesAreKeptOut(t *testing.T) {
	s := newStudio(t, "").start()
	s.expect(200, "GET /api/state", "", "Host: localhost:8420")
	s.expect(200, "GET /", "", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document")
	for _, line := range []string{"GET /", "GET /api/state", "GET /api/live", "POST /api/rollback"} {
		s.expect(403, line, "", "Host: rebound.example")
		s.expect(403, line, "", "Host: 127.0.0.1.rebound.example")
		s.expect(403, line, "", "Sec-Fetch-Site: cross-site")
		s.expect(403, line, "", "Sec-Fetch-Site: same-site")
	}
	s.expect(403, "POST /api/rollback", "", "Origin: http://other.example")
	s.expect(409, "POST /api/rollback", "", "Origin: "+s.url)
}

func TestWebOnLoopbackNeedsTheTokenThatItMade(t *testing.T) {
	t.Parallel()
	s := newStudio(t, "").start()
	first, path := s.token, s.state("web-token")
	contains(t, s.Log.String(), s.link(), "http="+s.url+"\n")
	for _, line := range []string{"GET /api/state", "GET /api/live", "GET /api/events/x/clip", "POST /api/uploads"} {
		s.expect(401, line, "", "Authorization: ")
		s.expect(401, line, "", "Authorization: Bearer ")
	}
	for range 20 { // another user's wrong tokens lock nobody out
		s.expect(401, "POST /api/session", `{"token": ""}`)
	}
	s.expect(200, "GET /api/state", "")
	s.expect(200, "GET /metrics", "", "Authorization: ")
	s.expect(200, "GET /healthz", "", "Authorization: ")

	if s.stop(); s.start().token != first {
		t.Error("a restart changed the token")
	}
	s.stop()
	must(t, os.Chmod(path, 0o644))
	s.start().expect(401, "GET /api/state", "", "Authorization: Bearer "+first)
	contains(t, s.Log.String(), "other users could read it")
	info, err := os.Stat(path)
	must(t, err)
	if kept, _ := os.ReadFile(path); info.Mode() != 0o600 || string(kept) != s.token+"\n" {
		t.Errorf("the file has mode %v and %q, and the link has %q", info.Mode(), kept, s.token)
	}
}

func TestWebOffLoopbackNeedsAToken(t *testing.T) {
	s := newStudio(t, "http: {listen: '0.0.0.0:0'}").start()
	s.url = "http://127.0.0.1" + s.url[strings.LastIndex(s.url, ":"):]
	contains(t, string(s.expect(403, "GET /api/state", "")), "web.token")
	s.expect(200, "GET /healthz", "")
}

func TestWebWithATokenOverTLS(t *testing.T) {
	const token = "s3cr3t-and-long"
	t.Setenv("PAGE_TOKEN", token)
	s := newStudio(t, "http: {listen: '127.0.0.1:0', cert_file: pair.pem, key_file: pair.pem}\nweb: {token: '${PAGE_TOKEN}'}")
	// This server lends its certificate, and a client that trusts it.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, err)
	pair := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	must(t, os.WriteFile(filepath.Join(s.dir, "pair.pem"), pair, 0o600))
	s.client = lender.Client()
	contains(t, s.start().url, "https://")
	for _, line := range []string{"GET /api/state", "GET /api/live", "GET /api/events/x/clip", "POST /api/uploads"} {
		s.expect(401, line, "")
	}
	s.expect(200, "GET /api/state", "", "Authorization: Bearer "+token, "Host: cameras.example")
	s.client.Jar, err = cookiejar.New(nil)
	must(t, err)
	s.expect(401, "POST /api/session", `{"token": ""}`)
	s.expect(204, "POST /api/session", `{"token": "`+token+`"}`)
	s.await("guessing to be refused", func() bool { status, _ := s.send("POST /api/session", `{"token": "guess"}`); return status == 429 })
	s.expect(200, "GET /api/state", "")
	s.expect(403, "POST /api/rollback", "", "Sec-Fetch-Site: same-site")
	if _, err := os.Stat(s.state("web-token")); err == nil || s.token != "" {
		t.Error("a token was made, though one is configured")
	}
}

func TestWebUploadsBecomeADataFolder(t *testing.T) {
	s := newStudio(t, "web: {upload_megabytes: 4}").start()
	s.expect(413, "POST /api/uploads", strings.Repeat("x", 4_000_001), "Expect: 100-continue")
	s.expect(413, "POST /api/uploads", strings.Repeat("x", 4_000_001), "Transfer-Encoding: chunked")
	s.expect(400, "POST /api/uploads", "no video")
	path, film := s.film()
	for name, cause := range map[string]string{"rare.nut": "not a video", "raw.mjpeg": "how many frames a second"} {
		data, err := os.ReadFile(capturetest.FFmpeg(t, path, "-i IN -c:v mjpeg -pix_fmt yuvj420p", name))
		must(t, err)
		contains(t, string(s.expect(400, "POST /api/uploads", string(data))), cause)
	}
	upload := func() string {
		return "POST /api/uploads/" + s.decode(s.expect(201, "POST /api/uploads", film)).ID + "/examples"
	}
	ranges := func(label string, nothingMissed bool) string {
		quoted, err := json.Marshal(label)
		must(t, err)
		return fmt.Sprintf(`{"ranges": [{"start": 2, "end": 4, "label": %s}], "nothing_missed": %v}`, quoted, nothingMissed)
	}
	line := upload()
	for _, label := range []string{"", " ", "idle", "Unknown", "=1+1", "a\x00b", strings.Repeat("x", 201)} {
		s.expect(400, line, ranges(label, false))
	}
	s.expect(400, line, `{"ranges": [{"start": 5, "end": 9, "label": "a"}]}`)
	s.expect(400, line, `{"ranges": [{"start": 1, "end": 3, "label": "a"}, {"start": 2, "end": 4, "label": "b"}]}`)
	const odd = `../../<b>x</b>,";ü`
	labels := func() (all []string) {
		set, err := dataset.Load(s.examplesDir())
		must(t, err)
		for _, video := range set.Videos {
			if all = append(all, video.Rows[0].Label); filepath.Dir(video.Name) != "clips" {
				t.Errorf("a clip is at %s", video.Name)
			}
		}
		return slices.Sorted(slices.Values(all))
	}
	if s.expect(201, line, ranges(odd, false)); !slices.Equal(labels(), []string{odd}) {
		t.Errorf("what was not marked must teach nothing, but the labels are %q", labels())
	}
	if s.expect(201, upload(), ranges(strings.ToUpper(odd), true)); !slices.Equal(labels(), []string{odd, odd, "background", "background"}) {
		t.Errorf("with nothing missed, the labels are %q", labels())
	}
	first := s.get("examples").Examples[0].ID
	if s.expect(204, "PATCH /api/examples/"+first, `{"label": "waving"}`); !slices.Contains(labels(), "waving") {
		t.Errorf("after relabelling, the labels are %q", labels())
	}
	s.expect(409, "POST /api/training", "")
	s.expect(404, "GET /api/examples/..%2Flabels.csv/clip", "")
	for _, e := range s.get("examples").Examples {
		s.expect(204, "DELETE /api/examples/"+e.ID, "")
	}
	if left, _ := filepath.Glob(filepath.Join(s.examplesDir(), "clips", "*")); len(left) > 0 {
		t.Errorf("deleting left %q", left)
	}
}

func TestWebAKillLosesNothingAndRetentionNoExample(t *testing.T) {
	s := newStudio(t, "").seed(3, fixture.Size, scene.Waving, scene.Walking).start()
	s.actor.act.Store("waving")
	s.expect(202, "POST /api/training", "")
	id := s.trained()
	s.await("an event", func() bool {
		return slices.ContainsFunc(s.get("events").Events, func(e eventlog.Event) bool { return e.Seconds > 2 })
	})
	s.expect(204, "POST /api/bundles/"+id+"/activate", "")
	_, checked, _ := execute(t, "check", "--config", filepath.Join(s.dir, "cameras.yaml"))
	contains(t, checked, "ok    bundle: id "+id, "activated on the web page")
	var event eventlog.Event
	s.await("an event's clip", func() bool {
		events := s.get("events").Events
		i := slices.IndexFunc(events, func(e eventlog.Event) bool { return e.Clip == eventlog.Ready })
		event = events[max(i, 0)]
		return i >= 0
	})
	example := s.decode(s.expect(201, "POST /api/events/"+event.ID+"/correction", `{"label": "waving"}`)).ID

	s.expect(202, "POST /api/training", "")
	s.trained()
	if c := s.get("state").Bundles.Trained[0].Comparison; c.Current != id || c.All.Examples != 7 || c.Unseen.Examples != 1 {
		t.Errorf("the bundle in use has seen all but one of 7 examples, but the comparison is %+v", c)
	}

	go func(url, token string) {
		_, _ = post(url+"/api/examples", token, `{"camera": "hall", "label": "cut", "seconds": 30}`) // the kill ends it
	}(s.url, s.token)
	s.expect(202, "POST /api/training", "")
	s.awaitWindow(len(s.Messages()), id)
	s.kill()

	s.settings += "\nweb: {retention: {max_megabytes: 0.001}}"
	s.configure("")
	s.start().awaitWindow(0, id)
	if n := len(s.get("examples").Examples); n != 7 {
		t.Errorf("%d of 7 examples are left", n)
	}
	s.expect(404, "GET /api/events/"+event.ID+"/clip", "")
	s.expect(200, "GET /api/examples/"+example+"/clip", "")
	s.expect(204, "POST /api/rollback", "")
	s.awaitWindow(0, s.get("state").Bundles.Base)
}
