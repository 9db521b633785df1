package pullback

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/hmm"
	"github.com/kinetrace/kinetrace/model/internal/bounds"
)

// farthest is how far apart unit vectors can be.
const farthest = 2.0

// Classifier is the learned distance.
type Classifier struct {
	Embedding Embedding `cbor:"embedding"`
	// Map and Offsets are the linear map. Each class has one row in Map, and one value in
	// Offsets.
	Map     []float32 `cbor:"map"`
	Offsets []float32 `cbor:"offsets"`
	// Prototypes are typical examples of the classes. Each row is the content part of a
	// vector, and Classes gives the class of each row.
	Prototypes []float32 `cbor:"prototypes"`
	Classes    []int     `cbor:"classes"`
	// Strictness multiplies the novelty of each class, so that one which was added later can
	// share the limit of the others. If it is empty, all are 1.
	Strictness []float32 `cbor:"strictness,omitempty"`
}

// SetStrictness sets one class's [Classifier.Strictness].
func (c *Classifier) SetStrictness(class int, strictness float32) {
	if len(c.Strictness) == 0 {
		c.Strictness = slices.Repeat([]float32{1}, len(c.Offsets))
	}
	c.Strictness[class] = strictness
}

// FitsFormat1 reports whether a bundle of format 1 can express the classifier.
func (c *Classifier) FitsFormat1() bool {
	return c.Embedding.Tuning == Format1Tuning() && len(c.Embedding.Axes) == 0 && len(c.Strictness) == 0
}

// Check implements [model.Classifier].
func (c *Classifier) Check(shape model.Shape, classes int) error {
	e, want := c.Embedding, observed(shape)
	if !slices.Equal(e.Words, want.Words) || !slices.Equal(e.Lengths, want.Lengths) {
		return errors.New("the classifier was learned on other vocabularies")
	}
	for _, class := range c.Classes {
		if err := bounds.Range("a prototype's class", class, 0, classes-1); err != nil {
			return err
		}
	}
	const largest = 1e6 // keeps every sum finite
	if len(e.Axes) > 0 {
		if err := bounds.Each("the axes", e.Axes, max(2, min(e.axes(), maxAxes))*e.dim(), -largest, largest); err != nil {
			return err
		}
	}
	return cmp.Or(
		bounds.Range("states", e.States, 1, hmm.MaxStates),
		bounds.Range("horizon", e.Horizon, 1, maxHorizon),
		bounds.Range("rho", e.Rho, 0, 1),
		bounds.Tagged("pullback.tuning", e.Tuning),
		bounds.Each("the map", c.Map, classes*e.vectorDim(), -largest, largest),
		bounds.Each("the strictness", c.Strictness, min(len(c.Strictness), 1)*classes, 0, largest),
		bounds.Each("the offsets", c.Offsets, classes, -largest, largest),
		bounds.Each("the prototypes", c.Prototypes, max(1, len(c.Classes))*e.dim(), -largest, largest),
	)
}

// row returns a class's row of the map.
func (c *Classifier) row(class int) []float32 {
	dim := c.Embedding.vectorDim()
	return c.Map[class*dim:][:dim]
}

// Base implements [model.Pullback]: the nearest prototype decides.
func (c *Classifier) Base() model.Classifier { return base{c} }

type base struct{ *Classifier }

func (b base) NewScorer() model.Scorer { return baseScorer{b.newScorer()} }

type baseScorer struct{ *scorer }

func (s baseScorer) Score(evidence []float64) float64 {
	novelty, dim := s.scorer.Score(evidence), s.classifier.Embedding.dim()
	kernel.Dots(s.nearness, s.vector[:dim], s.classifier.Prototypes, dim)
	for k := range evidence {
		evidence[k] = -farthest
	}
	for p, class := range s.classifier.Classes {
		evidence[class] = max(evidence[class], -math.Sqrt(max(0, float64(1+s.squares[p]-2*s.nearness[p]))))
	}
	return novelty
}

// NewScorer implements [model.Classifier].
func (c *Classifier) NewScorer() model.Scorer { return c.newScorer() }

func (c *Classifier) newScorer() *scorer {
	dim := c.Embedding.dim()
	s := &scorer{
		embedder: newEmbedder(c.Embedding), classifier: c, vector: make([]float32, c.Embedding.vectorDim()),
		image: make([]float32, len(c.Offsets)), nearness: make([]float32, len(c.Prototypes)/dim),
	}
	for p := range s.nearness {
		prototype := c.Prototypes[p*dim:][:dim]
		s.squares = append(s.squares, kernel.Dot(prototype, prototype))
	}
	return s
}

type scorer struct {
	*embedder
	classifier        *Classifier
	vector, image     []float32
	squares, nearness []float32 // of the prototypes
}

// Score implements [model.Scorer].
func (s *scorer) Score(evidence []float64) float64 {
	c := s.classifier
	s.rolling.Refit()
	content := s.vector[:len(s.values)]
	s.embed(content, s.vector[len(content):])
	// Minus half the squared distance to class k's unit point equals coordinate k of the
	// mapped vector, plus a term that is the same for all classes and is left out.
	kernel.Dots(s.image, s.vector, c.Map, len(s.vector))
	for k, coordinate := range s.image {
		evidence[k] = float64(coordinate + c.Offsets[k])
	}
	// Measure novelty against the likeliest class only. A window that resembles some other
	// class is not thereby a known example of this one.
	nearest, best := farthest, floats.MaxIdx(evidence)
	for p, class := range c.Classes {
		if class == best {
			kernel.Dots(s.nearness[p:p+1], content, c.Prototypes[p*len(content):][:len(content)], len(content))
			nearest = min(nearest, s.distance(p))
		}
	}
	if len(c.Strictness) > 0 {
		nearest *= float64(c.Strictness[best])
	}
	return nearest
}

// distance estimates how far the last vector would be from a prototype if it were made
// of many trajectories. A vector made of few is partly noise, which is far from
// everything. Without this correction the start of every action would seem novel.
func (s *scorer) distance(p int) float64 {
	signal := math.Sqrt(1 + float64(s.Tuning.NoisyVectorTrajectories)/(s.trajectories()+float64(s.Tuning.ChanceTrajectories)))
	return math.Sqrt(max(0, float64(1+s.squares[p])-2*float64(s.nearness[p])*signal))
}
