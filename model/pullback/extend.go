package pullback

import (
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kinetrace/kinetrace/kernel"
	"github.com/kinetrace/kinetrace/model"
)

const (
	// extensionWindows is the budget of new windows, before mirror images and variants.
	extensionWindows = 500
	// leastClips is the number of clips that a class counts for if it has fewer. A user who
	// adds one clip wants it learned in full.
	leastClips = 10
	// extensionRidge is the ridge of a new clip, and anchorRidge that of an anchor, which
	// stands for several old ones.
	extensionRidge, anchorRidge = 0.1, 0.02
)

// WithClasses returns a copy of the classifier with so many classes, in which class k has
// the number numbers[k]. The added classes have no evidence until [Classifier.Extend]
// teaches them.
func (c *Classifier) WithClasses(classes int, numbers []int) *Classifier {
	with := &Classifier{
		Embedding: c.Embedding, Map: make([]float32, classes*c.Embedding.vectorDim()), Offsets: make([]float32, classes),
		Prototypes: slices.Clone(c.Prototypes),
	}
	for k, number := range numbers {
		copy(with.row(number), c.row(k))
		with.Offsets[number] = c.Offsets[k]
		if len(c.Strictness) > 0 {
			with.SetStrictness(number, c.Strictness[k])
		}
	}
	for _, class := range c.Classes {
		with.Classes = append(with.Classes, numbers[class])
	}
	return with
}

// clone returns a copy that can be changed.
func (c *Classifier) clone() *Classifier {
	return &Classifier{c.Embedding, slices.Clone(c.Map), slices.Clone(c.Offsets), slices.Clone(c.Prototypes), slices.Clone(c.Classes), slices.Clone(c.Strictness)}
}

// Extend learns from more clips, without those that the classifier was learned on, and does
// not change c. The set has the classifier's classes. It need not have clips of each, nor
// more than one fold. If mirror is true, mirror images are used unless they would confuse two
// of the set's classes.
//
// It adds a correction to the map, learned by ridge regression from what the map gets wrong
// on the new windows. The prototypes stand in for the old clips: they are anchors, at which
// the correction must be 0. They have no order part, so the correction has none.
func (c *Classifier) Extend(ctx context.Context, set *model.Set, mirror bool) (*model.Learned, error) {
	all, err := embedAll(ctx, set, extensionWindows, mirror, []Embedding{c.Embedding})
	if err != nil {
		return nil, err
	}
	x := &extension{examples: all[0], base: c, points: slices.Concat(all[0].content, c.Prototypes)}
	if x.dots, err = lowerDots(ctx, x.points, c.Embedding.dim()); err != nil {
		return nil, err
	}
	if mirror {
		plain, err := x.classifier(false, set.Folds, set.Seed)
		if err != nil {
			return nil, err
		}
		mirror = !x.mirrorsMislead(plain)
	}
	return learnEachFold(ctx, set, func(fold int) (*Classifier, error) { return x.classifier(mirror, fold, set.Seed) })
}

// extension is the regression of a correction.
type extension struct {
	*examples
	base *Classifier
	// points holds the content part of each window, and then each anchor. dots is the lower
	// triangle of their dot products.
	points, dots []float32
}

// image returns where a classifier's map takes a window.
func (x *extension) image(c *Classifier, window int) []float64 {
	content, order := x.vector(window)
	image := make([]float64, len(c.Offsets))
	for k := range image {
		image[k] = float64(kernel.Dot(content, c.row(k)) + kernel.Dot(order, c.row(k)[len(content):]) + c.Offsets[k])
	}
	return image
}

// classifier returns the base classifier, extended by the windows outside a fold.
func (x *extension) classifier(mirror bool, heldOut int, seed uint64) (*Classifier, error) {
	c, dim := x.base.clone(), x.embedding.dim()
	windows := x.outside(heldOut, mirror)
	if len(windows) == 0 {
		return c, nil
	}
	rows, ridges := slices.Clone(windows), []float64{}
	shares, clips := x.shares(windows)
	for _, share := range shares {
		ridges = append(ridges, extensionRidge/(share*max(leastClips, clips)))
	}
	for anchor := len(x.windows); anchor < len(x.points)/dim; anchor++ {
		rows, ridges = append(rows, anchor), append(ridges, anchorRidge)
	}
	// The targets are the errors of the base's map, and 0 for the anchors.
	weights := mat.NewDense(len(rows), len(c.Offsets), nil)
	for a, i := range windows {
		floats.ScaleTo(weights.RawRowView(a), -1, x.image(c, i))
		weights.RawRowView(a)[x.windows[i].class]++
	}
	err := solveDual(weights, ridges, func(a, b int) float64 { return float64(x.dots[triangle(rows[a])+rows[b]]) })
	if err != nil {
		return nil, err
	}
	for a, i := range rows {
		for k, weight := range weights.RawRowView(a) {
			kernel.Axpy(c.row(k)[:dim], float32(weight), x.points[i*dim:])
		}
	}
	c.addPrototypes(x.examples, windows, rand.New(rand.NewPCG(seed, uint64(heldOut))))
	c.mergePrototypes(mostPrototypes(len(c.Offsets)))
	return c, nil
}

// mirrorsMislead reports whether a classifier that has seen no mirror images takes most of
// those of some class for another class that has new windows, as with "enters" and "leaves".
func (x *extension) mirrorsMislead(c *Classifier) bool {
	const clearEvidence = 0.5
	mirrored, taken := make([]int, len(c.Offsets)), make([]int, len(c.Offsets))
	for _, w := range x.windows {
		if w.mirrored {
			mirrored[w.class]++
		}
	}
	for i, w := range x.windows {
		if w.mirrored {
			image := x.image(c, i)
			if best := floats.MaxIdx(image); best != w.class && mirrored[best] > 0 && image[best] > clearEvidence {
				taken[w.class]++
			}
		}
	}
	for class := range taken {
		if 2*taken[class] > mirrored[class] {
			return true
		}
	}
	return false
}
