// Package scene renders video of articulated figures that walk, run, wave,
// sit, lie down, fall and go about daily life, together with its ground truth. The demo,
// tests and benchmarks use it, and it gives training data that is free to ship.
//
// [Clip], [CloseUp], [Home] and [Show] make a random [Scene] from a seed. A Scene is a
// plain value that may be edited. [NewRenderer] draws its frames, grey or in colour,
// [Scene.Truth] gives its manifest rows, [Scene.Poses] gives a person's keypoints, and
// [Scene.WriteVideo] and [WriteSet] write files. The same Scene gives the same pixels on one kind of processor.
//
// A frame is drawn in three steps: a motion or a script gives a skeleton, a body puts
// limbs around it, and a canvas draws the limbs and their shadows over the backdrop.
// A motion (gait.go, gesture.go) is a formula for someone who stays on their feet. A
// script (resting.go, falls.go, chores.go) is a list of keyframes. Trees, vehicles
// (props.go) and objects on a table (distractors.go) are made of limbs too. Furniture
// is part of the backdrop.
//
// World coordinates are metres: X to the camera's right, Y up from the ground, Z
// away from the camera, which aims above the origin. Poses are in body heights:
// X sideways, Y up, Z ahead. Angles are in degrees, times in seconds, and tones
// run from 0 (black) to 1 (white).
package scene
