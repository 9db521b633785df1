package main

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"

	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
)

// composition says how many clips of each action are rendered from afar, close up, and cropped. An
// action that is not taught is labelled background.
var composition = []struct {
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

// example is one clip of the training set, with its label.
type example struct {
	scene.Scene
	name, label string
}

// examples returns the whole training set, which is the same at every call.
func examples() []example {
	var all []example
	for _, kind := range composition {
		label := dataset.Background
		if kind.taught {
			label = kind.action.Label()
		}
		for n := range kind.far + kind.near + kind.cropped {
			stage := scene.Clip
			if n >= kind.far+kind.near {
				stage = cropped
			} else if n >= kind.far {
				stage = scene.CloseUp
			}
			all = append(all, example{withRandomCamera(stage, kind.action, n), fmt.Sprintf("%s-%03d", kind.action, n+1), label})
		}
	}
	return all
}

// cropped returns a scene of the upper body of someone who stays in one place. The arms may leave
// the picture.
func cropped(action scene.Action, seed uint64, size image.Point) scene.Scene {
	s, rng := scene.Clip(action, seed, size), rand.New(rand.NewPCG(seed, 0))
	metresHigh := 0.9 + 0.8*rng.Float64()
	s.Camera.Aim, s.Camera.View = 1.3+0.3*rng.Float64(), 2*math.Atan(metresHigh/2/s.Camera.Distance)*180/math.Pi
	s.Performances[0].X = 0.7 * metresHigh * (rng.Float64() - 0.5)
	return s
}

// withRandomCamera returns an action's nth clip, with a random picture size, frame rate and
// exposure.
func withRandomCamera(stage func(scene.Action, uint64, image.Point) scene.Scene, action scene.Action, n int) scene.Scene {
	rng := rand.New(rand.NewPCG(uint64(n), uint64(action)))
	// In a picture with more pixels than the model's, a small actor is analysed at a finer scale.
	sizes := []image.Point{{160, 120}, {160, 120}, {192, 108}, {256, 144}, {240, 180}}
	s := stage(action, rng.Uint64(), sizes[rng.IntN(len(sizes))])
	// Include 15 fps, because webcams slow down in poor light.
	rates := []float64{25, 25, 25, 30, 15}
	s.FPS = rates[rng.IntN(len(rates))]
	s.Camera.Exposure = 1.6*rng.Float64() - 0.8
	return s
}
