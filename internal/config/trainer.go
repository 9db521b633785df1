package config

import (
	"errors"
	"maps"
	"slices"

	"github.com/kinetrace/kinetrace/configs"
	"github.com/kinetrace/kinetrace/internal/training/train"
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
	return s, checkTrainer(d, s)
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
	return s, checkTrainer(d, s)
}

func checkTrainer(d *document, s train.Settings) (err error) {
	sections := s.Check()
	for _, key := range slices.Sorted(maps.Keys(sections)) {
		err = errors.Join(err, d.at(sections[key], key))
	}
	return err
}
