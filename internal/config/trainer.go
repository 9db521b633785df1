package config

import (
	"errors"
	"maps"
	"slices"

	"github.com/kinetrace/kinetrace/internal/train"
)

// Trainer reads the trainer's config. What it leaves out keeps its default, and
// so does everything if the path is empty.
func Trainer(path string) (train.Settings, error) {
	s := train.Default()
	if path == "" {
		return s, nil
	}
	d, err := read(path, &s)
	if err != nil {
		return s, err
	}
	sections := s.Check()
	for _, key := range slices.Sorted(maps.Keys(sections)) {
		err = errors.Join(err, d.at(sections[key], key))
	}
	return s, err
}
