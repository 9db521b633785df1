package train

import (
	"fmt"
	"strings"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/training/augment"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/papers/generative"
	"github.com/kinetrace/kinetrace/model/papers/manifold"
	"github.com/kinetrace/kinetrace/model/pullback"
)

// Settings are the trainer's config. configs/train.yaml describes each.
type Settings struct {
	Seed       uint64                   `yaml:"seed"`
	Features   feature.Settings         `yaml:"features"`
	Vocabulary model.VocabularySettings `yaml:"vocabulary"`
	// Actors is on, off, or auto, which means on, unless validation shows that it is worse.
	Actors string `yaml:"actors"`
	// Augment also learns from transformed copies of the videos.
	Augment bool `yaml:"augment"`
	// NoveltyMargin multiplies the novelty limit that is found on held-out clips.
	NoveltyMargin float64 `yaml:"novelty_margin"`
	// Method names which of the following three is used.
	Method     string              `yaml:"method"`
	Pullback   pullback.Settings   `yaml:"pullback"`
	Paper      manifold.Settings   `yaml:"paper"`
	Generative generative.Settings `yaml:"generative"`
}

// Default returns the settings that apply without a config.
func Default() Settings {
	return Settings{
		Seed: 1, Actors: "auto", Augment: true, NoveltyMargin: 1, Features: feature.Default(), Vocabulary: model.DefaultVocabulary(),
		Method: "pullback", Pullback: pullback.Default(), Paper: manifold.Default(), Generative: generative.Default(),
	}
}

// Variants returns the plan with which to decode a set for training. It is nil for the papers'
// methods, which learn from the clips as they are.
func (s Settings) Variants(set *dataset.Set) augment.Plan {
	if !s.Augment || s.Method != "pullback" {
		return nil
	}
	clips := 0
	for _, video := range set.Videos {
		clips += len(video.Rows)
	}
	return augment.ForTraining(clips)
}

// Check returns what is wrong with each section, by its key.
func (s Settings) Check() map[string]error {
	_, err := s.method()
	_, actorsErr := s.actorModes()
	var marginErr error
	if !(s.NoveltyMargin >= 0.5 && s.NoveltyMargin <= 2) {
		marginErr = fmt.Errorf("%v is not between 0.5 and 2", s.NoveltyMargin)
	}
	return map[string]error{
		"actors": actorsErr, "novelty_margin": marginErr,
		"features": model.CheckFeatures(s.Features), "vocabulary": s.Vocabulary.Check(), "method": err,
		"pullback": s.Pullback.Check(), "paper": s.Paper.Check(), "generative": s.Generative.Check(),
	}
}

// actorModes lists the values of [bundle.Bundle.Actors] to try, the preferred one first.
func (s Settings) actorModes() ([]bool, error) {
	switch strings.ToLower(s.Actors) {
	case "auto":
		return []bool{true, false}, nil
	case "on", "true":
		return []bool{true}, nil
	case "off", "false":
		return []bool{false}, nil
	}
	return nil, fmt.Errorf("%q is none of auto, on and off", s.Actors)
}

func (s Settings) method() (model.Method, error) {
	switch s.Method {
	case "pullback":
		return s.Pullback, nil
	case "paper":
		return s.Paper, nil
	case "generative":
		return s.Generative, nil
	}
	return nil, fmt.Errorf("%q is none of pullback, paper and generative", s.Method)
}
