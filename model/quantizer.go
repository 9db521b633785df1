package model

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model/internal/bounds"
	"github.com/kinetrace/kinetrace/model/kmeans"
)

// contextLength is the number of values in a trajectory's context, which is appended to
// its descriptors: its x and y relative to the other trajectories of its slice, and its
// speed.
const contextLength = 3

// Vocabularies are what the quantizer learned. They stay fixed at run time,
// because the classifier was learned on them.
type Vocabularies struct {
	Each []Vocabulary `cbor:"each"`
	// Residuals says whether slices hold residuals as well as counts. A residual is the
	// difference between a descriptor and its word.
	Residuals bool `cbor:"residuals"`
	// Error is the mean squared distance from a trajectory to its words in training.
	Error float64 `cbor:"error"`
}

// Vocabulary is the codebook of one descriptor. It projects the descriptor into a
// smaller space, and holds the words, which are the centres of clusters in that space.
type Vocabulary struct {
	// First and Length say where the descriptor lies in [feature.Trajectory.Descriptor].
	First  int `cbor:"first"`
	Length int `cbor:"length"`
	// The projection of a trajectory is Origin plus a weighted sum of the rows of Basis.
	// The weights are the bytes of the descriptor, followed by the values of the context.
	Origin []float32 `cbor:"origin"`
	Basis  []float32 `cbor:"basis"`
	// Words has a row for each word.
	Words []float32 `cbor:"words"`
}

func (v *Vocabulary) dim() int { return len(v.Origin) }

// project writes a trajectory's projection to dst, given this vocabulary's descriptor
// and the trajectory's context.
func (v *Vocabulary) project(dst, descriptor, context []float32) {
	copy(dst, v.Origin)
	kernel.Combine(dst, descriptor[:v.Length], v.Basis, len(dst))
	kernel.Combine(dst, context[:contextLength], v.Basis[v.Length*len(dst):], len(dst))
}

// Shape gives the sizes of the slices that these vocabularies make.
func (vs *Vocabularies) Shape() Shape {
	var s Shape
	for _, v := range vs.Each {
		s.Words = append(s.Words, len(v.Words)/v.dim())
		if vs.Residuals {
			s.Residual = append(s.Residual, v.dim())
		}
	}
	return s
}

// Check reports vocabularies that cannot quantize trajectories of these features.
func (vs *Vocabularies) Check(descriptorLength int) error {
	if len(vs.Each) == 0 || len(vs.Each) > len(feature.DescriptorNames) {
		return errors.New("the number of vocabularies is impossible")
	}
	const largest = 1e4 // keeps every sum finite
	for _, v := range vs.Each {
		if err := cmp.Or(
			bounds.Range("a vocabulary's dimension", v.dim(), 1, maxDim),
			bounds.Range("a descriptor's start", v.First, 0, descriptorLength),
			bounds.Range("a descriptor's length", v.Length, 1, descriptorLength-v.First),
		); err != nil {
			return err
		}
		words := len(v.Words) / v.dim()
		if err := cmp.Or(
			bounds.Range("the number of words", words, 1, maxWords),
			bounds.Each("an origin", v.Origin, v.dim(), -largest, largest),
			bounds.Each("a basis", v.Basis, (v.Length+contextLength)*v.dim(), -largest, largest),
			bounds.Each("a vocabulary", v.Words, words*v.dim(), -largest, largest),
		); err != nil {
			return err
		}
	}
	return bounds.Range("the quantizer's error", vs.Error, minError, math.MaxFloat32)
}

// Quantizer is the online quantizer. It finds the nearest words of trajectories, and
// keeps a running mean of the squared distance to them. It is not safe for concurrent
// use.
type Quantizer struct {
	vocabularies  *Vocabularies
	indexes       []kmeans.Index
	error, weight float64

	descriptor, contexts, points, scores []float32 // scratch
}

// batchTrajectories is how many trajectories go through each stage of quantizing
// together. The processor can then overlap their work, and one vocabulary stays in its
// first-level cache.
const batchTrajectories = 64

// NewQuantizer returns a quantizer for checked vocabularies.
func NewQuantizer(vs *Vocabularies) *Quantizer {
	q := &Quantizer{vocabularies: vs, contexts: make([]float32, 0, batchTrajectories*contextLength)}
	var length, dim, words int
	for _, v := range vs.Each {
		q.indexes = append(q.indexes, kmeans.NewIndex(v.Words, v.dim()))
		length, dim, words = max(length, v.Length), max(dim, v.dim()), max(words, len(v.Words)/v.dim())
	}
	q.descriptor, q.points, q.scores = make([]float32, length), make([]float32, batchTrajectories*dim), make([]float32, words)
	return q
}

// Quantize overwrites dst with the slice of some trajectories. Aspect is the width of
// their picture over its height.
func (q *Quantizer) Quantize(dst *Slice, trajectories []feature.Trajectory, aspect float64) {
	dst.Clear()
	dst.Trajectories = len(trajectories)
	var squares float32
	around := surroundings(trajectories, aspect)
	for batch := range slices.Chunk(trajectories, batchTrajectories) {
		q.contexts = q.contexts[:0]
		for i := range batch {
			q.contexts = around.appendContext(q.contexts, &batch[i])
		}
		counts, residuals := dst.Counts, dst.Residuals
		for k := range q.indexes {
			v := &q.vocabularies.Each[k]
			squares += q.add(counts, residuals, v, q.indexes[k], batch)
			counts = counts[len(v.Words)/v.dim():]
			if q.vocabularies.Residuals {
				residuals = residuals[len(v.Words):]
			}
		}
	}
	// The running error remembers about a minute of a busy picture.
	const memoryTrajectories = 40_000
	fade := math.Exp(-float64(len(trajectories)) / memoryTrajectories)
	q.error, q.weight = fade*q.error+float64(squares), fade*q.weight+float64(len(trajectories))
}

// add counts a batch's words in one vocabulary, adds their residuals if those are
// kept, and returns the sum of the squared distances from the words.
func (q *Quantizer) add(counts, residuals []float32, v *Vocabulary, index kmeans.Index, batch []feature.Trajectory) (sum float32) {
	var words [batchTrajectories]int
	var squares [batchTrajectories]float32
	dim := v.dim()
	points := q.points[:len(batch)*dim]
	for i := range batch {
		kernel.Widen(q.descriptor[:v.Length], batch[i].Descriptor[v.First:])
		v.project(points[i*dim:][:dim], q.descriptor, q.contexts[i*contextLength:])
	}
	for i := range batch {
		words[i] = index.Nearest(points[i*dim:][:dim], q.scores)
	}
	for i, word := range words[:len(batch)] {
		kernel.Axpy(points[i*dim:][:dim], -1, v.Words[word*dim:])
	}
	for i := range batch {
		squares[i] = kernel.Dot(points[i*dim:][:dim], points[i*dim:])
	}
	for i, word := range words[:len(batch)] {
		counts[word]++
		sum += squares[i]
		if q.vocabularies.Residuals {
			// Normalise each residual to length 1, so that a stray descriptor does not
			// outweigh the rest.
			kernel.Axpy(residuals[word*dim:][:dim], float32(1/math.Sqrt(float64(squares[i])+minError)), points[i*dim:])
		}
	}
	return sum
}

// Drift is the running error divided by the error in training, or 0 before any
// trajectory. A value well above 1 means that the scene is unlike the training clips.
func (q *Quantizer) Drift() float64 {
	if q.weight == 0 || len(q.indexes) == 0 {
		return 0
	}
	return q.error / q.weight / q.vocabularies.Error
}

// neighbourhood is the centre of a slice's trajectories, with the factors that convert a
// distance from that centre into units of their spread.
type neighbourhood struct {
	x, y, across, down float32
}

func surroundings(trajectories []feature.Trajectory, aspect float64) neighbourhood {
	// leastSpread, in picture heights, avoids dividing by 0 when all the points coincide.
	const leastSpread = 0.01
	var x, y, xx, yy float64
	n := float64(max(len(trajectories), 1))
	for _, t := range trajectories {
		x, y, xx, yy = x+float64(t.X), y+float64(t.Y), xx+float64(t.X*t.X), yy+float64(t.Y*t.Y)
	}
	x, y = x/n, y/n
	spread := math.Sqrt(((xx/n-x*x)*aspect*aspect+yy/n-y*y)/2 + leastSpread*leastSpread)
	return neighbourhood{float32(x), float32(y), float32(aspect / spread), float32(1 / spread)}
}

// appendContext appends a trajectory's context: see [contextLength].
func (n neighbourhood) appendContext(dst []float32, t *feature.Trajectory) []float32 {
	return append(dst, (t.X-n.x)*n.across, (t.Y-n.y)*n.down, float32(math.Log(float64(t.Speed)+1e-3)))
}
