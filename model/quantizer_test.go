package model_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model"
)

var features = feature.Default()

// trajectories returns some whose descriptors scatter around that of their kind.
func trajectories(kind uint64, n int, random *rand.Rand) []feature.Trajectory {
	all := make([]feature.Trajectory, n)
	for i := range all {
		typical := rand.New(rand.NewPCG(kind, 0))
		all[i] = feature.Trajectory{X: 0.2 + 0.2*random.Float32(), Y: 0.2 + 0.2*random.Float32(), Speed: 20 + random.Float32()}
		for range features.DescriptorLength() {
			all[i].Descriptor = append(all[i].Descriptor, uint8(typical.IntN(240)+random.IntN(16)))
		}
	}
	return all
}

const kinds = 3

func learn(t *testing.T, s model.VocabularySettings) *model.Vocabularies {
	t.Helper()
	var sample model.Sample
	random := rand.New(rand.NewPCG(1, 0))
	for i := range uint64(10 * kinds) {
		sample.Add(trajectories(i%kinds, 40, random), 1, 30)
	}
	return learnFrom(t, s, sample)
}

func learnFrom(t *testing.T, s model.VocabularySettings, sample model.Sample) *model.Vocabularies {
	t.Helper()
	vs, err := s.Learn(t.Context(), sample, features.Descriptors(), 100, 1)
	if err == nil {
		err = vs.Check(features.DescriptorLength())
	}
	if err != nil {
		t.Fatal(err)
	}
	return vs
}

func quantize(vs *model.Vocabularies, all []feature.Trajectory) model.Slice {
	s := vs.Shape().NewSlice()
	model.NewQuantizer(vs).Quantize(&s, all, 1)
	return s
}

func TestASliceCountsTheNearestWordsAndSumsTheDirectionsFromThem(t *testing.T) {
	// One dimension, which is the second byte, with words at 10 and 100.
	vs := &model.Vocabularies{Residuals: true, Error: 2, Each: []model.Vocabulary{
		{First: 1, Length: 1, Origin: []float32{0}, Basis: []float32{1, 0, 0, 0}, Words: []float32{10, 100}},
	}}
	var all []feature.Trajectory
	for _, b := range []uint8{12, 97, 11} {
		all = append(all, feature.Trajectory{Descriptor: []uint8{200, b}})
	}
	q, s := model.NewQuantizer(vs), vs.Shape().NewSlice()
	if q.Drift() != 0 {
		t.Errorf("drift %g before any trajectory", q.Drift())
	}
	q.Quantize(&s, all, 1)
	if want := (model.Slice{Trajectories: 3, Counts: []float32{2, 1}, Residuals: []float32{2, -1}}); !reflect.DeepEqual(s, want) {
		t.Errorf("%+v, want %+v", s, want)
	}
	if want := (4 + 9 + 1) / 3.0 / vs.Error; math.Abs(q.Drift()-want) > 1e-6 {
		t.Errorf("drift %g, want %g", q.Drift(), want)
	}
	if q.Quantize(&s, nil, 1); !reflect.DeepEqual(s, vs.Shape().NewSlice()) {
		t.Errorf("no trajectories give %+v", s)
	}
}

func TestKindsOfMotionGetDifferentWords(t *testing.T) {
	for _, s := range []model.VocabularySettings{
		{Descriptors: feature.DescriptorNames, Words: 24, Starts: 1, Components: 2, Residuals: true},
		{Descriptors: []string{"mbhy", "shape"}, Words: kinds, Starts: 3},
	} {
		vs, random := learn(t, s), rand.New(rand.NewPCG(2, 0))
		a, again, b := quantize(vs, trajectories(0, 100, random)), quantize(vs, trajectories(0, 100, random)), quantize(vs, trajectories(1, 100, random))
		if same, other := kernel.Dot(a.Counts, again.Counts), kernel.Dot(a.Counts, b.Counts); other > same/4 {
			t.Errorf("%+v: the counts of one kind overlap by %g, and of two by %g", s, same, other)
		}
		for counts := range slices.Chunk(a.Counts, s.Words) {
			if sum := kernel.Dot(counts, slices.Repeat([]float32{1}, s.Words)); sum != 100 {
				t.Errorf("%+v: a vocabulary counts %g of 100 trajectories", s, sum)
			}
		}
	}
}

func TestWordsDoNotDependOnWhereInThePictureTheActorIs(t *testing.T) {
	vs, all := learn(t, model.DefaultVocabulary()), trajectories(0, 50, rand.New(rand.NewPCG(2, 0)))
	here := quantize(vs, all)
	for i := range all {
		all[i].X, all[i].Y = all[i].X+0.5, all[i].Y+0.25
	}
	if there := quantize(vs, all); kernel.SquaredDistance(here.Counts, there.Counts) > 4 {
		t.Errorf("counts %v, and elsewhere %v", here.Counts, there.Counts)
	}
}

func TestDriftIsNearOneOnTheTrainingSceneAndRisesOnAnother(t *testing.T) {
	vs, random := learn(t, model.DefaultVocabulary()), rand.New(rand.NewPCG(2, 0))
	q, s := model.NewQuantizer(vs), vs.Shape().NewSlice()
	for kind := range uint64(kinds) {
		q.Quantize(&s, trajectories(kind, 100, random), 1)
	}
	taught := q.Drift()
	q.Quantize(&s, trajectories(77, 600, random), 1)
	if taught < 0.8 || taught > 1.25 || q.Drift() < 2 {
		t.Errorf("drift %g on the taught scene, and then %g on another", taught, q.Drift())
	}
}

func TestAWarmQuantizerAllocatesNothing(t *testing.T) {
	vs, all := learn(t, model.DefaultVocabulary()), trajectories(0, 20, rand.New(rand.NewPCG(2, 0)))
	q, s := model.NewQuantizer(vs), vs.Shape().NewSlice()
	if n := testing.AllocsPerRun(5, func() { q.Quantize(&s, all, 1) }); n > 0 {
		t.Errorf("%g allocations a slice", n)
	}
}

func TestVocabulariesDoNotDependOnTheThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := learn(t, model.DefaultVocabulary())
	runtime.GOMAXPROCS(5)
	if !reflect.DeepEqual(alone, learn(t, model.DefaultVocabulary())) {
		t.Error("1 and 5 threads learn different vocabularies")
	}
}

func TestOneTrajectoryIsEnoughToLearnFromAndNoneIsNot(t *testing.T) {
	var sample model.Sample
	if _, err := model.DefaultVocabulary().Learn(t.Context(), sample, features.Descriptors(), 100, 1); err == nil {
		t.Error("an empty sample gives vocabularies")
	}
	one := trajectories(0, 1, rand.New(rand.NewPCG(2, 0)))
	sample.Add(one, 1, 10)
	if s := quantize(learnFrom(t, model.DefaultVocabulary(), sample), one); !(kernel.Dot(s.Residuals, s.Residuals) < 1e-3) {
		t.Errorf("the only trajectory is not a word: its residuals are %v", s.Residuals)
	}
}

func TestABadSettingIsNamed(t *testing.T) {
	vocabulary := func(change func(*model.VocabularySettings)) error {
		s := model.DefaultVocabulary()
		change(&s)
		return s.Check()
	}
	withFeatures := func(change func(*feature.Settings)) error {
		f := features
		change(&f)
		return model.CheckFeatures(f)
	}
	if a, b := model.DefaultVocabulary().Check(), model.CheckFeatures(features); a != nil || b != nil {
		t.Errorf("the defaults are refused: %v, %v", a, b)
	}
	for name, err := range map[string]error{
		`"sift"`:      vocabulary(func(s *model.VocabularySettings) { s.Descriptors = []string{"sift"} }),
		`"hog"`:       vocabulary(func(s *model.VocabularySettings) { s.Descriptors = []string{"hog", "hog"} }),
		"descriptors": vocabulary(func(s *model.VocabularySettings) { s.Descriptors = nil }),
		"words":       vocabulary(func(s *model.VocabularySettings) { s.Words = 1 << 20 }),
		"components":  vocabulary(func(s *model.VocabularySettings) { s.Components = -1 }),
		"pixels":      withFeatures(func(f *feature.Settings) { f.Pixels = 1 << 30 }),
		"step_frames": withFeatures(func(f *feature.Settings) { f.StepFrames = 0 }),
		"seeds":       withFeatures(func(f *feature.Settings) { f.Seeds = 0 }),
	} {
		if err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%v does not name %s", err, name)
		}
	}
}
