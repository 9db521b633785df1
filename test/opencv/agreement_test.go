package opencv

import (
	"bytes"
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

var (
	one   = flag.String("one", "", "folder with the programs of one OpenCV")
	other = flag.String("other", "", "folder with those of another")
)

// leastAgreement is the share of windows that must have the same label.
const leastAgreement = 0.98

var must = natstest.Must

// build is a folder with both programs.
type build string

func (b build) run(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	var log bytes.Buffer
	command := exec.CommandContext(t.Context(), filepath.Join(string(b), program), args...)
	command.Stderr = &log
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command.Path, err, &log)
	}
	return out
}

func (b build) openCV(t *testing.T) string {
	_, version, _ := strings.Cut(string(b.run(t, "recognizer", "--version")), "OpenCV ")
	version, _, _ = strings.Cut(version, ",")
	return version
}

// window identifies a window across runs on the same videos.
type window struct {
	camera string
	actor  int
	offset float64
}

func (b build) labels(t *testing.T, bundle string, videos []string) map[window]string {
	config := filepath.Join(t.TempDir(), "config.yaml")
	must(t, os.WriteFile(config, []byte("nats: {listen: '127.0.0.1:0'}"), 0o600))
	labels := map[window]string{}
	for line := range bytes.Lines(b.run(t, "recognizer", append([]string{"run", "--json", "--config", config, "--bundle", bundle}, videos...)...)) {
		m, err := message.Decode(line)
		must(t, err)
		if m.Type == message.Window {
			labels[window{m.Camera, m.Actor, m.Offset}] = m.Label
		}
	}
	return labels
}

// split writes a manifest of every second group of a set, and returns it with the other groups' videos.
func split(t *testing.T, data string) (manifest string, heldOut []string) {
	set, err := dataset.Load(data)
	must(t, err)
	var groups []string
	var taught []dataset.Video
	for _, video := range set.Videos {
		if !slices.Contains(groups, video.Group) {
			groups = append(groups, video.Group)
		}
		video.Name, err = filepath.Abs(video.Path)
		must(t, err)
		if slices.Index(groups, video.Group)%2 == 0 {
			taught = append(taught, video)
		} else {
			heldOut = append(heldOut, video.Path)
		}
	}
	var text bytes.Buffer
	must(t, dataset.WriteManifest(&text, taught))
	manifest = filepath.Join(t.TempDir(), "taught.csv")
	must(t, os.WriteFile(manifest, text.Bytes(), 0o600))
	return manifest, heldOut
}

func TestABundleGivesTheSameLabelsUnderAnotherOpenCV(t *testing.T) {
	data := os.Getenv("KINETRACE_DATA")
	if *one == "" || *other == "" || data == "" {
		t.Skip("run `make test-opencv`, with KINETRACE_DATA naming a folder with the public sets")
	}
	a, b := build(*one), build(*other)
	if a.openCV(t) == b.openCV(t) {
		t.Fatalf("both builds have OpenCV %s", a.openCV(t))
	}
	for _, set := range []string{"ut-interaction", "kth"} {
		manifest, videos := split(t, filepath.Join(data, set, "labels.csv"))
		for home, away := range map[build]build{a: b, b: a} {
			t.Run(set+" trained under "+home.openCV(t), func(t *testing.T) {
				bundle := filepath.Join(t.TempDir(), "actions.bundle")
				home.run(t, "trainer", "train", manifest, "--no-cache", "-o", bundle)
				want, got := home.labels(t, bundle, videos), away.labels(t, bundle, videos)
				// A window that only one build reports also counts as a difference.
				all, same := maps.Clone(want), 0
				maps.Copy(all, got)
				for w := range all {
					if got[w] == want[w] {
						same++
					}
				}
				t.Logf("%d of %d windows in %d videos have the same label under %s", same, len(all), len(videos), away.openCV(t))
				if len(all) < len(videos) || float64(same) < leastAgreement*float64(len(all)) {
					t.Errorf("that is too few: at least %g of them must", leastAgreement)
				}
			})
		}
	}
}
