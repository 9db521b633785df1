package scene

import (
	"github.com/kinetrace/kinetrace/internal/training/dataset"
)

// Action is what happens in a performance.
type Action int

// The actions of people, then the distractors, which are labelled background.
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
)

var actionNames = [...]string{
	Walking: "walking", Running: "running", Waving: "waving", Jumping: "jumping",
	SittingDown: "sitting_down", StandingUp: "standing_up", Falling: "falling",
	Standing: "standing", Foliage: "foliage", Vehicle: "vehicle", Lighting: "lighting",
	Gesturing: "gesturing", Handling: "handling",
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
	if a >= Standing {
		return dataset.Background
	}
	return a.String()
}

// travels reports whether the performer moves across the ground, rather than staying in one place.
func (a Action) travels() bool { return a == Walking || a == Running || a == Vehicle }

func (a Action) needsOutdoors() bool { return a == Foliage || a == Vehicle }
