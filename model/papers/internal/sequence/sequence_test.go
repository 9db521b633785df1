package sequence_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/hmm"
	"github.com/kinetrace/kinetrace/model/papers/internal/sequence"
)

func slice(a, b float32) model.Slice {
	return model.Slice{Trajectories: int(a + b), Counts: []float32{a, b}}
}

func TestAnObservationIsTheHistogramOfAMovingWindow(t *testing.T) {
	o := sequence.Observer{Words: 2, WindowSlices: 2, HorizonSlices: 3}
	clip := []model.Slice{slice(1, 0), slice(0, 3), slice(0, 0), slice(0, 0), slice(2, 2)}
	want := hmm.Sequence{{1, 0}, {0.25, 0.75}, {0, 1}, {0.5, 0.5}}
	if got := o.Clip(clip); !reflect.DeepEqual(got, want) {
		t.Errorf("clip: got %v, want %v", got, want)
	}
	recent := o.NewRecent()
	for i := range clip {
		recent.Push(&clip[i])
	}
	if got := recent.Sequence(); !reflect.DeepEqual(got, want[2:]) {
		t.Errorf("stream: got %v, want %v", got, want[2:])
	}
	recent.Reset()
	if got := recent.Sequence(); !reflect.DeepEqual(got, hmm.Sequence{{0, 0}}) {
		t.Errorf("after a reset: got %v", got)
	}
}

func TestASampleKeepsRareClassesAndFolds(t *testing.T) {
	rare := model.TrainingClip{Class: 1, Fold: 1}
	set := &model.Set{Clips: append(make([]model.TrainingClip, 500), rare)}
	for limit, want := range map[int]int{0: 2, 10: 10, 1000: 501} {
		if got := sequence.NewSample(set).First(limit).Clips; len(got) != want || !slices.Contains(got, rare) {
			t.Errorf("limit %d: %d clips, want %d with the rare one", limit, len(got), want)
		}
	}
}
