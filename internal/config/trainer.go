package config

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/kinetrace/kinetrace/configs"
	"github.com/kinetrace/kinetrace/internal/training/train"
	"github.com/kinetrace/kinetrace/model/bundle"
)

// Trainer reads the trainer's config. Settings that the file leaves out keep
// their defaults. An empty path gives all the defaults.
func Trainer(path string) (train.Settings, error) {
	s := train.Default()
	if path == "" {
		return s, nil
	}
	d, err := read(path, &s)
	if err != nil {
		return s, err
	}
	return s, placed(d, s.Check())
}

// TrainerFrom reads the trainer's config for building on a bundle. Settings that the file leaves
// out are the bundle's, and those that contradict it are errors.
func TrainerFrom(path string, base *bundle.Bundle) (train.Settings, error) {
	s := train.SettingsOf(base)
	if path == "" {
		return s, nil
	}
	d, err := read(path, &s)
	if err != nil {
		return s, err
	}
	return s, cmp.Or(placed(d, s.Check()), placed(d, s.Contradictions(base)))
}

// Paper returns the settings of configs/paper.yaml, as it was when the program was built.
func Paper() (train.Settings, error) {
	return parseTrainer("configs/paper.yaml", []byte(configs.Paper))
}

func parseTrainer(path string, data []byte) (train.Settings, error) {
	s := train.Default()
	d, err := parse(path, data, &s)
	if err != nil {
		return s, err
	}
	return s, placed(d, s.Check())
}

// placed joins errors, each with the line of its key. A dot separates a section from a key in it.
func placed(d *document, byKey map[string]error) (err error) {
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		err = errors.Join(err, d.at(byKey[key], strings.Split(key, ".")...))
	}
	return err
}
