package modeltest

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/kinetrace/kinetrace/model"
)

// Contract checks what every method must guarantee: it learns usable classifiers from
// awkward sets, gives the same result at any thread count, never trains a held-out
// classifier on its own fold, and returns the errors of the set.
func Contract(t *testing.T, method model.Method) {
	t.Helper()
	for name, set := range awkwardSets() {
		t.Run(name, func(t *testing.T) {
			learned, few := Learn(t, method, set), *set
			few.Clips = few.Clips[:min(len(few.Clips), 3)]
			for _, c := range append(learned.HeldOut, learned.Classifier) {
				Score(t, c, &few)
			}
		})
	}
	t.Run("any thread count", func(t *testing.T) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		alone := Learn(t, method, Words(Small()))
		runtime.GOMAXPROCS(5)
		if !reflect.DeepEqual(alone, Learn(t, method, Words(Small()))) {
			t.Error("1 and 5 threads learn different things")
		}
	})
	t.Run("a held-out classifier has not seen its fold", func(t *testing.T) {
		set := withFirstClassInOneFold()
		learned, first := Learn(t, method, set), *set
		first.Clips = slices.DeleteFunc(slices.Clone(set.Clips), func(c model.TrainingClip) bool { return c.Class > 0 })
		if heldOut, all := Score(t, learned.HeldOut[0], &first), Score(t, learned.Classifier, &first); heldOut.Whole > 0 || all.Whole < 0.8 {
			t.Errorf("accuracy %g on a class that was held out, and %g when it was taught", heldOut.Whole, all.Whole)
		}
	})
	t.Run("errors", func(t *testing.T) {
		set, unreadable := Words(Small()), errors.New("unreadable")
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := method.Learn(ctx, set); !errors.Is(err, context.Canceled) {
			t.Errorf("after a cancellation: %v", err)
		}
		set.Read = func(int, int, int, bool, func(*model.Slice)) error { return unreadable }
		if _, err := method.Learn(t.Context(), set); !errors.Is(err, unreadable) {
			t.Errorf("with an unreadable clip: %v", err)
		}
	})
}

func awkwardSets() map[string]*model.Set {
	sets := map[string]*model.Set{"a class in one fold": withFirstClassInOneFold()}
	for name, change := range map[string]func(*Size){
		"two clips a class":     func(s *Size) { s.ClipsPerClass = 2 },
		"one clip a class":      func(s *Size) { s.Classes, s.ClipsPerClass = 2, 1 },
		"a single class":        func(s *Size) { s.Classes = 1 },
		"fifty classes":         func(s *Size) { s.Classes, s.ClipsPerClass, s.Length = 50, 2, 4 },
		"clips of one slice":    func(s *Size) { s.Lead, s.Length = 0, 1 },
		"mostly empty slices":   func(s *Size) { s.Gaps = 0.85 },
		"several vocabularies":  func(s *Size) { s.Words = []int{7, 30, 12} },
		"one word, never other": func(s *Size) { s.Words = []int{1} },
	} {
		size := Small()
		change(&size)
		sets[name] = Words(size)
	}
	return sets
}

func withFirstClassInOneFold() *model.Set {
	set := Words(Small())
	for i, clip := range set.Clips {
		if clip.Class == 0 {
			set.Clips[i].Fold = 0
		}
	}
	return set
}
