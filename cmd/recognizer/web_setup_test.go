package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/renameio/v2"

	"github.com/kinetrace/kinetrace/internal/recognizer/bundles"
	"github.com/kinetrace/kinetrace/internal/recognizer/eventlog"
	"github.com/kinetrace/kinetrace/internal/recognizer/teach"
	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/starter"
	"github.com/kinetrace/kinetrace/internal/testkit/blackbox"
	"github.com/kinetrace/kinetrace/internal/testkit/fixture"
	"github.com/kinetrace/kinetrace/stream/message"
)

// slowly bounds a wait for work of low priority, on a machine that may be busy.
const slowly = 5 * time.Minute

// acts has the frames of one person in one place, for each thing that the person can do.
var acts = sync.OnceValue(func() map[string][][]byte {
	all := map[string][][]byte{}
	for _, action := range []scene.Action{scene.Waving, scene.Jumping} {
		s := fixture.Waving(fixture.Size)
		s.Performances = s.Performances[:1]
		s.Performances[0].Action, s.Performances[0].X = action, 0
		r := scene.NewRenderer(s)
		for i := range s.Frames() {
			frame := r.NewFrame()
			r.Render(frame, i)
			all[action.Label()] = append(all[action.Label()], frame.Pix)
		}
	}
	all["still"] = all["waving"][:1]
	return all
})

// actor is a live camera that plays rendered video, in which someone does as told.
type actor struct {
	*httptest.Server
	act atomic.Value
}

func newActor(t testing.TB) *actor {
	a, frames := &actor{}, acts()
	a.act.Store("still")
	a.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "YUV4MPEG2 W%d H%d F25:1 Ip A1:1 Cmono XCOLORRANGE=FULL\n", fixture.Size.X, fixture.Size.Y)
		for i, began := 0, time.Now(); r.Context().Err() == nil; i++ {
			time.Sleep(time.Until(began.Add(time.Duration(i) * time.Second / 25)))
			act := frames[a.act.Load().(string)]
			fmt.Fprintf(w, "FRAME\n%s", act[i%len(act)])
			_ = http.NewResponseController(w).Flush() // the context ends with the client
		}
	}))
	t.Cleanup(a.Close)
	return a
}

// post makes a request with a token and no interest in the answer's body, and returns its status.
func post(url, token, body string) (int, error) {
	request, err := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

// studio is a recognizer with the starter bundle and one recording camera, and a client of its API.
type studio struct {
	*blackbox.Process
	t             testing.TB
	dir, settings string
	actor         *actor
	client        *http.Client
	url, natsURL  string
	// token is the one that the program made, and goes with every request.
	token string
}

func newStudio(t testing.TB, settings string) *studio {
	s := &studio{t: t, dir: t.TempDir(), settings: settings, actor: newActor(t), client: &http.Client{}}
	if !strings.Contains(settings, "http:") {
		s.settings += "\nhttp: {listen: '127.0.0.1:0'}"
	}
	if !strings.Contains(settings, "nats:") {
		s.settings += "\nnats: {listen: '127.0.0.1:0'}"
	}
	b, err := starter.Bundle()
	must(t, err)
	must(t, b.Save(filepath.Join(s.dir, "first.bundle")))
	s.configure("")
	return s
}

func (s *studio) configure(cameraKeys string) {
	text := fmt.Sprintf("bundle: first.bundle\nstate_dir: state\n%s\ncameras:\n  - name: hall\n    source: %s\n    record: true\n    timeout: 1m\n%s", s.settings, s.actor.URL, cameraKeys)
	must(s.t, renameio.WriteFile(filepath.Join(s.dir, "cameras.yaml"), []byte(text), 0o600))
}

func (s *studio) examplesDir() string { return s.state("examples") }

// seed puts rendered clips into the examples' folder.
func (s *studio) seed(each int, size image.Point, actions ...scene.Action) *studio {
	must(s.t, scene.WriteSet(s.examplesDir(), actions, each, 1, size))
	return s
}

// start runs the program, under another command if one is given.
func (s *studio) start(under ...string) *studio {
	line := append(under, program, "run", "--json", "--config", filepath.Join(s.dir, "cameras.yaml"))
	p, err := blackbox.Start(s.t.Context(), func(*message.Message) bool { return true }, line[0], line[1:]...)
	must(s.t, err)
	s.Process = p
	s.t.Cleanup(func() {
		if _ = p.Wait(); s.t.Failed() || strings.Contains(p.Log.String(), "DATA RACE") || strings.Contains(p.Log.String(), "s3cr3t") {
			s.t.Errorf("the log:\n%s", p.Log.String())
		}
	})
	running := regexp.MustCompile(`nats=(\S+) http=(\S+)`)
	s.await("the start", func() bool { return running.MatchString(p.Log.String()) })
	found := running.FindStringSubmatch(p.Log.String())
	s.natsURL, s.url, s.token = found[1], found[2], p.Token()
	return s
}

func (s *studio) state(names ...string) string {
	return filepath.Join(s.dir, "state", filepath.Join(names...))
}

// link is the address that signs in.
func (s *studio) link() string { return s.url + "/#token=" + s.token }

func (s *studio) stop() {
	must(s.t, s.Signal(syscall.SIGTERM))
	must(s.t, s.Wait())
}

func (s *studio) kill() {
	must(s.t, s.Signal(syscall.SIGKILL))
	_ = s.Wait() // it says that it was killed
}

func (s *studio) await(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(slowly); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (s *studio) awaitOnline() {
	s.await("the camera", func() bool { return s.Status("hall").State == message.Online })
}

// send makes a request such as "GET /api/state", with headers such as "Host: name".
func (s *studio) send(line, body string, headers ...string) (status int, answer []byte) {
	s.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	must(s.t, err)
	if s.token != "" {
		request.Header.Set("Authorization", "Bearer "+s.token)
	}
	for _, header := range headers {
		switch name, value, _ := strings.Cut(header, ": "); name {
		case "Host":
			request.Host = value
		case "Transfer-Encoding":
			request.ContentLength = -1
		default:
			request.Header.Set(name, value)
		}
	}
	response, err := s.client.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	must(s.t, err)
	return response.StatusCode, answer
}

func (s *studio) expect(want int, line, body string, headers ...string) []byte {
	s.t.Helper()
	status, answer := s.send(line, body, headers...)
	if status != want {
		s.t.Fatalf("%s %.80q %q gave %d %.200q, want %d", line, body, headers, status, answer, want)
	}
	return answer
}

// answer has the fields of all the API's answers that the tests read.
type answer struct {
	ID       string
	Problems []string
	Bundles  bundles.Summary
	Examples []teach.Example
	Events   []eventlog.Event
	Cameras  []struct{ Zones []struct{ Name string } }
	Training struct {
		Running       bool
		Bundle, Error string
	}
}

func (s *studio) decode(data []byte) (a answer) {
	s.t.Helper()
	must(s.t, json.NewDecoder(bytes.NewReader(data)).Decode(&a))
	return a
}

func (s *studio) get(path string) answer {
	s.t.Helper()
	return s.decode(s.expect(http.StatusOK, "GET /api/"+path, ""))
}

// trained waits for the training's end, and returns the new bundle's id.
func (s *studio) trained() string {
	s.t.Helper()
	var a answer
	s.await("the training", func() bool { a = s.get("state"); return a.Training.Bundle+a.Training.Error != "" })
	if a.Training.Error != "" {
		s.t.Fatal(a.Training.Error)
	}
	return a.Training.Bundle
}

// awaitWindow waits for a window of an action from a bundle, among the messages after the first few.
func (s *studio) awaitWindow(after int, bundle string) {
	s.t.Helper()
	s.await("a label from bundle "+bundle, func() bool {
		for _, m := range s.Messages()[after:] {
			if m.Type == message.Window && m.Bundle == bundle && !message.IsReserved(m.Label) {
				return true
			}
		}
		return false
	})
}

// film returns the path and content of a video of 6 s.
func (s *studio) film() (path, content string) {
	waving := fixture.Waving(fixture.Size)
	waving.Seconds, path = 6, filepath.Join(s.dir, "film.y4m")
	must(s.t, waving.WriteVideo(path))
	data, err := os.ReadFile(path)
	must(s.t, err)
	return path, string(data)
}

// BenchmarkTeaching times the way from Train to the first live label of the new
// bundle, with 5 rendered examples of each of 3 labels and no cached features.
func BenchmarkTeaching(b *testing.B) {
	s := newStudio(b, "").seed(5, image.Pt(320, 240), scene.Walking, scene.Running, scene.Waving).start()
	s.actor.act.Store("waving")
	s.awaitOnline()
	for b.Loop() {
		must(b, os.RemoveAll(s.state("features")))
		s.expect(http.StatusAccepted, "POST /api/training", "")
		id := s.trained()
		s.expect(http.StatusNoContent, "POST /api/bundles/"+id+"/activate", "")
		s.awaitWindow(len(s.Messages()), id)
		s.expect(http.StatusNoContent, "POST /api/rollback", "")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s-from-Train-to-a-live-label")
}
