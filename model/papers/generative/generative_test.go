package generative_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/modeltest"
	"github.com/kinetrace/kinetrace/model/papers/generative"
)

func variant(e generative.Embedding, n generative.Normalization) generative.Settings {
	s := generative.Default()
	s.Embedding, s.Normalization = e, n
	return s
}

// extremes has the embeddings and normalizations that differ most from each other.
var extremes = map[string]generative.Settings{
	"default":    generative.Default(),
	"fisher":     variant(generative.Fisher, generative.Linear),
	"transition": variant(generative.Transition, generative.Logistic),
}

func TestContract(t *testing.T) {
	for name, s := range extremes {
		t.Run(name, func(t *testing.T) { modeltest.Contract(t, s) })
	}
}

func TestEachVariantLearnsClassesThatDifferInWords(t *testing.T) {
	fresh := modeltest.Small()
	fresh.Seed++
	for _, e := range []generative.Embedding{generative.Fisher, generative.State, generative.Marginalized, generative.Transition} {
		for _, n := range []generative.Normalization{generative.None, generative.Linear, generative.Power, generative.Logarithm, generative.Logistic} {
			c := modeltest.Learn(t, variant(e, n), modeltest.Words(modeltest.Small())).Classifier
			// The first seconds of a clip lack the transitions of a whole one.
			if got := modeltest.Score(t, c, modeltest.Words(fresh)); got.Whole < 0.9 || got.Live < 0.6 && e != generative.Transition {
				t.Errorf("%s, %s: %+v", e, n, got)
			}
		}
	}
}

func TestTheTransitionSpaceSeesOrder(t *testing.T) {
	size, s := modeltest.Small(), variant(generative.Transition, generative.Power)
	size.Classes, s.WindowSlices = 6, 1
	c := modeltest.Learn(t, s, modeltest.Order(size)).Classifier
	size.Seed++
	if got := modeltest.Score(t, c, modeltest.Order(size)); got.Whole < 0.95 {
		t.Errorf("%+v", got)
	}
}

func TestValidationChoosesAConcavePowerAgainstBurstsOfOneWord(t *testing.T) {
	s, set := generative.Default(), modeltest.Words(modeltest.Small())
	read := set.Read
	set.Read = func(clip, from, to int, mirrored bool, visit func(*model.Slice)) error {
		return read(clip, from, to, mirrored, func(s *model.Slice) {
			s.Counts[clip%7] += float32(s.Trajectories)
			s.Trajectories *= 2
			visit(s)
		})
	}
	s.Rhos, s.Costs = []float64{3, 0.5}, []float64{10, 0.001}
	want := []model.Choice{{Name: "cost", Value: "10"}, {Name: "rho", Value: "0.5"}}
	if got := modeltest.Learn(t, s, set).Choices; !slices.Equal(got, want) {
		t.Errorf("chose %v, want %v", got, want)
	}
}

func TestStrangersAreMoreNovel(t *testing.T) {
	size := modeltest.Small()
	c := modeltest.Learn(t, generative.Default(), modeltest.Words(size)).Classifier
	size.Seed++
	if known, strange := modeltest.Score(t, c, modeltest.Words(size)), modeltest.Score(t, c, modeltest.Strangers(size)); strange.Novelty < 2*known.Novelty {
		t.Errorf("novelty %g for taught classes and %g for others", known.Novelty, strange.Novelty)
	}
}

func TestAClassifierSurvivesStorageAndDamage(t *testing.T) {
	set := modeltest.Words(modeltest.Small())
	for _, s := range extremes {
		c := modeltest.Learn(t, s, set).Classifier
		data, err := cbor.Marshal(c)
		if err != nil {
			t.Fatal(err)
		}
		var stored generative.Classifier
		if err := cbor.Unmarshal(data, &stored); err != nil || !reflect.DeepEqual(c, &stored) {
			t.Fatalf("the stored classifier differs: %v", err)
		}
		modeltest.Damage(t, &stored, set)
	}
}

func TestCheckNamesTheKeyAndWhatIsAllowed(t *testing.T) {
	for want, change := range map[string]func(*generative.Settings){
		`embedding is "x", want one of ["fisher" "state" "marginalized" "transition"]`: func(s *generative.Settings) { s.Embedding = "x" },

		"a value of rhos is 0, want 0.001 to 3":  func(s *generative.Settings) { s.Rhos[1] = 0 },
		"the number of costs is 0, want 1 to 20": func(s *generative.Settings) { s.Costs = nil },
		"window_slices is 0, want 1 to 30":       func(s *generative.Settings) { s.WindowSlices = 0 },
	} {
		s := generative.Default()
		change(&s)
		if err := s.Check(); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func BenchmarkLearn(b *testing.B) { modeltest.BenchmarkLearn(b, generative.Default()) }

func BenchmarkScore(b *testing.B) { modeltest.BenchmarkScore(b, generative.Default()) }
