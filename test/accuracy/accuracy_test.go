package accuracy

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/internal/training/evaluate"
	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/internal/training/score"
	"github.com/kinetrace/kinetrace/internal/training/split"
	"github.com/kinetrace/kinetrace/internal/training/train"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/vision/pose/modelfile"
)

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func dataPath(t *testing.T, name string) string {
	data := os.Getenv("KINETRACE_DATA")
	if data == "" {
		t.Skip("KINETRACE_DATA does not name a folder with the public sets, which may not be redistributed")
	}
	return filepath.Join(data, name)
}

func videos(t *testing.T, manifest string) []dataset.Video {
	return must[*dataset.Set](t)(dataset.Load(dataPath(t, manifest))).Videos
}

// settings returns the default ones, which use posture.
func settings(t *testing.T) train.Settings {
	if os.Getenv(modelfile.FolderVariable) == "" {
		t.Skip("KINETRACE_MODELS does not name a folder with the pose network, which is not distributed with Kinetrace")
	}
	s := train.Default()
	s.Seed, s.Features = seed, s.Features.WithPosture()
	return s
}

func quiet(float64) {}

func decode(t *testing.T, videos []dataset.Video) *featurecache.Set {
	set := &dataset.Set{Videos: videos, Grouped: true}
	return must[*featurecache.Set](t)(featurecache.Load(t.Context(), set, settings(t).Features, featurecache.Cache(*cache), quiet))
}

// decodeToLearn also decodes the variants that training uses.
func decodeToLearn(t *testing.T, videos []dataset.Video) *featurecache.Set {
	set, s := &dataset.Set{Videos: videos, Grouped: true}, settings(t)
	return must[*featurecache.Set](t)(featurecache.LoadVariants(t.Context(), set, s.Features, s.Variants(set), featurecache.Cache(*cache), quiet))
}

func learn(t *testing.T, segments []featurecache.Segment) *bundle.Bundle {
	return must[*train.Trained](t)(train.Train(t.Context(), segments, settings(t), quiet)).Bundle
}

func test(t *testing.T, f *featurecache.Set, b *bundle.Bundle) *evaluate.Evaluation {
	return must[*evaluate.Evaluation](t)(evaluate.Test(t.Context(), f, b))
}

func crossValidate(t *testing.T, f *featurecache.Set, s train.Settings, folds int) *score.Result {
	r := must[*evaluate.Evaluation](t)(evaluate.CrossValidate(t.Context(), f, evaluate.Plan{Settings: s, Folds: folds}, quiet)).Result
	t.Logf("clips %.3f, mAP %.3f, windows %.3f, events %+.3v", r.ClipAccuracy, r.MAP, r.WindowAccuracy, r.Events)
	return r
}

func TestInteractions(t *testing.T) {
	slow(t)
	f := decodeToLearn(t, videos(t, "ut-interaction/labels.csv"))
	r := crossValidate(t, f, settings(t), math.MaxInt)
	atLeast(t, "clip accuracy", r.ClipAccuracy, 0.97)
	atLeast(t, "event recall", r.Events.Recall, 0.85)
}

// TestThreeClipsALabel learns from one clip of each label in each of three
// groups, and tests on the other groups, for each run of three groups.
func TestThreeClipsALabel(t *testing.T) {
	slow(t)
	f := decodeToLearn(t, videos(t, "ut-interaction/labels.csv"))
	folds, count := split.Folds(f.Segments, math.MaxInt)
	mean := 0.0
	for first := range count {
		var taught []featurecache.Segment
		tested := &featurecache.Set{}
		for i, segment := range f.Segments {
			if (folds[i]-first+count)%count >= 3 {
				tested.Segments = append(tested.Segments, segment)
			} else if !slices.ContainsFunc(taught, func(o featurecache.Segment) bool {
				return o.Group == segment.Group && o.Rows[0].Label == segment.Rows[0].Label
			}) {
				taught = append(taught, segment)
			}
		}
		accuracy := test(t, tested, learn(t, taught)).ClipAccuracy
		t.Logf("from %d clips: %.3f", len(taught), accuracy)
		mean += accuracy / float64(count)
	}
	atLeast(t, "mean clip accuracy", mean, 0.75)
}

func TestMovingCameras(t *testing.T) {
	slow(t)
	r := crossValidate(t, decodeToLearn(t, videos(t, "youtube/labels.csv")), settings(t), math.MaxInt)
	atLeast(t, "clip accuracy", r.ClipAccuracy, 0.86)
}

func TestFalls(t *testing.T) {
	r := crossValidate(t, decodeToLearn(t, videos(t, "ur-fall/labels.csv")), settings(t), math.MaxInt)
	atLeast(t, "event recall", r.Events.Recall, 0.90)
	atLeast(t, "event precision", r.Events.Precision, 0.90)
}

func TestWalkingAndRunning(t *testing.T) {
	validation := videos(t, "kth/validation.csv")
	b := learn(t, decodeToLearn(t, videos(t, "kth/train.csv")).Segments)
	events := func(t *testing.T, videos []dataset.Video) score.Events { return test(t, decode(t, videos), b).Events }
	plain := events(t, validation)
	atLeast(t, "event F1", plain.F1, 0.93)
	atMost(t, "median delay", plain.MedianDelay, 1)
	t.Run("goals", func(t *testing.T) {
		slow(t)
		atLeast(t, "event F1", plain.F1, 0.98)
		atMost(t, "median delay", plain.MedianDelay, 0.7)
	})

	t.Run("in eight encodings", func(t *testing.T) {
		sameInEachEncoding(t, b, validation[slices.IndexFunc(validation, func(v dataset.Video) bool { return strings.Contains(v.Name, "person04_running_d1") })])
	})
	t.Run("other actions are unknown", func(t *testing.T) {
		others := slices.DeleteFunc(videos(t, "kth/other.csv"), func(v dataset.Video) bool { return v.Rows[0].Label == "jogging" })
		var moving, unknown float64
		for _, r := range test(t, decode(t, others), b).Replays {
			for _, ws := range r.Windows {
				for i := range ws.Each {
					if label, _ := detect.Label(b, &ws.Each[i], make([]float64, len(b.Labels))); label != message.Idle {
						if moving++; label == message.Unknown {
							unknown++
						}
					}
				}
			}
		}
		atLeast(t, "share of moving windows", unknown/moving, 0.90)
	})
	t.Run("scenes without people raise no event", func(t *testing.T) {
		var scenes []dataset.Video
		for _, name := range []string{"waving-tree.mp4", "shelf.mp4", "cars.mp4", "highway.mpg"} {
			scenes = append(scenes, whole(dataPath(t, "scenes/"+name), dataset.Background, name))
		}
		atMost(t, "events", float64(events(t, scenes).False), 0)
	})
	for _, across := range [][2]int{{2, 1}, {2, 2}} {
		t.Run(fmt.Sprintf("%dx%d tiles", across[0], across[1]), func(t *testing.T) {
			slow(t)
			atLeast(t, "event F1", events(t, tiled(t, validation, across[0], across[1])).F1, 0.88)
		})
	}
	t.Run("in a frame three times as wide and high", func(t *testing.T) {
		slow(t)
		atLeast(t, "event F1", events(t, filtered(t, validation, "pad=3*iw:3*ih:0.4*iw:1.3*ih:gray")).F1, 0.85)
	})
	for _, filter := range []string{"fps=10", "fps=15", "fps=50", "scale=4*iw:4*ih"} {
		t.Run(filter, func(t *testing.T) {
			slow(t)
			atMost(t, "loss of event F1", plain.F1-events(t, filtered(t, validation, filter)).F1, 0.05)
		})
	}
}
