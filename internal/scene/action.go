package scene

import (
	"github.com/kinetrace/kinetrace/internal/training/dataset"
)

// Action is what happens in a performance.
type Action int

// The actions. Those from Standing to Handling are distractors, which are labelled background. An
// action's number is part of its scenes' seeds, so add new ones at the end.
const (
	Walking Action = iota
	Running
	Waving
	Jumping
	SittingDown
	StandingUp
	Falling
	Standing  // on the spot, with small fidgets
	Foliage   // a tree or bush in the wind
	Vehicle   // a car or van that passes
	Lighting  // a lamp or a cloud that changes the brightness
	Gesturing // on the spot, with any arm and trunk movement except waving
	Handling  // an arm that moves things about on a table
	LyingDown // on purpose, by sitting or kneeling first: onto the floor, a bed or a sofa
	GettingUp // from lying
	Lying     // on the back, a side or the front
	Sitting   // on furniture or the floor
	Kneeling  // down and up again, like the next three
	Squatting
	Bending
	PickingUp
	HandsUp
	Turning
	Exercising // boxing, clapping, kicking, reaching or bending, again and again
)

var actionNames = [...]string{
	Walking: "walking", Running: "running", Waving: "waving", Jumping: "jumping",
	SittingDown: "sitting_down", StandingUp: "standing_up", Falling: "falling",
	Standing: "standing", Foliage: "foliage", Vehicle: "vehicle", Lighting: "lighting",
	Gesturing: "gesturing", Handling: "handling",
	LyingDown: "lying_down", GettingUp: "getting_up", Lying: "lying", Sitting: "sitting",
	Kneeling: "kneeling", Squatting: "squatting", Bending: "bending", PickingUp: "picking_up",
	HandsUp: "hands_up", Turning: "turning", Exercising: "exercising",
}

// Actions returns every action, distractors included.
func Actions() []Action {
	all := make([]Action, len(actionNames))
	for i := range all {
		all[i] = Action(i)
	}
	return all
}

// String returns the action's name.
func (a Action) String() string { return actionNames[a] }

// Label returns the action's label in a data set: its name, or background for a distractor.
func (a Action) Label() string {
	if Standing <= a && a <= Handling {
		return dataset.Background
	}
	return a.String()
}

// travels reports whether the performer moves across the ground, rather than staying in one place.
func (a Action) travels() bool { return a == Walking || a == Running || a == Vehicle }

func (a Action) needsOutdoors() bool { return a == Foliage || a == Vehicle }
