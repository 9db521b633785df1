package generative

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/hmm"
	"github.com/kinetrace/kinetrace/model/papers/internal/sequence"
	"github.com/kinetrace/kinetrace/model/papers/internal/svm"
)

const (
	// maxValues bounds the number of float32 values in the clips' sequences, and in their
	// embeddings, to 128 MB each. Fewer clips are used if need be.
	maxValues = 32 << 20
	// modelObservations is enough observations to estimate the few means of one class's
	// HMM.
	modelObservations = 2000
)

// learner holds the clips of one call of Learn.
type learner struct {
	Settings
	set       *model.Set
	sample    sequence.Sample
	sequences []hmm.Sequence // of the sample's clips
}

// Learn implements [model.Method].
func (s Settings) Learn(ctx context.Context, set *model.Set) (*model.Learned, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	l := &learner{Settings: s, set: set}
	l.sample = sequence.NewSample(set).First(min(s.MaxClips, maxValues/max(l.embeddingValues(), l.sequenceValues())))
	options, err := l.sample.Options(ctx, s.Settings)
	if err != nil {
		return nil, err
	}
	l.sequences = make([]hmm.Sequence, len(l.sample.Clips))
	if err := l.sample.Each(ctx, s.Observer(set.Shape), func(i int, observations hmm.Sequence) { l.sequences[i] = observations }); err != nil {
		return nil, err
	}

	folds := make([]Classifier, set.Folds+1) // the last one trains on all clips
	for fold := range folds {
		if folds[fold], err = l.fitModels(ctx, fold, options); err != nil {
			return nil, err
		}
	}
	rho, cost, err := l.choose(ctx, folds[:set.Folds])
	if err != nil {
		return nil, err
	}
	var classifiers []model.Classifier
	for fold, c := range folds {
		training, _ := l.sample.Split(fold)
		rows, err := l.embed(ctx, &c, training)
		if err != nil {
			return nil, err
		}
		trained, err := l.fitMachines(ctx, c, rows, training, rho, []float64{cost})
		if err != nil {
			return nil, err
		}
		classifiers = append(classifiers, &trained[0])
	}
	learned := &model.Learned{Classifier: classifiers[set.Folds], HeldOut: slices.Clip(classifiers[:set.Folds])}
	learned.Choices = []model.Choice{{Name: "cost", Value: strconv.FormatFloat(cost, 'g', -1, 64)}}
	if s.Normalization.hasRho() {
		learned.Choices = append(learned.Choices, model.Choice{Name: "rho", Value: strconv.FormatFloat(rho, 'g', -1, 64)})
	}
	return learned, nil
}

// embeddingValues is the length of a clip's embedding.
func (l *learner) embeddingValues() int {
	return l.set.Classes * l.Embedding.length(l.States, l.set.Shape.Counts())
}

// sequenceValues is the mean size of a clip's sequence.
func (l *learner) sequenceValues() int {
	observations := 0
	for _, clip := range l.set.Clips {
		observations += clip.Length
	}
	return observations * l.set.Shape.Counts() / len(l.set.Clips)
}

// fitModels returns a classifier with an HMM for each class that has a clip outside the
// fold. It has no normalizer or machines yet.
func (l *learner) fitModels(ctx context.Context, fold int, options hmm.Options) (Classifier, error) {
	c := Classifier{Observer: l.Observer(l.set.Shape), Embedding: l.Embedding}
	sequences, observations := make([][]hmm.Sequence, l.set.Classes), make([]int, l.set.Classes)
	training, _ := l.sample.Split(fold)
	for _, i := range training {
		if class := l.sample.Clips[i].Class; observations[class] < modelObservations {
			sequences[class] = append(sequences[class], l.sequences[i])
			observations[class] += len(l.sequences[i])
		}
	}
	for class, count := range observations {
		if count > 0 {
			c.Classes = append(c.Classes, class)
		}
	}
	c.Models = make([]hmm.Model, len(c.Classes))
	return c, model.Parallel(ctx, len(c.Classes), func(k int) error {
		class := c.Classes[k]
		c.Models[k], _ = hmm.Fit(options, sequences[class], l.Starts, rand.New(rand.NewPCG(l.set.Seed, uint64(class))))
		return nil
	})
}

// embed returns the embeddings of some clips under the classifier's HMMs, as rows.
func (l *learner) embed(ctx context.Context, c *Classifier, clips []int) ([]float32, error) {
	dim := c.dim()
	rows := make([]float32, len(clips)*dim)
	return rows, model.Parallel(ctx, len(clips), func(k int) error {
		e := embedder{embedding: c.Embedding}
		e.embed(rows[k*dim:(k+1)*dim], c.Models, l.sequences[clips[k]])
		return nil
	})
}

// fitMachines completes a classifier, once for each cost, from the embeddings
// of its training clips, which it overwrites.
func (l *learner) fitMachines(ctx context.Context, c Classifier, rows []float32, training []int, rho float64, costs []float64) ([]Classifier, error) {
	dim := c.dim()
	c.Normalizer = newNormalizer(l.Normalization, rho, rows, dim)
	if err := model.Parallel(ctx, len(training), func(k int) error {
		row := rows[k*dim : (k+1)*dim]
		c.Normalizer.apply(row, row)
		return nil
	}); err != nil {
		return nil, err
	}
	problem, err := svm.NewProblem(ctx, rows, dim)
	if err != nil {
		return nil, err
	}
	trained := slices.Repeat([]Classifier{c}, len(costs))
	for i := range trained {
		trained[i].Machines = make([]svm.Machine, len(c.Classes))
	}
	return trained, model.Parallel(ctx, len(c.Classes), func(k int) error {
		members := make([]bool, len(training))
		for row, i := range training {
			members[row] = l.sample.Clips[i].Class == c.Classes[k]
		}
		for i, machine := range problem.Train(members, costs) {
			trained[i].Machines[k] = machine
		}
		return nil
	})
}
