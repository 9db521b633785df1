package modeltest

import (
	"testing"

	"github.com/kinetrace/kinetrace/model"
)

// Medium is the size of a small public data set: 279 clips of 6 s, with 200 words.
func Medium() Size {
	return Size{Classes: 9, ClipsPerClass: 31, Folds: 5, Length: 30, Words: []int{200}, Seed: 1}
}

// BenchmarkLearn times a method on a medium set, and on 3,000 clips of 50 classes.
func BenchmarkLearn(b *testing.B, method model.Method) {
	b.Helper()
	large := Medium()
	large.Classes, large.ClipsPerClass = 50, 60
	run := func(size Size) func(*testing.B) {
		return func(b *testing.B) {
			for b.Loop() {
				Learn(b, method, Words(size))
			}
		}
	}
	b.Run("medium", run(Medium()))
	b.Run("large", run(large))
}

// BenchmarkScore times one slice of live use, after learning from a medium set.
func BenchmarkScore(b *testing.B, method model.Method) {
	b.Helper()
	set := Words(Medium())
	scorer, evidence := Learn(b, method, set).Classifier.NewScorer(), make([]float64, set.Classes)
	clip := Slices(b, set, 0)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		scorer.Push(&clip[i%len(clip)])
		scorer.Score(evidence)
	}
}
