package accuracy

import "testing"

// orderAccuracies joins clips of UT-Interaction in each of the orders. It returns
// the clip accuracy with the default settings, and with one state in the HMM as
// the only difference.
func orderAccuracies(t *testing.T, orders ...[]string) (usual, oneState float64) {
	f := decode(t, joined(t, videos(t, "ut-interaction/labels.csv"), orders...))
	control := settings(t)
	control.Pullback.States = 1
	return crossValidate(t, f, settings(t), 5).ClipAccuracy, crossValidate(t, f, control, 5).ClipAccuracy
}

// Two actions in either order are told apart, but that is no merit of the HMM's states:
// one state, which just pools the recent slices, does as well.
func TestOrderOfTwoActions(t *testing.T) {
	slow(t)
	usual, oneState := orderAccuracies(t, []string{"hug", "kick"}, []string{"kick", "hug"})
	atLeast(t, "clip accuracy", usual, 0.90)
	atLeast(t, "clip accuracy with one state", oneState, 0.90)
}

// These labels begin and end alike, and only the transitions between states tell them apart.
func TestOrderBetweenTheSameFirstAndLastAction(t *testing.T) {
	slow(t)
	usual, oneState := orderAccuracies(t, []string{"hug", "kick", "point", "hug"}, []string{"hug", "point", "kick", "hug"})
	atLeast(t, "clip accuracy", usual, 0.85)
	atMost(t, "clip accuracy with one state", oneState, 0.70)
}
