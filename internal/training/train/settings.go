package train

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/training/augment"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/papers/generative"
	"github.com/kinetrace/kinetrace/model/papers/manifold"
	"github.com/kinetrace/kinetrace/model/pullback"
	"github.com/kinetrace/kinetrace/vision/pose"
	"github.com/kinetrace/kinetrace/vision/pose/modelfile"
)

// Settings are the trainer's config. configs/train.yaml describes each.
type Settings struct {
	Seed       uint64                   `yaml:"seed"`
	Features   feature.Settings         `yaml:"features"`
	Vocabulary model.VocabularySettings `yaml:"vocabulary"`
	// Actors is on, off, or auto, which means on, unless validation shows that it is worse.
	Actors string `yaml:"actors"`
	// Posture is on, off, or auto, which means on if the clips show people.
	Posture string `yaml:"posture"`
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
		Seed: 1, Actors: "auto", Posture: "auto", Augment: true, NoveltyMargin: 1, Features: feature.Default(), Vocabulary: model.DefaultVocabulary(),
		Method: "pullback", Pullback: pullback.Default(), Paper: manifold.Default(), Generative: generative.Default(),
	}
}

// augments reports whether to learn from variants. The papers' methods learn from the clips as they are.
func (s Settings) augments() bool { return s.Augment && s.Method == "pullback" }

// Variants returns the plan with which to decode a set for training, which may be nil.
func (s Settings) Variants(set *dataset.Set) augment.Plan {
	if !s.augments() {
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
	_, postureErr := s.postureMode()
	var marginErr error
	if !(s.NoveltyMargin >= 0.5 && s.NoveltyMargin <= 2) {
		marginErr = fmt.Errorf("%v is not between 0.5 and 2", s.NoveltyMargin)
	}
	return map[string]error{
		"actors": actorsErr, "posture": postureErr, "novelty_margin": marginErr,
		"features": model.CheckFeatures(s.Features), "vocabulary": s.Vocabulary.Check(), "method": err,
		"pullback": s.Pullback.Check(), "paper": s.Paper.Check(), "generative": s.Generative.Check(),
	}
}

// mode is the value of a setting that is auto, on or off.
type mode int

const (
	auto mode = iota
	on
	off
)

func parseMode(text string) (mode, error) {
	if m, ok := map[string]mode{"auto": auto, "on": on, "true": on, "off": off, "false": off}[strings.ToLower(text)]; ok {
		return m, nil
	}
	return off, fmt.Errorf("%q is none of auto, on and off", text)
}

// actorModes lists the values of [bundle.Bundle.Actors] to try, the preferred one first.
func (s Settings) actorModes() ([]bool, error) {
	m, err := parseMode(s.Actors)
	return map[mode][]bool{auto: {true, false}, on: {true}, off: {false}}[m], err
}

func (s Settings) postureMode() (mode, error) {
	m, err := parseMode(s.Posture)
	if err != nil || s.Method == "pullback" {
		return m, err
	}
	if m == on {
		err = errors.New("only the method pullback can use posture")
	}
	return off, err
}

// Prepare returns the settings with the features that training needs. Call it before decoding. It
// downloads the pose network if that is wanted and missing. If posture is auto and the network cannot
// be had, the features are those of motion alone, and the notes, which the user must see, say so.
func (s Settings) Prepare(ctx context.Context, report modelfile.Report) (_ Settings, notes []string, err error) {
	m, err := s.postureMode()
	if m == off {
		return s, nil, err
	}
	if err = pose.Prepare(ctx, s.Features.WithPosture(), report); err == nil {
		s.Features = s.Features.WithPosture()
	} else if m == auto && ctx.Err() == nil {
		return s, []string{"the bundle is trained WITHOUT POSTURE, so it will miss much in other rooms, and may take other motion for a person's: " + err.Error()}, nil
	}
	return s, nil, err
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
