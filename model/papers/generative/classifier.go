package generative

import (
	"cmp"
	"math"

	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/hmm"
	"github.com/kinetrace/kinetrace/model/internal/bounds"
	"github.com/kinetrace/kinetrace/model/papers/internal/sequence"
	"github.com/kinetrace/kinetrace/model/papers/internal/svm"
)

// maxBias is larger than any product of stored weights and coordinates.
const maxBias = 1e30

// Classifier embeds a sequence under the HMMs of all classes. A class's evidence is the
// margin of its support vector machine. Novelty is how badly the likeliest HMM explains
// the sequence, in nats for each value of an observation.
type Classifier struct {
	Observer   sequence.Observer `cbor:"observer"`
	Embedding  Embedding         `cbor:"embedding"`
	Normalizer Normalizer        `cbor:"normalizer"`
	// Classes lists those that had a clip. Models and Machines have an entry for each.
	Classes  []int         `cbor:"classes"`
	Models   []hmm.Model   `cbor:"models"`
	Machines []svm.Machine `cbor:"machines"`
}

var (
	_ model.Classifier = (*Classifier)(nil)
	_ model.ClipScorer = (*Classifier)(nil)
)

// dim is the length of an embedding.
func (c *Classifier) dim() int {
	return len(c.Models) * c.Embedding.length(c.Models[0].Chain.States(), c.Observer.Words)
}

// Check implements [model.Classifier].
func (c *Classifier) Check(shape model.Shape, classes int) error {
	taught := len(c.Classes)
	if err := cmp.Or(
		c.Observer.Check(shape),
		c.Embedding.check(),
		bounds.Range("the number of classes", taught, 1, classes),
		bounds.Range("the number of HMMs", len(c.Models), taught, taught),
		bounds.Range("the number of machines", len(c.Machines), taught, taught),
	); err != nil {
		return err
	}
	err := c.Normalizer.check(c.dim())
	for i, class := range c.Classes {
		m := &c.Models[i]
		err = cmp.Or(err,
			bounds.Range("a class", class, 0, classes-1),
			m.Check(c.Models[0].Chain.States(), c.Observer.Words),
			bounds.Each("means", m.Means, len(m.Means), 0, sequence.MaxShare),
			bounds.Each("a machine's weights", c.Machines[i].Weights, c.dim(), -maxValue, maxValue),
			bounds.Range("a machine's bias", c.Machines[i].Bias, -maxBias, maxBias),
		)
	}
	return err
}

// NewScorer implements [model.Classifier]. Its scorer allocates nothing once warm.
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
	embedder embedder
	point    []float32
}

func (c *Classifier) newSequenceScorer() *sequenceScorer {
	return &sequenceScorer{Classifier: c, embedder: embedder{embedding: c.Embedding}, point: make([]float32, c.dim())}
}

func (s *sequenceScorer) score(observations hmm.Sequence, evidence []float64) (novelty float64) {
	novelty = s.embedder.embed(s.point, s.Models, observations)
	s.Normalizer.apply(s.point, s.point)
	s.weigh(evidence, s.point)
	return novelty
}

// weigh writes the evidence for a normalised embedding.
func (c *Classifier) weigh(evidence []float64, point []float32) {
	for class := range evidence {
		evidence[class] = math.Inf(-1)
	}
	for i, class := range c.Classes {
		evidence[class] = c.Machines[i].Margin(point)
	}
	sequence.RankUntaught(evidence)
}
