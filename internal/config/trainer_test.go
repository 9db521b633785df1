package config

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/kinetrace/kinetrace/configs"
	"github.com/kinetrace/kinetrace/internal/training/train"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/papers/manifold"
)

const trainerReference = "../../configs/train.yaml"

// keyPaths lists the keys of a YAML document, each as a dotted path.
func keyPaths(t *testing.T, data []byte) map[string]bool {
	t.Helper()
	var root yaml.Node
	if err := yaml.Unmarshal(data, &root); err != nil {
		t.Fatal(err)
	}
	paths := map[string]bool{}
	var walk func(prefix string, node *yaml.Node)
	walk = func(prefix string, node *yaml.Node) {
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			paths[prefix+node.Content[i].Value] = true
			walk(prefix+node.Content[i].Value+".", node.Content[i+1])
		}
	}
	walk("", root.Content[0])
	return paths
}

func TestTrainerReferenceHasEverySettingAtItsDefault(t *testing.T) {
	if got, err := Trainer(trainerReference); err != nil || !reflect.DeepEqual(got, train.Default()) {
		t.Errorf("got  %+v, %v\nwant %+v", got, err, train.Default())
	}
	text, err := os.ReadFile(trainerReference)
	if err != nil {
		t.Fatal(err)
	}
	all, err := yaml.Marshal(train.Default())
	if err != nil {
		t.Fatal(err)
	}
	described := keyPaths(t, text)
	for key := range keyPaths(t, all) {
		if !described[key] {
			t.Errorf("train.yaml lacks %s", key)
		}
	}
}

func TestPaperConfigIsTheFirstPaper(t *testing.T) {
	s, err := Trainer("../../configs/paper.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if builtIn, err := Paper(); err != nil || !reflect.DeepEqual(builtIn, s) {
		t.Errorf("the built-in settings are %+v, %v", builtIn, err)
	}
	if f := s.Features; s.Method != "paper" || s.Actors != "off" || f.StepFrames != 1 || f.Descriptors()[0] != 30 || f.CameraMotion {
		t.Errorf("method %s, actors %s, features %+v", s.Method, s.Actors, f)
	}
	if want := (model.VocabularySettings{Descriptors: []string{"shape"}, Words: 200, Starts: 8}); !reflect.DeepEqual(s.Vocabulary, want) {
		t.Errorf("vocabulary %+v", s.Vocabulary)
	}
	if s.Paper != manifold.Default() {
		t.Errorf("got  %+v\nwant %+v", s.Paper, manifold.Default())
	}
}

func TestTrainerConfigChangesOnlyWhatItNames(t *testing.T) {
	want := train.Default()
	want.Vocabulary.Words, want.Pullback.Horizons = 64, []int{6}
	if got, err := parseTrainer("c.yaml", []byte("vocabulary: {words: 64}\npullback:\n  horizons: [6]\npaper:\n")); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

var badTrainerConfigs = map[string]string{
	"seed: 1\nwords: 64\n":                      `c.yaml line 2: unknown key "words"`,
	"vocabulary:\n  starts: 1\n  words: 1\n":    "c.yaml line 3: vocabulary: words is 1, want 2 to 1024",
	"vocabulary:\n  words: many\n":              "c.yaml line 2: vocabulary.words: it must be a whole number",
	"vocabulary:\n  descriptors: [hog, sift]\n": `c.yaml line 2: vocabulary: descriptors has "sift"`,
	"\nmethod: svm\n":                           `c.yaml line 2: method: "svm" is none of`,
	"actors: sometimes\n":                       `c.yaml line 1: actors: "sometimes" is none of`,
	"pullback:\n  states: 2\n  rhos: [.nan]\n":  "c.yaml line 3: pullback: a value of rhos is NaN",
	"pullback:\n  horizons: []\n":               "c.yaml line 2: pullback: the length of horizons is 0",
	"generative:\n  embedding: fischer\n":       `c.yaml line 2: generative: embedding is "fischer"`,
	"seed: 1\nseed: 2\n":                        "c.yaml line 2: seed: the key is already on line 1",
	"seed: 1\n---\nseed: 2\n":                   "a second document would be ignored",
	"features:\n\tsteps: 6\n":                   "c.yaml line 2: steps: it begins with a tab",
}

func TestABadTrainerConfigIsNamedByItsLine(t *testing.T) {
	for text, want := range badTrainerConfigs {
		if _, err := parseTrainer("c.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzTrainerConfig(f *testing.F) {
	f.Add(configs.Paper)
	f.Add("paper: &p {states: 4}\ngenerative: {<<: *p, rhos: [0.5]}\n")
	for text := range badTrainerConfigs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parseTrainer("c.yaml", []byte(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "c.yaml") {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		written, err := yaml.Marshal(s)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := parseTrainer("c.yaml", written); err != nil || !reflect.DeepEqual(again, s) {
			t.Fatalf("%+v is read back as %+v, %v", s, again, err)
		}
	})
}
