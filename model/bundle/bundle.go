// Package bundle stores all that the trainer learned, and every setting needed
// to reproduce its features, in one versioned and checksummed file.
package bundle

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/internal/bounds"
	"github.com/kinetrace/kinetrace/model/papers/generative"
	"github.com/kinetrace/kinetrace/model/papers/manifold"
	"github.com/kinetrace/kinetrace/model/pullback"
)

// MaxLabels is the most labels that a bundle may have, not counting background.
const MaxLabels = 256

// Bundle is a trained recognizer. Using it does not change it.
type Bundle struct {
	// ID is the start of the file's checksum, and Format is the version of the file's
	// format. Encode and Decode set them.
	ID     string `cbor:"-"`
	Format int    `cbor:"-"`
	// file holds the bytes that ID names, or is nil.
	file []byte

	// Labels names the classes. One of them may be "background".
	Labels       []string           `cbor:"labels"`
	Features     feature.Settings   `cbor:"features"`
	Vocabularies model.Vocabularies `cbor:"vocabularies"`
	Method       Method             `cbor:"method"`
	// Posture is nil if the bundle goes by motion alone.
	Posture *Posture `cbor:"posture,omitempty"`
	// Actors is true if each actor is classified separately, and false if the picture is
	// classified as a whole.
	Actors bool `cbor:"actors"`
	// Temperature turns evidence into probabilities, by [model.Softmax].
	Temperature float64 `cbor:"temperature"`
	// Novelty is the limit of novelty: a window above it is labelled unknown.
	Novelty   float64   `cbor:"novelty"`
	Events    EventRule `cbor:"events"`
	Detection Detection `cbor:"detection,omitzero"`
	Training  Training  `cbor:"training"`
}

// EventRule says when windows start and end an event. Training chooses it, and package
// detect applies it.
type EventRule struct {
	// Threshold is the probability above which a window is evidence for a label.
	Threshold float64 `cbor:"threshold"`
	// Windows is the number of windows of probability 1 that start an event. A window with
	// a lower probability counts for less.
	Windows float64 `cbor:"windows"`
	// Pause is the number of slices without motion that end an event. Windows that clearly
	// show something else end it too: see [Detection.EndPauseFactor].
	Pause int `cbor:"pause"`
}

// Training is what the trainer found, for people to read.
type Training struct {
	Seed uint64 `cbor:"seed"`
	// Clips and Correct count, for each label, its clips and those that were
	// recognised when held out.
	Clips   []int `cbor:"clips"`
	Correct []int `cbor:"correct"`
	// EventF1 is the F1 score of the events in the held-out videos.
	EventF1 float64        `cbor:"event_f1"`
	Choices []model.Choice `cbor:"choices"`
	// Trials show which settings leave a label few of its events. Older bundles have none.
	Trials []Trial `cbor:"trials,omitempty"`
	// Footage holds short hashes of the training videos and of their scenes, by which a test
	// knows them again. Older bundles have none.
	Footage []byte `cbor:"footage,omitempty"`
}

// Method holds the classifier, in exactly one of its fields.
type Method struct {
	Pullback   *pullback.Classifier   `cbor:"pullback,omitempty"`
	Paper      *manifold.Classifier   `cbor:"paper,omitempty"`
	Generative *generative.Classifier `cbor:"generative,omitempty"`
	// Mute is true for [model.Mute]. The bundle then has no vocabularies.
	Mute bool `cbor:"mute,omitempty"`
}

// MethodOf wraps a classifier that one of the methods learned.
func MethodOf(c model.Classifier) Method {
	var m Method
	m.Pullback, _ = c.(*pullback.Classifier)
	m.Paper, _ = c.(*manifold.Classifier)
	m.Generative, _ = c.(*generative.Classifier)
	_, m.Mute = c.(model.Mute)
	return m
}

// Classifier returns the classifier and its method's name, or nil.
func (m Method) Classifier() (model.Classifier, string) {
	switch {
	case m.Pullback != nil:
		return m.Pullback, "pullback"
	case m.Paper != nil:
		return m.Paper, "paper"
	case m.Generative != nil:
		return m.Generative, "generative"
	case m.Mute:
		return model.Mute{}, "posture alone"
	}
	return nil, ""
}

// Check reports anything that would make a recognizer panic or publish nonsense.
func (b *Bundle) Check() error {
	classifier, _ := b.Method.Classifier()
	if classifier == nil {
		return errors.New("it has no classifier")
	}
	if err := cmp.Or(
		bounds.Range("the number of labels", len(b.Labels), 1, MaxLabels+1),
		bounds.Range("the number of clip counts", len(b.Training.Clips), len(b.Labels), len(b.Labels)),
		bounds.Range("the number of accuracies", len(b.Training.Correct), len(b.Labels), len(b.Labels)),
		bounds.Range("the temperature", b.Temperature, 1e-12, math.MaxFloat32),
		bounds.Range("the novelty limit", b.Novelty, 0, math.MaxFloat64),
		bounds.Range("the event threshold", b.Events.Threshold, 0, 0.99),
		bounds.Range("the windows that start an event", b.Events.Windows, 0.1, 1000),
		bounds.Range("the pause that ends an event", b.Events.Pause, 1, 1000),
		bounds.Tagged("detection", b.Detection),
		model.CheckFeatures(b.Features),
	); err != nil {
		return err
	}
	for i, label := range b.Labels {
		if label == "" || !utf8.ValidString(label) || slices.Index(b.Labels, label) != i {
			return fmt.Errorf("label %q is empty, repeated or not UTF-8", label)
		}
	}
	if b.Posture != nil {
		if err := cmp.Or(b.Posture.check(len(b.Labels)), bounds.Range("the novelty limit", b.Novelty, 1e-12, math.MaxFloat64)); err != nil {
			return err
		}
		if b.Features.Network == "" {
			return errors.New("it has a classifier of postures, and names no pose network")
		}
		if _, mute := classifier.(model.Mute); mute && len(b.Vocabularies.Each) == 0 {
			return nil
		}
	}
	if err := b.Vocabularies.Check(b.Features.DescriptorLength()); err != nil {
		return err
	}
	return classifier.Check(b.Vocabularies.Shape(), len(b.Labels))
}
