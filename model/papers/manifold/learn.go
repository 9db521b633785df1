package manifold

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/hmm"
	"github.com/kinetrace/kinetrace/model/papers/internal/lle"
	"github.com/kinetrace/kinetrace/model/papers/internal/sequence"
)

// split holds the training and validation clips of one classifier. Its embedding and
// atlas are learned from its training clips alone.
type split struct {
	// training and validation have their means embedded, if there is a pullback.
	training, validation []Prototype
	pullback             *Pullback // without its automorphism
	variance             float64
}

// Learn implements [model.Method], by the steps of §2.
func (s Settings) Learn(ctx context.Context, set *model.Set) (*model.Learned, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	sample := sequence.NewSample(set).First(s.MaxClips)
	options, err := sample.Options(ctx, s.Settings)
	if err != nil {
		return nil, err
	}
	base := Classifier{Observer: s.Observer(set.Shape), Identifier: Identifier{options, s.Starts, set.Seed}, Distance: s.Distance}
	clips := make([]Prototype, len(sample.Clips))
	if err := sample.Each(ctx, base.Observer, func(i int, observations hmm.Sequence) {
		clips[i] = base.Identifier.identify(observations)
		clips[i].Class = sample.Clips[i].Class
	}); err != nil {
		return nil, err
	}

	splits := make([]split, set.Folds+1) // the last one trains on all clips
	if err := model.Parallel(ctx, len(splits), func(fold int) error {
		outside, inside := sample.Split(fold)
		splits[fold] = split{training: pick(clips, outside), validation: pick(clips, inside), variance: options.Variance}
		if s.Objective == None {
			return nil
		}
		return splits[fold].embed(ctx, s, rand.New(rand.NewPCG(set.Seed, uint64(fold))))
	}); err != nil {
		return nil, err
	}

	f, learned := s.identity(), &model.Learned{}
	switch s.Objective {
	case None, Identity:
	case Accuracy:
		f, err = s.searchGrid(ctx, splits[:set.Folds])
		learned.Choices = []model.Choice{weightsChoice(f), {Name: "density stretch", Value: fmt.Sprintf("%.2f", f.Density)}}
	case Supervised, SemiSupervised, InverseVolume:
		f, err = s.optimiseVolume(clips, rand.New(rand.NewPCG(set.Seed, 0)))
		learned.Choices = []model.Choice{weightsChoice(f)}
	}
	if err != nil {
		return nil, err
	}
	for _, fold := range splits[:set.Folds] {
		learned.HeldOut = append(learned.HeldOut, fold.classifier(base, f))
	}
	learned.Classifier = splits[set.Folds].classifier(base, f)
	return learned, nil
}

func weightsChoice(f Automorphism) model.Choice {
	return model.Choice{Name: "transition weights", Value: fmt.Sprintf("%.2f", f.Weights)}
}

func pick(clips []Prototype, positions []int) []Prototype {
	picked := make([]Prototype, len(positions))
	for k, i := range positions {
		picked[k] = clips[i]
	}
	return picked
}

// embed learns the approximate observation space and its atlas (§3.1), and maps the
// means into it. Training means are mapped in the same way as new ones.
func (p *split) embed(ctx context.Context, s Settings, random *rand.Rand) error {
	clips, training := slices.Concat(p.training, p.validation), len(p.training)*s.States
	var means [][]float32
	for _, clip := range clips {
		means = append(means, clip.rows(s.States)...)
	}
	embedding, err := lle.Fit(ctx, means[:min(training, s.Landmarks)], s.EmbeddingDim, s.Neighbours, random)
	if err != nil {
		return err
	}
	embedded, err := embedding.MapAll(ctx, means)
	if err != nil {
		return err
	}
	for i := range clips {
		clips[i].Means = slices.Concat(embedded[i*s.States : (i+1)*s.States]...)
	}
	originals := p.training
	p.training, p.validation = clips[:len(p.training)], clips[len(p.training):]
	// Scale the emissions' variance so that it keeps its ratio to the spread of the means.
	p.variance *= float64(embedding.Dim) / max(sequence.Spread(means[:training]), p.variance)

	mixture, err := fitMixture(embedded[:training], s.Components, random)
	if err != nil {
		return err
	}
	p.pullback = &Pullback{Embedding: embedding, Originals: originals}
	p.pullback.Atlas, err = newAtlas(mixture)
	return err
}

// classifier completes c with the split's training clips under f.
func (p *split) classifier(c Classifier, f Automorphism) *Classifier {
	c.Variance, c.Prototypes = p.variance, slices.Clone(p.training)
	if p.pullback != nil {
		pullback := *p.pullback
		pullback.Automorphism, c.Pullback = f, &pullback
		for i, clip := range p.training {
			c.Prototypes[i] = f.apply(clip, p.pullback.Atlas)
		}
	}
	return &c
}
