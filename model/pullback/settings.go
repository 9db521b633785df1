package pullback

import (
	"cmp"

	"github.com/kinetrace/kinetrace/model/hmm"
	"github.com/kinetrace/kinetrace/model/internal/bounds"
)

// maxHorizon is 20 s of slices.
const maxHorizon = 100

// Settings implements [model.Method]. Each list holds alternatives, of which validation
// keeps the first unless another is clearly better.
type Settings struct {
	// States counts the HMM's states. With 1, the slices are simply pooled.
	States int `yaml:"states"`
	// Horizons lists the numbers of slices, of 0.2 s, to which the HMM is fitted.
	Horizons []int `yaml:"horizons"`
	// Rhos lists the exponents of the power map. 1 is no map, and 0 gives every
	// word that occurs the same weight.
	Rhos []float64 `yaml:"rhos"`
	// Orders lists the weights of a vector's order part, relative to its content part.
	Orders []float64 `yaml:"orders"`
	// Ridges lists the strengths of regularisation, in units of one clip's weight.
	Ridges []float64 `yaml:"ridges"`
	// Mirrors lists whether to learn from mirror images as well.
	Mirrors []bool `yaml:"mirrors"`
	// Windows, unless it is 0, caps the windows of the final regression, not counting those of variants.
	// Short vectors need fewer.
	Windows int `yaml:"-"`
}

// Default returns the settings of the default method.
func Default() Settings {
	return Settings{
		States: 5, Horizons: []int{12, 6, 24, 48}, Rhos: []float64{0.25, 0.6}, Orders: []float64{0.3, 0, 1},
		Ridges: []float64{0.2, 0.04, 1}, Mirrors: []bool{true, false},
	}
}

// Check reports the first setting that is out of range, by its YAML key.
func (s Settings) Check() error {
	return cmp.Or(
		bounds.Range("states", s.States, 1, hmm.MaxStates),
		checkList("horizons", s.Horizons, 1, maxHorizon),
		checkList("rhos", s.Rhos, 0, 1),
		checkList("orders", s.Orders, 0, 10),
		checkList("ridges", s.Ridges, 0.001, 1000),
		bounds.Range("the length of mirrors", len(s.Mirrors), 1, 2),
	)
}

func checkList[T int | float64](name string, values []T, low, high T) error {
	const longest = 8
	err := bounds.Range("the length of "+name, len(values), 1, longest)
	for _, value := range values {
		err = cmp.Or(err, bounds.Range("a value of "+name, value, low, high))
	}
	return err
}
