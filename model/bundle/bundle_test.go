package bundle_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/model/modeltest"
	"github.com/kinetrace/kinetrace/model/papers/generative"
	"github.com/kinetrace/kinetrace/model/papers/manifold"
	"github.com/kinetrace/kinetrace/model/pullback"
)

const words = 8

var methods = map[string]model.Method{"pullback": pullback.Default(), "paper": manifold.Default(), "generative": generative.Default()}

func smallSet() *model.Set {
	return modeltest.Words(modeltest.Size{Classes: 2, ClipsPerClass: 2, Folds: 2, Length: 10, Words: []int{words}, Seed: 1})
}

// small returns a bundle of a few kilobytes, whose words are values of a descriptor's first byte.
func small(tb testing.TB, method string) *bundle.Bundle {
	tb.Helper()
	v := model.Vocabulary{Length: 1, Origin: []float32{0}, Basis: []float32{1, 0, 0, 0}}
	for w := range words {
		v.Words = append(v.Words, float32(32*w))
	}
	return &bundle.Bundle{
		Labels: []string{"café", "background"}, Features: feature.Default(), Detection: bundle.DefaultDetection(),
		Vocabularies: model.Vocabularies{Each: []model.Vocabulary{v}, Error: 1},
		Method:       bundle.MethodOf(modeltest.Learn(tb, methods[method], smallSet()).Classifier),
		Temperature:  0.1, Novelty: 1, Events: bundle.EventRule{Threshold: 0.5, Windows: 2, Pause: 3},
		Training: bundle.Training{Clips: []int{2, 2}, Correct: []int{2, 1}, Choices: []model.Choice{{Name: "rho", Value: "0"}}},
	}
}

func encode(tb testing.TB, b *bundle.Bundle) []byte {
	tb.Helper()
	data, err := b.Encode()
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

const magic = "kinetrace bundle\n"

// seal makes a file with a right checksum around any body.
func seal(version uint32, body []byte) []byte {
	data := append(binary.BigEndian.AppendUint32([]byte(magic), version), body...)
	sum := sha256.Sum256(data)
	return append(data, sum[:]...)
}

func bodyOf(data []byte) []byte { return data[len(magic)+4 : len(data)-sha256.Size] }

func TestABundleOfEachMethodSurvivesItsFile(t *testing.T) {
	for name := range methods {
		b, path := small(t, name), filepath.Join(t.TempDir(), "a.bundle")
		if err := b.Save(path); err != nil {
			t.Fatal(err)
		}
		loaded, err := bundle.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		saved, _ := b.Method.Classifier()
		classifier, method := loaded.Method.Classifier()
		if method != name || loaded.ID == "" || loaded.ID != b.ID || !bytes.Equal(encode(t, loaded), encode(t, b)) {
			t.Errorf("%s bundle %s comes back as another: %s bundle %s", name, b.ID, method, loaded.ID)
		}
		if got, want := modeltest.Score(t, classifier, smallSet()), modeltest.Score(t, saved, smallSet()); got != want {
			t.Errorf("%s scores %+v, and %+v before it was saved", name, got, want)
		}
		b.Temperature *= 2
		if encode(t, b); b.ID == loaded.ID {
			t.Errorf("another %s bundle has the same id", name)
		}
	}
}

func TestEveryTruncationAndFlippedByteIsRefused(t *testing.T) {
	data := encode(t, small(t, "pullback"))
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 1 << (i % 8)
		want := bundle.ErrDamaged
		if i < len(magic) {
			want = bundle.ErrNotBundle
		}
		if _, err := bundle.Decode(data[:i]); !errors.Is(err, want) {
			t.Errorf("cut at %d: %v", i, err)
		}
		if _, err := bundle.Decode(flipped); !errors.Is(err, want) {
			t.Errorf("flipped at %d: %v", i, err)
		}
	}
}

func TestLoadNamesTheFileAndTheCause(t *testing.T) {
	body := bodyOf(encode(t, small(t, "pullback")))
	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"empty":    {nil, bundle.ErrNotBundle},
		"text":     {[]byte("path,label\nwalk.mp4,walking\n"), bundle.ErrNotBundle},
		"newer":    {seal(bundle.Version+1, []byte("anything")), bundle.ErrNewer},
		"hollow":   {seal(bundle.Version, []byte{0xa0}), bundle.ErrDamaged},
		"trailing": {seal(bundle.Version, append(slices.Clone(body), 0)), bundle.ErrDamaged},
		"missing":  {nil, os.ErrNotExist},
	} {
		path := filepath.Join(t.TempDir(), name)
		if name != "missing" {
			write(t, path, c.data)
		}
		if _, err := bundle.Load(path); !errors.Is(err, c.want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestAnUnusableBundleIsNotSavedAndTheOldOneStays(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.bundle")
	old := encode(t, small(t, "pullback"))
	write(t, path, old)
	for name, change := range map[string]func(*bundle.Bundle){
		"no classifier":       func(b *bundle.Bundle) { b.Method = bundle.Method{} },
		"a repeated label":    func(b *bundle.Bundle) { b.Labels[1] = b.Labels[0] },
		"a label in Latin-1":  func(b *bundle.Bundle) { b.Labels[0] = "caf\xe9" },
		"a NaN":               func(b *bundle.Bundle) { b.Temperature = math.NaN() },
		"no features":         func(b *bundle.Bundle) { b.Features = feature.Settings{} },
		"another vocabulary":  func(b *bundle.Bundle) { b.Vocabularies.Each[0].Words = []float32{1, 2} },
		"a descriptor beyond": func(b *bundle.Bundle) { b.Vocabularies.Each[0].First = b.Features.DescriptorLength() },
	} {
		b := small(t, "pullback")
		change(b)
		err := b.Save(path)
		if now, _ := os.ReadFile(path); err == nil || !bytes.Equal(now, old) {
			t.Fatalf("a bundle with %s replaces the old one: %v", name, err)
		}
	}
}

func TestAReaderSeesOnlyWholeBundlesWhileOneIsSaved(t *testing.T) {
	b, path := small(t, "pullback"), filepath.Join(t.TempDir(), "a.bundle")
	write(t, path, encode(t, b))
	saved := make(chan error, 1)
	go func() {
		var err error
		for range 20 {
			b.Novelty++
			err = errors.Join(err, b.Save(path))
		}
		saved <- err
	}()
	var loading error
	for len(saved) == 0 && loading == nil {
		_, loading = bundle.Load(path)
	}
	err := errors.Join(<-saved, loading)
	if files, _ := os.ReadDir(filepath.Dir(path)); err != nil || len(files) != 1 {
		t.Errorf("error %v, and the folder has %v", err, files)
	}
}

func TestHostileSizesCostMemoryOnlyInProportionToTheFile(t *testing.T) {
	const items = 1 << 20
	// list is a CBOR body with a list of nulls, which claims a length, under some keys.
	list := func(claimed uint32, keys ...string) []byte {
		var body []byte
		for _, key := range keys {
			body = append(append(body, 0xa1, 0x60+byte(len(key))), key...)
		}
		return append(binary.BigEndian.AppendUint32(append(body, 0x9a), claimed), bytes.Repeat([]byte{0xf6}, items)...)
	}
	for name, body := range map[string][]byte{
		"a length that is a lie": list(50<<20, "labels"),
		"labels":                 list(items, "labels"),
		"vocabularies":           list(items, "vocabularies", "each"),
		"choices":                list(items, "training", "choices"),
		"prototypes":             list(items, "method", "paper", "prototypes"),
		"numbers":                list(items, "method", "pullback", "classes"),
		"doubles":                list(items, "method", "generative", "normalizer", "means"),
		"nesting":                bytes.Repeat([]byte{0x81}, items),
	} {
		data := seal(bundle.Version, body)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := bundle.Decode(data)
		runtime.ReadMemStats(&after)
		if times := int(after.TotalAlloc-before.TotalAlloc) / len(data); !errors.Is(err, bundle.ErrDamaged) || times > 1 {
			t.Errorf("%s: %d times the file's size is allocated, with the error %v", name, times, err)
		}
	}
}

func FuzzWhateverIsAcceptedCanBeUsed(f *testing.F) {
	for name := range methods {
		f.Add(bodyOf(encode(f, small(f, name))))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		b, err := bundle.Decode(seal(bundle.Version, body))
		if err != nil {
			if !errors.Is(err, bundle.ErrDamaged) {
				t.Fatal(err)
			}
			return
		}
		classifier, _ := b.Method.Classifier()
		quantizer, scorer := model.NewQuantizer(&b.Vocabularies), classifier.NewScorer()
		slice, p := b.Vocabularies.Shape().NewSlice(), make([]float64, len(b.Labels))
		var trajectories []feature.Trajectory
		for i := range 8 {
			descriptor := bytes.Repeat([]byte{byte(255 - 77*i)}, b.Features.DescriptorLength())
			trajectories = append(trajectories, feature.Trajectory{X: float32(i) / 8, Speed: 9, Descriptor: descriptor})
			quantizer.Quantize(&slice, trajectories[i/2:], 1)
			scorer.Push(&slice)
			novelty := scorer.Score(p)
			model.Softmax(p, p, b.Temperature)
			if sum := slices.Min(p) + novelty + quantizer.Drift(); !(novelty >= 0 && sum < math.Inf(1)) {
				t.Fatalf("probabilities %v, novelty %g, drift %g", p, novelty, quantizer.Drift())
			}
		}
	})
}
