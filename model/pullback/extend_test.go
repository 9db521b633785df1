package pullback_test

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/modeltest"
	"github.com/kinetrace/kinetrace/model/pullback"
)

// some returns a set with so many clips of each of these classes, out of so many in all.
func some(seed uint64, classes, clipsEach int, kept ...int) *model.Set {
	size := modeltest.Small()
	size.Classes, size.ClipsPerClass, size.Seed, size.Words = classes, clipsEach, seed, []int{200}
	all := modeltest.Words(size)
	set, index := *all, []int{}
	set.Clips = nil
	for i, c := range all.Clips {
		if slices.Contains(kept, c.Class) {
			set.Clips, index = append(set.Clips, c), append(index, i)
		}
	}
	set.Trajectories = func(clip int) []int { return all.Trajectories(index[clip]) }
	set.Read = func(clip, from, to int, mirrored bool, visit func(*model.Slice)) error {
		return all.Read(index[clip], from, to, mirrored, visit)
	}
	return &set
}

func extend(t *testing.T, c *pullback.Classifier, set *model.Set) *pullback.Classifier {
	t.Helper()
	learned, err := c.Extend(t.Context(), set, true)
	if err == nil {
		err = learned.Classifier.Check(set.Shape, set.Classes)
	}
	if err != nil {
		t.Fatal(err)
	}
	return learned.Classifier.(*pullback.Classifier)
}

func TestOneClipAddsAClassAndTheOthersStay(t *testing.T) {
	bothWays(t, func(t *testing.T, adapt func(*model.Set) *model.Set) {
		learned := modeltest.Learn(t, pullback.Default(), adapt(some(1, 3, 8, 0, 1, 2))).Classifier.(*pullback.Classifier)
		base := learned.WithClasses(4, []int{0, 1, 2})
		c := extend(t, base, adapt(some(2, 4, 1, 3)))
		if !reflect.DeepEqual(base, learned.WithClasses(4, []int{0, 1, 2})) {
			t.Error("the base has changed")
		}
		added := adapt(some(3, 4, 8, 3))
		before, after := modeltest.Score(t, base, added), modeltest.Score(t, c, added)
		if before.Live > 0.2 || after.Live < 1 || after.Novelty > 0.8*before.Novelty {
			t.Errorf("the new class has %+v before, and %+v after", before, after)
		}
		if old := modeltest.Score(t, c, adapt(some(3, 4, 8, 0, 1, 2))); old.Live < 1 {
			t.Errorf("the old classes have %+v", old)
		}
	})
}

func TestRenumberedClassesKeepTheirEvidenceAndNovelty(t *testing.T) {
	set := some(1, 3, 8, 0, 1, 2)
	c := modeltest.Learn(t, pullback.Default(), set).Classifier.(*pullback.Classifier)
	usual := modeltest.Score(t, c, set).Novelty
	for class := range 3 {
		c.SetStrictness(class, 2)
	}
	moved, clip := c.WithClasses(4, []int{3, 0, 1}), load(t, set, 0)
	want := lastEvidence(c.NewScorer(), 3, clip)
	if got := lastEvidence(moved.NewScorer(), 4, clip); !floats.EqualApprox(got, []float64{want[1], want[2], 0, want[0]}, 1e-5) {
		t.Errorf("evidence %v, from %v", got, want)
	}
	set.Classes = 4
	if got := modeltest.Score(t, moved, set).Novelty; math.Abs(got-2*usual) > 1e-4 {
		t.Errorf("novelty %g at a strictness of 2, and %g without", got, usual)
	}
}

func TestManyExtensionsNeitherForgetNorGrow(t *testing.T) {
	const classes = 8
	c := modeltest.Learn(t, pullback.Default(), some(1, 3, 8, 0, 1, 2)).Classifier.(*pullback.Classifier).WithClasses(classes, []int{0, 1, 2})
	old := some(99, classes, 8, 0, 1, 2)
	before, sizes := modeltest.Score(t, c, old), []int{}
	for round := range 20 {
		c = extend(t, c, some(uint64(2+round), classes, 3, 3+round%5))
		sizes = append(sizes, len(c.Classes))
	}
	if sizes[15] != sizes[19] {
		t.Errorf("the numbers of prototypes are %v", sizes)
	}
	if after := modeltest.Score(t, c, old); after.Live < 1 || after.Novelty > 1.05*before.Novelty {
		t.Errorf("the first classes have %+v before, and %+v after", before, after)
	}
	if added := modeltest.Score(t, c, some(99, classes, 8, 3, 4, 5, 6, 7)); added.Live < 1 {
		t.Errorf("the added classes have %+v", added)
	}
}

func TestAddedClassesThatAreEachOthersMirrorImageAreToldApart(t *testing.T) {
	s := pullback.Default()
	s.Rhos = []float64{1} // a low one leaves little but noise of so few counts
	c := modeltest.Learn(t, s, some(1, 2, 8, 0, 1)).Classifier.(*pullback.Classifier).WithClasses(4, []int{0, 1})
	set := some(2, 4, 4, 2, 3)
	read := set.Read
	set.Read = func(clip, from, to int, mirrored bool, visit func(*model.Slice)) error {
		if mirrored {
			clip = (clip + 4) % 8
		}
		return read(clip, from, to, false, visit)
	}
	unseen := some(3, 4, 8, 2, 3)
	evidence := lastEvidence(extend(t, c, set).NewScorer(), 4, load(t, unseen, 0))
	if evidence[2] < evidence[3]+0.5 {
		t.Errorf("evidence %v for class 2", evidence)
	}
}
