package pullback_test

import (
	"context"
	"slices"

	"github.com/kinetrace/kinetrace/model"
)

// The synthetic sets have only counts. These adapters add a residual for each word,
// which is its count times a fixed direction.
var direction = []float32{0.5, -1, 0.25}

func residualShape(s model.Shape) model.Shape {
	return model.Shape{Words: s.Words, Residual: slices.Repeat([]int{len(direction)}, len(s.Words))}
}

func residualSlice(s model.Slice) model.Slice {
	s.Residuals = make([]float32, len(s.Counts)*len(direction))
	for i := range s.Residuals {
		s.Residuals[i] = s.Counts[i/len(direction)] * direction[i%len(direction)]
	}
	return s
}

func residualSet(set *model.Set) *model.Set {
	with := *set
	with.Shape = residualShape(set.Shape)
	with.Read = func(clip, from, to int, mirrored bool, visit func(*model.Slice)) error {
		return set.Read(clip, from, to, mirrored, func(s *model.Slice) { visit(new(residualSlice(*s))) })
	}
	return &with
}

type residualMethod struct{ model.Method }

func (m residualMethod) Learn(ctx context.Context, set *model.Set) (*model.Learned, error) {
	learned, err := m.Method.Learn(ctx, residualSet(set))
	if err != nil {
		return nil, err
	}
	learned.Classifier = residualClassifier{learned.Classifier}
	for i, c := range learned.HeldOut {
		learned.HeldOut[i] = residualClassifier{c}
	}
	return learned, nil
}

type residualClassifier struct{ model.Classifier }

func (c residualClassifier) Check(shape model.Shape, classes int) error {
	return c.Classifier.Check(residualShape(shape), classes)
}

func (c residualClassifier) NewScorer() model.Scorer { return residualScorer{c.Classifier.NewScorer()} }

type residualScorer struct{ model.Scorer }

func (s residualScorer) Push(slice *model.Slice) {
	with := residualSlice(*slice)
	s.Scorer.Push(&with)
}
