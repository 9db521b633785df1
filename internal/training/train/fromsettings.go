package train

import (
	"fmt"
	"reflect"

	"github.com/kinetrace/kinetrace/model/bundle"
)

// SettingsOf returns the settings with which [From] builds on a bundle, if there is no config.
func SettingsOf(base *bundle.Bundle) Settings {
	s := Default()
	s.Features = base.Features
	if words := base.Vocabularies.Shape().Words; len(words) > 0 {
		s.Vocabulary.Words = words[0]
	}
	return s
}

// Contradictions returns an error for each setting that [From] cannot follow because the bundle has
// another value, by its key.
func (s Settings) Contradictions(base *bundle.Bundle) map[string]error {
	errs, kept := map[string]error{}, SettingsOf(base)
	contradict := func(key string, given, stored any) {
		if given != stored {
			errs[key] = fmt.Errorf("%v contradicts the bundle that is built on, which has %v; leave the setting out, or train again on all the clips", given, stored)
		}
	}
	for field, value := range reflect.ValueOf(s.Features).Fields() {
		if key := field.Tag.Get("yaml"); key != "-" {
			contradict("features."+key, value.Interface(), reflect.ValueOf(kept.Features).FieldByIndex(field.Index).Interface())
		}
	}
	contradict("vocabulary.words", s.Vocabulary.Words, kept.Vocabulary.Words)
	contradict("method", s.Method, kept.Method)
	names := map[bool]string{true: "on", false: "off"}
	if m, _ := parseMode(s.Actors); m != auto {
		contradict("actors", names[m == on], names[base.Actors])
	}
	if m, _ := parseMode(s.Posture); m != auto {
		contradict("posture", names[m == on], names[base.Posture != nil])
	}
	return errs
}

// unused returns a note if the settings have values that only a training from the start uses.
func (s Settings) unused(base *bundle.Bundle) []string {
	kept := SettingsOf(base)
	kept.Pullback.Mirrors = s.Pullback.Mirrors
	if reflect.DeepEqual(s.Vocabulary, kept.Vocabulary) && reflect.DeepEqual(s.Pullback, kept.Pullback) {
		return nil
	}
	return []string{"the bundle that is built on keeps its own vocabulary and pullback settings; of the config's, only pullback.mirrors is used"}
}
