package manifold

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/hmm"
	"github.com/kinetrace/kinetrace/model/internal/bounds"
	"github.com/kinetrace/kinetrace/model/papers/internal/lle"
	"github.com/kinetrace/kinetrace/model/papers/internal/sequence"
)

const (
	// minDistance keeps the evidence for an exact match finite.
	minDistance = 1e-6
	// maxImage bounds a coordinate of a stored mean. The density stretch may
	// move one far out along a thin Gaussian.
	maxImage = 1e12
)

// Classifier finds the nearest neighbour among the HMMs of the training clips. A class's
// evidence is minus the log of the distance to its nearest clip, so differences in
// evidence do not depend on the distance's unit. Novelty is the mean distance from a
// state's histogram to the nearest histogram of a training clip. It is measured before
// the embedding, because that maps even unfamiliar motion close to the training clips.
type Classifier struct {
	Observer   sequence.Observer `cbor:"observer"`
	Identifier Identifier        `cbor:"identifier"`
	Distance   Distance          `cbor:"distance"`
	// Variance is that of an emission, in the space of the prototypes' means.
	Variance float64 `cbor:"variance"`
	// Pullback is nil for the base distance.
	Pullback *Pullback `cbor:"pullback"`
	// Prototypes are the HMMs of the training clips, after the pullback's map.
	Prototypes []Prototype `cbor:"prototypes"`
}

// Pullback is the map through which the base distance is pulled back.
type Pullback struct {
	Embedding    lle.Embedding `cbor:"embedding"`
	Atlas        Atlas         `cbor:"atlas"`
	Automorphism Automorphism  `cbor:"automorphism"`
	// Originals are the prototypes before the map.
	Originals []Prototype `cbor:"originals"`
}

var (
	_ model.Classifier = (*Classifier)(nil)
	_ model.ClipScorer = (*Classifier)(nil)
	_ model.Pullback   = (*Classifier)(nil)
)

// Base implements [model.Pullback]: the same clips under the base distance.
func (c *Classifier) Base() model.Classifier { return c.base() }

func (c *Classifier) base() *Classifier {
	if c.Pullback == nil {
		return c
	}
	base := *c
	base.Pullback, base.Prototypes, base.Variance = nil, c.Pullback.Originals, c.Identifier.Options.Variance
	return &base
}

// Check implements [model.Classifier].
func (c *Classifier) Check(shape model.Shape, classes int) error {
	states, dim := c.Identifier.Options.States, c.Observer.Words
	err := cmp.Or(
		c.Observer.Check(shape),
		bounds.Range("states", states, 2, maxStates),
		c.Identifier.Options.Check(),
		bounds.Range("starts", c.Identifier.Starts, 1, sequence.MaxStarts),
		c.Distance.check(),
		bounds.Range("variance", c.Variance, hmm.MinVariance, hmm.MaxVariance),
	)
	if p := c.Pullback; p != nil {
		dim = p.Embedding.Dim
		err = cmp.Or(err, p.Embedding.Check(c.Observer.Words), p.Atlas.check(dim), p.Automorphism.check(states), c.base().Check(shape, classes))
	}
	if len(c.Prototypes) == 0 {
		return errors.New("the classifier has no prototypes")
	}
	for _, p := range c.Prototypes {
		err = cmp.Or(err,
			bounds.Range("a prototype's class", p.Class, 0, classes-1),
			bounds.Each("a prototype's transitions", p.Transitions, states*states, 0, 1),
			bounds.Each("a prototype's means", p.Means, states*dim, -maxImage, maxImage),
		)
	}
	return err
}

// NewScorer implements [model.Classifier]. The scorer fits an HMM to the latest
// observations exactly as training does to a clip.
func (c *Classifier) NewScorer() model.Scorer {
	return c.Observer.NewScorer(c.newSequenceScorer().score)
}

// ScoreClip implements [model.ClipScorer].
func (c *Classifier) ScoreClip(clip []model.Slice, evidence []float64) {
	c.newSequenceScorer().score(c.Observer.Clip(clip), evidence)
}

// sequenceScorer is a classifier with the workspace that scoring needs.
type sequenceScorer struct {
	*Classifier
	gridMeter  *gridMeter
	mapper     *lle.Mapper
	prototypes []images
	taught     [][]float32 // histograms of the training clips' states
}

func (c *Classifier) newSequenceScorer() *sequenceScorer {
	s := &sequenceScorer{Classifier: c, gridMeter: newGridMeter(c.Distance, c.Identifier.Options.States, c.Variance)}
	if c.Pullback != nil {
		s.mapper = c.Pullback.Embedding.NewMapper()
	}
	for _, p := range c.Prototypes {
		s.prototypes = append(s.prototypes, c.Distance.single(p))
	}
	for _, p := range c.base().Prototypes {
		s.taught = append(s.taught, p.rows(c.Identifier.Options.States)...)
	}
	return s
}

func (s *sequenceScorer) score(observations hmm.Sequence, evidence []float64) (novelty float64) {
	fitted := s.Identifier.identify(observations)
	query := s.Distance.single(s.image(fitted))
	nearest := slices.Repeat([]float64{math.Inf(1)}, len(evidence))
	for i, p := range s.Prototypes {
		nearest[p.Class] = min(nearest[p.Class], s.gridMeter.measure(query, s.prototypes[i])[0])
	}
	for class, distance := range nearest {
		evidence[class] = -math.Log(distance + minDistance)
	}
	sequence.RankUntaught(evidence)
	return s.novelty(fitted)
}

func (s *sequenceScorer) novelty(p Prototype) float64 {
	states, sum := s.Identifier.Options.States, 0.0
	for _, mean := range p.rows(states) {
		least := float32(math.MaxFloat32)
		for _, taught := range s.taught {
			least = min(least, kernel.SquaredDistance(mean, taught))
		}
		sum += math.Sqrt(float64(least))
	}
	return sum / float64(states)
}

// image applies to an HMM the same map that was applied to the prototypes.
func (s *sequenceScorer) image(p Prototype) Prototype {
	if s.Pullback == nil {
		return p
	}
	states, dim := s.Identifier.Options.States, s.Pullback.Embedding.Dim
	embedded := make([]float32, states*dim)
	for k, mean := range p.rows(states) {
		s.mapper.Map(embedded[k*dim:(k+1)*dim], mean)
	}
	p.Means = embedded
	return s.Pullback.Automorphism.apply(p, s.Pullback.Atlas)
}
