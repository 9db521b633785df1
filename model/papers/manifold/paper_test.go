package manifold_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"go.yaml.in/yaml/v3"

	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/modeltest"
	"github.com/kinetrace/kinetrace/model/papers/manifold"
)

func settings(tb testing.TB, text string) manifold.Settings {
	tb.Helper()
	s, decoder := manifold.Default(), yaml.NewDecoder(strings.NewReader("{"+text+"}"))
	decoder.KnownFields(true)
	if err := decoder.Decode(&s); err != nil {
		tb.Fatal(err)
	}
	return s
}

func TestContract(t *testing.T) {
	for _, text := range []string{"", "objective: none, pseudocount: 0", "objective: supervised, distance: kullback_leibler, stretch: nonlinear, pseudocount: 0"} {
		t.Run(text, func(t *testing.T) { modeltest.Contract(t, settings(t, text)) })
	}
}

func TestEachVariantLearnsClassesThatDifferInWords(t *testing.T) {
	fresh := modeltest.Small()
	fresh.Seed++
	for _, text := range []string{
		"", "objective: none", "objective: identity", "distance: kullback_leibler", "distance: bhattacharyya",
		"stretch: nonlinear", "objective: supervised", "objective: semi_supervised", "objective: inverse_volume",
		"states: 4, simplex_bins: 4, stretched_columns: 2", "landmarks: 40, neighbours: 20", "max_clips: 12",
	} {
		t.Run(text, func(t *testing.T) {
			c := modeltest.Learn(t, settings(t, text), modeltest.Words(modeltest.Small())).Classifier
			if got := modeltest.Score(t, c, modeltest.Words(fresh)); got.Whole < 0.85 || got.Live < 0.75 {
				t.Errorf("%+v", got)
			}
		})
	}
}

func TestOnlyDistancesWithTransitionsSeeOrder(t *testing.T) {
	size := modeltest.Small()
	size.Classes, size.ClipsPerClass = 2, 20
	taught := modeltest.Order(size)
	size.Seed++
	accuracy := func(text string) float64 {
		c := modeltest.Learn(t, settings(t, "window_slices: 1, "+text), taught).Classifier
		return modeltest.Score(t, c, modeltest.Order(size)).Whole
	}
	if with, without := accuracy("objective: none"), accuracy("objective: none, distance: bhattacharyya"); with < 0.95 || without > 0.75 {
		t.Errorf("accuracy %g with transitions and %g without", with, without)
	}
}

func TestTheBaseOfAPullbackIsWhatNoObjectiveLearns(t *testing.T) {
	set := modeltest.Words(modeltest.Small())
	pullback := modeltest.Learn(t, manifold.Default(), set).Classifier.(model.Pullback)
	if !reflect.DeepEqual(pullback.Base(), modeltest.Learn(t, settings(t, "objective: none"), set).Classifier) {
		t.Error("they differ")
	}
}

func TestStrangersAreMoreNovel(t *testing.T) {
	size := modeltest.Small()
	c := modeltest.Learn(t, manifold.Default(), modeltest.Words(size)).Classifier
	size.Seed++
	if known, strange := modeltest.Score(t, c, modeltest.Words(size)), modeltest.Score(t, c, modeltest.Strangers(size)); strange.Novelty < 2*known.Novelty {
		t.Errorf("novelty %g for taught classes and %g for others", known.Novelty, strange.Novelty)
	}
}

func TestAClassifierSurvivesStorageAndDamage(t *testing.T) {
	size := modeltest.Small()
	size.Length = 6
	set := modeltest.Words(size)
	for _, text := range []string{"", "objective: none, distance: kullback_leibler"} {
		c := modeltest.Learn(t, settings(t, text), set).Classifier
		data, err := cbor.Marshal(c)
		if err != nil {
			t.Fatal(err)
		}
		var stored manifold.Classifier
		if err := cbor.Unmarshal(data, &stored); err != nil || !reflect.DeepEqual(c, &stored) {
			t.Fatalf("the stored classifier differs: %v", err)
		}
		modeltest.Damage(t, &stored, set)
	}
}

func TestCheckNamesTheKeyAndWhatIsAllowed(t *testing.T) {
	for text, want := range map[string]string{
		"states: 9":                   "states is 9, want 2 to 5",
		"variance_scale: .nan":        "variance_scale is NaN, want 0.001 to 1000",
		"stretch: cubic":              `stretch is "cubic", want one of ["linear" "nonlinear"]`,
		"states: 5, simplex_bins: 12": "the size of the grid of states, simplex_bins and density_samples is 69615, want 1 to 50000",
	} {
		if err := settings(t, text).Check(); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func BenchmarkLearn(b *testing.B) { modeltest.BenchmarkLearn(b, manifold.Default()) }

func BenchmarkScore(b *testing.B) { modeltest.BenchmarkScore(b, manifold.Default()) }
