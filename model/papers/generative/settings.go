// Package generative is the method of "Nonlinear mappings for generative
// kernels on latent variable models" (University of Verona and Istituto
// Italiano di Tecnologia). Each class has an HMM. A sequence is embedded by what
// those models infer from it, each coordinate is normalised, and linear support
// vector machines classify the result. docs/papers.md lists what the paper leaves open.
package generative

import (
	"cmp"

	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/hmm"
	"github.com/kinetrace/kinetrace/model/internal/bounds"
	"github.com/kinetrace/kinetrace/model/papers/internal/sequence"
)

// maxCandidates bounds the values of a setting that validation tries.
const maxCandidates = 20

// Settings implements [model.Method].
type Settings struct {
	// Settings describes the observations and the HMM of a class.
	sequence.Settings `yaml:",inline"`

	// Embedding is fisher, state, marginalized or transition.
	Embedding Embedding `yaml:"embedding"`
	// Normalization is none, linear, power, logarithm or logistic.
	Normalization Normalization `yaml:"normalization"`
	// Rhos lists the values of the power's or the logistic's parameter that validation tries.
	Rhos []float64 `yaml:"rhos"`
	// Costs lists the values of the SVM's C that validation tries, for
	// embeddings scaled to a mean squared length of 1.
	Costs []float64 `yaml:"costs"`
}

var _ model.Method = Settings{}

// Default returns the paper's best pair: the marginalized kernel under the power map.
func Default() Settings {
	return Settings{
		Settings: sequence.Settings{
			WindowSlices:  model.WindowSlices,
			HorizonSlices: 20,
			States:        3,
			Starts:        3,
			VarianceScale: 30,
			Pseudocount:   0.1,
			MaxClips:      1000,
		},
		Embedding:     Marginalized,
		Normalization: Power,
		Rhos:          []float64{0.1, 0.3, 0.5, 0.7, 0.9},
		Costs:         []float64{0.1, 1, 10, 100},
	}
}

// Check reports the first setting that is out of range, by its YAML key.
func (s Settings) Check() error {
	return cmp.Or(
		s.CheckWith(hmm.MaxStates),
		s.Embedding.check(),
		s.Normalization.check(),
		bounds.Range("the number of rhos", len(s.Rhos), 1, maxCandidates),
		bounds.Each("rhos", s.Rhos, len(s.Rhos), minRho, maxRho),
		bounds.Range("the number of costs", len(s.Costs), 1, maxCandidates),
		bounds.Each("costs", s.Costs, len(s.Costs), 0.001, 10_000),
	)
}
