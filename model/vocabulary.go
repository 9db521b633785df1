package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model/internal/bounds"
	"github.com/kinetrace/kinetrace/model/kmeans"
)

const (
	maxWords, maxDim = 1024, 128
	minError         = 1e-9
	// SampleTrajectories is the size of the sample that vocabularies need.
	SampleTrajectories = 20_000
)

// VocabularySettings say which vocabularies to learn.
type VocabularySettings struct {
	// Descriptors lists those that get a vocabulary.
	Descriptors []string `yaml:"descriptors"`
	// Words is the size of each vocabulary.
	Words int `yaml:"words"`
	// Starts is the number of runs of k-means, of which the best is kept.
	Starts int `yaml:"starts"`
	// Components is the number of principal components to which a descriptor is reduced.
	// Each is scaled to variance 1 (whitened). The trajectory's position among those of
	// its slice is appended to every descriptor, and its speed to the shape. With 0,
	// descriptors are used as they are.
	Components int `yaml:"components"`
	// Residuals keeps how the descriptors differ from their words, beside the counts.
	Residuals bool `yaml:"residuals"`
}

// DefaultVocabulary has few words, because the residuals keep the detail.
func DefaultVocabulary() VocabularySettings {
	return VocabularySettings{Descriptors: slices.Clone(feature.DescriptorNames), Words: 48, Starts: 1, Components: 22, Residuals: true}
}

// Check reports a setting that is out of range.
func (s VocabularySettings) Check() error {
	for i, name := range s.Descriptors {
		if !slices.Contains(feature.DescriptorNames, name) || slices.Index(s.Descriptors, name) != i {
			return fmt.Errorf("descriptors has %q, and may have each of %v once", name, feature.DescriptorNames)
		}
	}
	return cmp.Or(
		bounds.Range("the number of descriptors", len(s.Descriptors), 1, len(feature.DescriptorNames)),
		bounds.Range("words", s.Words, 2, maxWords),
		bounds.Range("starts", s.Starts, 1, 64),
		bounds.Range("components", s.Components, 0, 96),
	)
}

// Sample holds the trajectories from which vocabularies are learned. Each row is a
// trajectory's descriptor bytes followed by its context.
type Sample [][]float32

// Add copies up to n of one slice's trajectories, evenly spread among them.
func (s *Sample) Add(trajectories []feature.Trajectory, aspect float64, n int) {
	around := surroundings(trajectories, aspect)
	n = min(n, len(trajectories))
	for k := range n {
		t := &trajectories[(2*k+1)*len(trajectories)/(2*n)]
		row := make([]float32, len(t.Descriptor), len(t.Descriptor)+contextLength)
		kernel.Widen(row, t.Descriptor)
		*s = append(*s, around.appendContext(row, t))
	}
}

// Learn returns the vocabularies for a sample. Lengths gives the length of each
// descriptor, and fewestClips is the number of clips of the rarest label.
func (s VocabularySettings) Learn(ctx context.Context, sample Sample, lengths []int, fewestClips int, seed uint64) (*Vocabularies, error) {
	if len(sample) == 0 {
		return nil, errors.New("nothing moves in any clip")
	}
	vs := &Vocabularies{Each: make([]Vocabulary, len(s.Descriptors)), Residuals: s.Residuals}
	errs := make([]float64, len(vs.Each))
	err := Parallel(ctx, len(vs.Each), func(i int) error {
		v, part := &vs.Each[i], slices.Index(feature.DescriptorNames, s.Descriptors[i])
		for _, length := range lengths[:part] {
			v.First += length
		}
		v.Length = lengths[part]
		if s.Components == 0 {
			v.keepAsItIs()
		} else if err := v.whiten(sample, s.Components, part == 0); err != nil {
			return err
		}
		points := make([]float32, len(sample)*v.dim())
		for r, row := range sample {
			v.project(points[r*v.dim():][:v.dim()], row[v.First:], row[len(row)-contextLength:])
		}
		random := rand.New(rand.NewPCG(seed, uint64(part)))
		for start := range s.Starts {
			if words, e := kmeans.Fit(points, v.dim(), s.Words, random); start == 0 || e < errs[i] {
				v.Words, errs[i] = words, e
			}
		}
		if share := shrinkage(fewestClips); share > 0 && s.Residuals {
			v.shrinkWords(points, share)
			errs[i] = kmeans.Error(points, v.Words, v.dim())
		}
		return nil
	})
	vs.Error = minError
	for _, e := range errs {
		vs.Error += e
	}
	return vs, err
}

// shrinkage is the share of the way by which words are moved towards the mean of all
// points, when the rarest label has so few clips.
//
// If a word is the mean of its points, their residuals add up to zero. So where only a
// few clips of one label use a word, each clip's residual is the opposite of the others'
// sum, and a held-out clip looks least like its own label. Once the word is moved off
// that mean, the residuals do not cancel, and they also show that the word occurred.
func shrinkage(clips int) float32 {
	const enoughClips, strength, most = 12, 1.6, 0.5
	return min(most, strength*(1/float32(clips)-1/float32(enoughClips)))
}

func (v *Vocabulary) shrinkWords(points []float32, share float32) {
	middle := make([]float32, v.dim())
	for point := range slices.Chunk(points, v.dim()) {
		kernel.Axpy(middle, float32(v.dim())/float32(len(points)), point)
	}
	for word := range slices.Chunk(v.Words, v.dim()) {
		kernel.Scale(word, 1-share, word)
		kernel.Axpy(word, share, middle)
	}
}

// allocate sizes the vocabulary for at least this many dimensions, rounded up to whole
// SIMD vectors.
func (v *Vocabulary) allocate(dim int) {
	const vector = 8
	dim = (dim + vector - 1) / vector * vector
	v.Origin, v.Basis = make([]float32, dim), make([]float32, (v.Length+contextLength)*dim)
}

func (v *Vocabulary) keepAsItIs() {
	v.allocate(v.Length)
	for i := range v.Length {
		v.Basis[i*v.dim()+i] = 1.0 / math.MaxUint8
	}
}

// whiten sets the projection to the descriptor's principal components, each scaled to
// variance 1, followed by the trajectory's position and optionally its speed.
func (v *Vocabulary) whiten(rows [][]float32, components int, withSpeed bool) error {
	// One row of centred holds one byte of every descriptor.
	n, centred := len(rows), make([]float32, v.Length*len(rows))
	mean := make([]float32, v.Length)
	for _, row := range rows {
		kernel.Axpy(mean, 1/float32(n), row[v.First:])
	}
	for r, row := range rows {
		for i, m := range mean {
			centred[i*n+r] = row[v.First+i] - m
		}
	}
	products, covariance := make([]float32, v.Length*v.Length), mat.NewSymDense(v.Length, nil)
	kernel.Dots(products, centred, centred, n)
	for i, p := range products {
		covariance.SetSym(i/v.Length, i%v.Length, float64(p)/float64(n))
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(covariance, true) {
		return errors.New("the descriptors' principal components did not converge")
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	variances := eigen.Values(nil) // ascending

	components = min(components, v.Length)
	context := contextLength - 1
	if withSpeed {
		context++
	}
	v.allocate(components + context)
	// Add a floor to each variance, in squared byte values, so that rounding errors are
	// not magnified.
	floor := 1 + 1e-3*variances[v.Length-1]
	for c := range components {
		column := v.Length - 1 - c
		scale := 1 / math.Sqrt(variances[column]+floor)
		for i, m := range mean {
			weight := float32(scale * vectors.At(i, column))
			v.Basis[i*v.dim()+c] = weight
			v.Origin[c] -= weight * m
		}
	}
	// The position already has variance 1, and the logarithm of the speed has about that.
	for c := range context {
		v.Basis[(v.Length+c)*v.dim()+components+c] = 1
	}
	return nil
}
