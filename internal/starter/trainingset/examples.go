package main

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"

	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
)

// syllabus says how many clips of each action are filmed from afar, close up,
// and cropped. What is not taught is background.
var syllabus = []struct {
	action             scene.Action
	taught             bool
	far, near, cropped int
}{
	{scene.Walking, true, 150, 0, 0},
	{scene.Running, true, 150, 0, 0},
	{scene.Waving, true, 120, 80, 80},
	{scene.Gesturing, false, 70, 40, 20},
	{scene.Standing, false, 10, 15, 0},
	{scene.Jumping, false, 12, 0, 0},
	{scene.SittingDown, false, 12, 0, 0},
	{scene.StandingUp, false, 12, 0, 0},
	{scene.Falling, false, 16, 0, 0},
	{scene.Foliage, false, 20, 50, 10},
	{scene.Vehicle, false, 30, 0, 0},
	{scene.Lighting, false, 8, 0, 0},
	{scene.Handling, false, 0, 40, 0},
}

// lesson is a clip with its label.
type lesson struct {
	scene.Scene
	name, label string
}

// lessons stages the syllabus, the same at every call.
func lessons() []lesson {
	var all []lesson
	for _, subject := range syllabus {
		label := dataset.Background
		if subject.taught {
			label = subject.action.Label()
		}
		for n := range subject.far + subject.near + subject.cropped {
			stage := scene.Clip
			if n >= subject.far+subject.near {
				stage = cropped
			} else if n >= subject.far {
				stage = scene.CloseUp
			}
			all = append(all, lesson{film(stage, subject.action, n), fmt.Sprintf("%s-%03d", subject.action, n+1), label})
		}
	}
	return all
}

// cropped films the upper body of someone on the spot, with no care for whether
// the arms stay in the picture.
func cropped(action scene.Action, seed uint64, size image.Point) scene.Scene {
	s, dice := scene.Clip(action, seed, size), rand.New(rand.NewPCG(seed, 0))
	metresHigh := 0.9 + 0.8*dice.Float64()
	s.Camera.Aim, s.Camera.View = 1.3+0.3*dice.Float64(), 2*math.Atan(metresHigh/2/s.Camera.Distance)*180/math.Pi
	s.Performances[0].X = 0.7 * metresHigh * (dice.Float64() - 0.5)
	return s
}

// film stages an action's nth clip before one of many kinds of camera.
func film(stage func(scene.Action, uint64, image.Point) scene.Scene, action scene.Action, n int) scene.Scene {
	dice := rand.New(rand.NewPCG(uint64(n), uint64(action)))
	// In a picture with more pixels than the model's, a small actor is analysed at a finer scale.
	sizes := []image.Point{{160, 120}, {160, 120}, {192, 108}, {256, 144}, {240, 180}}
	s := stage(action, dice.Uint64(), sizes[dice.IntN(len(sizes))])
	// Webcams slow down in poor light.
	rates := []float64{25, 25, 25, 30, 15}
	s.FPS = rates[dice.IntN(len(rates))]
	s.Camera.Exposure = 1.6*dice.Float64() - 0.8
	return s
}
