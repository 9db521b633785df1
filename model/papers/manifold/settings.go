package manifold

import (
	"cmp"

	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/internal/bounds"
	"github.com/kinetrace/kinetrace/model/papers/internal/lle"
	"github.com/kinetrace/kinetrace/model/papers/internal/sequence"
)

const (
	// maxStates keeps the permutations of the states few enough to try them all.
	maxStates = 5
	// maxComponents bounds the charts of an atlas.
	maxComponents = 16
	// maxGridPoints bounds the automorphisms that validation tries: 18 times the paper's number.
	maxGridPoints = 50_000
)

// Objective is what the automorphism is chosen by.
type Objective string

// The objectives.
const (
	// None learns no map: the base distance, on the histograms themselves.
	None Objective = "none"
	// Identity embeds the means and stretches nothing.
	Identity Objective = "identity"
	// Accuracy searches the grid for the best cross-validated accuracy (§4).
	Accuracy Objective = "accuracy"
	// Supervised matches volume elements over all pairs of clips (§5).
	Supervised Objective = "supervised"
	// SemiSupervised matches them over a few similar and dissimilar pairs (§5).
	SemiSupervised Objective = "semi_supervised"
	// InverseVolume maximises the inverse volume at the clips, without labels (§5).
	InverseVolume Objective = "inverse_volume"
)

// Settings implements [model.Method]. The defaults are the paper's.
type Settings struct {
	// Settings describes the observations and the HMM of a clip.
	sequence.Settings `yaml:",inline"`

	// Distance is the base distance: frobenius, kullback_leibler or bhattacharyya.
	Distance Distance `yaml:"distance"`
	// Objective chooses the automorphism: none, identity, accuracy, supervised,
	// semi_supervised or inverse_volume.
	Objective Objective `yaml:"objective"`
	// Stretch is the family of automorphisms: linear or nonlinear.
	Stretch Stretch `yaml:"stretch"`
	// StretchedColumns is the number of states whose transitions are
	// stretched, all by the same weights. 0 stands for all states.
	StretchedColumns int `yaml:"stretched_columns"`
	// EmbeddingDim is the dimension of the locally linear embedding of the means.
	EmbeddingDim int `yaml:"embedding_dim"`
	// Neighbours is the size of its neighbourhoods, if there are that many means.
	Neighbours int `yaml:"neighbours"`
	// Landmarks bounds the means that it is fitted to. The others are mapped as new points.
	Landmarks int `yaml:"landmarks"`
	// Components counts the Gaussians of the atlas.
	Components int `yaml:"components"`
	// SimplexBins is the number of grid values of each transition weight. For 3
	// states, 10 give 55 weight vectors.
	SimplexBins int `yaml:"simplex_bins"`
	// DensitySamples is the number of grid values of the density stretch.
	DensitySamples int `yaml:"density_samples"`
	// Pairs is the number of similar pairs, and also of dissimilar ones, that the
	// semi-supervised objective is given.
	Pairs int `yaml:"pairs"`
}

var _ model.Method = Settings{}

// Default returns the settings of the paper's experiments (§4).
func Default() Settings {
	return Settings{
		Settings: sequence.Settings{
			WindowSlices:  model.WindowSlices,
			HorizonSlices: 20,
			States:        3,
			Starts:        10,
			VarianceScale: 1,
			Pseudocount:   0.1,
			MaxClips:      1000,
		},
		Distance:       Frobenius,
		Objective:      Accuracy,
		Stretch:        Linear,
		EmbeddingDim:   6,
		Neighbours:     201,
		Landmarks:      1200,
		Components:     3,
		SimplexBins:    10,
		DensitySamples: 51,
		Pairs:          100,
	}
}

// Check reports the first setting that is out of range, by its YAML key.
func (s Settings) Check() error {
	if err := cmp.Or(
		s.CheckWith(maxStates),
		s.Distance.check(),
		bounds.OneOf("objective", s.Objective, None, Identity, Accuracy, Supervised, SemiSupervised, InverseVolume),
		s.Stretch.check(),
		bounds.Range("stretched_columns", s.StretchedColumns, 0, s.States),
		bounds.Range("embedding_dim", s.EmbeddingDim, 1, lle.MaxDim),
		bounds.Range("neighbours", s.Neighbours, 1, 1000),
		bounds.Range("landmarks", s.Landmarks, 2, 3000),
		bounds.Range("components", s.Components, 1, maxComponents),
		bounds.Range("simplex_bins", s.SimplexBins, 2, 30),
		bounds.Range("density_samples", s.DensitySamples, 2, 201),
		bounds.Range("pairs", s.Pairs, 1, 100_000),
	); err != nil {
		return err
	}
	points := len(lattice(s.States, s.SimplexBins-1)) * s.DensitySamples
	return bounds.Range("the size of the grid of states, simplex_bins and density_samples", points, 1, maxGridPoints)
}
