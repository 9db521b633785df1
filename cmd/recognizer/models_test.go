package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/testkit/rtspcamera"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/vision/pose/modelfile"
)

// machine has a folder for networks that is empty at first, and a mirror of its own.
type machine struct {
	*testing.T
	folder string
	// under is the start of a command line that runs a program there.
	under []string
	// The mirror answers 503 until it has content.
	content   atomic.Pointer[[]byte]
	downloads atomic.Int32
	mirror    *httptest.Server
}

func newMachine(t *testing.T) *machine {
	m := &machine{T: t, folder: t.TempDir()}
	m.mirror = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if content := m.content.Load(); content == nil {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			m.downloads.Add(1)
			_, _ = w.Write(*content)
		}
	}))
	t.Cleanup(m.mirror.Close)
	m.under = []string{"env", modelfile.FolderVariable + "=" + m.folder, modelfile.MirrorVariable + "=" + m.mirror.URL}
	return m
}

// realNetwork returns the network's file, or skips the rest of the test.
func realNetwork(t *testing.T) *[]byte {
	t.Helper()
	_, content, err := modelfile.Read()
	if err != nil {
		t.Skip(err)
	}
	return &content
}

func (m *machine) file() string { return filepath.Join(m.folder, modelfile.Name) }

// run runs a command that must end with a status, and returns all its output.
func (m *machine) run(want int, args ...string) string {
	m.Helper()
	status, out, log := executeLine(m.T, slices.Concat(m.under, []string{program}, args))
	if status != want {
		m.Errorf("%v ended with %d: %s", args, status, log)
	}
	return out + log
}

func (m *machine) start(args ...string) running {
	return startLine(m.T, slices.Concat(m.under, []string{program, "run", "--json"}, args))
}

// bundleNeeding saves a bundle that names a network, or none.
func bundleNeeding(t *testing.T, network string) (path, id string) {
	b, err := bundle.Load("../../internal/starter/testdata/format2-pullback.bundle")
	must(t, err)
	b.Features.Network, path = network, filepath.Join(t.TempDir(), "posture.bundle")
	must(t, b.Save(path))
	return path, b.ID
}

func (r running) awaitWindowOf(bundle string) {
	r.t.Helper()
	natstest.Await(r.t, "a window of bundle "+bundle, func() bool {
		return slices.ContainsFunc(r.Messages(), func(m *message.Message) bool { return m.Type == message.Window && m.Bundle == bundle })
	})
}

func TestModelsNamesAWrongFileAndFetchesThroughAProxy(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	contains(t, m.run(1, "models"), modelfile.Name, feature.PoseNetwork, "missing", m.folder)
	contains(t, m.run(1, "models", "fetch"), "503")
	must(t, os.WriteFile(m.file(), []byte("cut"), 0o600))
	contains(t, m.run(1, "models"), m.file()+" is not the pose network: it has only 3 of")

	// The mirror's name does not exist, so only the proxy can answer.
	m.content.Store(realNetwork(t))
	m.under = append(m.under, modelfile.MirrorVariable+"=http://mirror.invalid/models", "HTTP_PROXY="+m.mirror.URL, "NO_PROXY=", "no_proxy=")
	var both sync.WaitGroup
	for range 2 {
		both.Go(func() { contains(t, m.run(0, "models", "fetch"), "ok, "+m.file()) })
	}
	both.Wait()
	m.content.Store(nil)
	contains(t, m.run(0, "models")+m.run(0, "models", "fetch"), "ok, "+m.file())
}

func TestABundleWithPostureRunsOnlyWithItsNetwork(t *testing.T) {
	a, m := setUp(t), newMachine(t)
	newer, _ := bundleNeeding(t, strings.Repeat("ab", 32))
	path, _ := bundleNeeding(t, feature.PoseNetwork)
	for _, command := range []string{"run", "check"} {
		contains(t, m.run(1, command, "--bundle", newer, a.still.path), newer, "does not know", strings.Repeat("ab", 32))
		out := m.run(1, command, "--bundle", path, a.still.path)
		if contains(t, out, path, modelfile.Name, feature.PoseNetwork, m.folder, "503"); strings.Contains(out, "online") {
			t.Errorf("the file was played:\n%s", out)
		}
	}
	m.content.Store(realNetwork(t))
	contains(t, m.run(0, "run", "--bundle", path, a.still.path), "downloading the pose network", "ended")
	if contains(t, m.run(0, "check", "--bundle", path, a.still.path), "uses the pose network"); m.downloads.Load() != 1 {
		t.Errorf("there were %d downloads", m.downloads.Load())
	}
}

func TestWithoutTheNetworkTheStarterGoesByMotionAndSaysSo(t *testing.T) {
	a, m := setUp(t), newMachine(t)
	contains(t, m.run(0, "run", a.still.path), "POSTURE IS OFF", feature.PoseNetwork, "running, walking, waving", "ended")
	m.content.Store(realNetwork(t))
	if out := m.run(0, "run", a.still.path); strings.Contains(out, "POSTURE IS OFF") || !strings.Contains(out, "falling") {
		t.Errorf("with the network:\n%s", out)
	}
}

func TestAReloadFetchesTheNetworkAndACamerasProcessFindsIt(t *testing.T) {
	a, m := setUp(t), newMachine(t)
	door := entry("door", rtspcamera.NewCamera(t, a.waving.clip, rtspcamera.Working), "timeout: 1m")
	s := newSite(t, a)
	s.bundle, _ = bundleNeeding(t, "")
	s.write(door)
	r := m.start("--config", s.path)
	r.awaitState("door", message.Online)
	var id string
	s.bundle, id = bundleNeeding(t, feature.PoseNetwork)
	s.write(door)
	r.Log.Await(t, "the old one keeps running")
	contains(t, r.Log.String(), modelfile.Name, m.folder)
	r.stop()

	m.content.Store(realNetwork(t))
	// This is a user who has not set the variable.
	m.under = append(m.under, modelfile.FolderVariable+"=", "XDG_DATA_HOME="+m.folder)
	posture := s.bundle
	s.bundle, _ = bundleNeeding(t, "")
	s.write(door)
	r = m.start("--config", s.path)
	r.awaitState("door", message.Online)
	s.bundle = posture
	s.write(door)
	r.awaitWindowOf(id)
	if got := states(r.stop(), "door"); strings.Contains(got, "offline") {
		t.Errorf("the camera was %s", got)
	}
}

func TestAFleetsStoreTakesTheNetworkToANodeThatCannotDownload(t *testing.T) {
	a, node, admin := setUp(t), newMachine(t), newMachine(t)
	s := newSite(t, a)
	var id string
	s.nats = "url: '" + natstest.Run(t).URL() + "'"
	s.bundle, id = bundleNeeding(t, feature.PoseNetwork)
	s.write(entry("door", rtspcamera.NewCamera(t, a.waving.clip, rtspcamera.Working), "timeout: 1m"), fleetSection)
	r := node.start("--config", s.path)
	r.Log.Await(t, "joined the fleet")
	newer, _ := bundleNeeding(t, strings.Repeat("ab", 32))
	contains(t, admin.run(1, "fleet", "apply", "--config", s.path, "--bundle", newer), "does not know")
	contains(t, admin.run(1, "fleet", "apply", "--config", s.path), "cannot pass the pose network on", "could not load all of it", node.folder)
	if len(r.Messages()) > 0 {
		t.Errorf("a camera ran without the network: %+v", r.Messages()[0])
	}
	admin.content.Store(realNetwork(t))
	contains(t, admin.run(0, "fleet", "apply", "--config", s.path), "downloading the pose network", "followed: 1 of 1")
	r.awaitWindowOf(id)
	contains(t, node.run(0, "models"), "ok, "+node.file())
	r.stop()
}

func TestWebABundleIsActiveOnlyWithItsNetwork(t *testing.T) {
	t.Parallel()
	m, s := newMachine(t), newStudio(t, "")
	plain, base := bundleNeeding(t, "")
	path, id := bundleNeeding(t, feature.PoseNetwork)
	must(t, os.MkdirAll(s.state("bundles"), 0o700))
	must(t, os.Rename(plain, filepath.Join(s.dir, "first.bundle")))
	must(t, os.Rename(path, s.state("bundles", id+".bundle")))
	s.start(m.under...)
	activate := "POST /api/bundles/" + id + "/activate"
	contains(t, string(s.expect(http.StatusConflict, activate, "")), modelfile.Name, m.folder)
	if active := s.get("state").Bundles.Active; active != base {
		t.Errorf("bundle %s is active", active)
	}
	m.content.Store(realNetwork(t))
	s.expect(http.StatusNoContent, activate, "")
	s.actor.act.Store("waving")
	running{s.Process, t}.awaitWindowOf(id)
	s.stop()

	m.content.Store(nil)
	must(t, os.Remove(m.file()))
	for _, command := range []string{"run", "check"} {
		contains(t, m.run(1, command, "--config", filepath.Join(s.dir, "cameras.yaml")), id+", which was activated on the web page", modelfile.Name)
	}
}
