package main

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
)

// teachable lists the labels that the set can teach. Those that do well enough on real video are shipped,
// and some of those need no posture.
var (
	teachable      = []string{"walking", "running", "waving", "falling", "sitting_down", "standing_up", "lying"}
	shipped        = teachable[:4]
	withoutPosture = teachable[:3]
)

// composition says how many clips of each action are rendered from afar, close up, cropped, and at home.
var composition = []struct {
	action                   scene.Action
	far, near, cropped, home int
}{
	{scene.Walking, 120, 0, 0, 20},
	{scene.Running, 130, 0, 0, 10},
	{scene.Waving, 100, 70, 60, 10},
	{scene.Falling, 0, 0, 0, 150},
	{scene.SittingDown, 0, 0, 0, 40},
	{scene.StandingUp, 0, 0, 0, 40},
	{scene.Lying, 0, 0, 0, 15},
	{scene.LyingDown, 0, 0, 0, 40},
	{scene.GettingUp, 0, 0, 0, 18},
	{scene.Sitting, 0, 0, 0, 18},
	{scene.Kneeling, 0, 0, 0, 18},
	{scene.Squatting, 0, 0, 0, 18},
	{scene.Bending, 0, 0, 0, 18},
	{scene.PickingUp, 0, 0, 0, 25},
	{scene.HandsUp, 0, 0, 0, 10},
	{scene.Turning, 0, 0, 0, 8},
	{scene.Exercising, 0, 0, 0, 32},
	{scene.Gesturing, 50, 35, 15, 0},
	{scene.Standing, 10, 15, 0, 0},
	{scene.Jumping, 12, 0, 0, 0},
	{scene.Foliage, 20, 40, 10, 0},
	{scene.Vehicle, 30, 0, 0, 0},
	{scene.Lighting, 8, 0, 0, 0},
	{scene.Handling, 0, 30, 0, 0},
}

// example is one clip of the training set.
type example struct {
	scene.Scene
	name string
	grey bool // as from an infrared camera
}

// examples returns the whole training set, which is the same at every call.
func examples() []example {
	var all []example
	for _, kind := range composition {
		for n := range kind.far + kind.near + kind.cropped + kind.home {
			stage := scene.Clip
			switch {
			case n >= kind.far+kind.near+kind.cropped:
				stage = atHome
			case n >= kind.far+kind.near:
				stage = cropped
			case n >= kind.far:
				stage = scene.CloseUp
			}
			all = append(all, example{withRandomCamera(stage, kind.action, n), fmt.Sprintf("%s-%03d", kind.action, n+1), n%4 == 3})
		}
	}
	return all
}

// rows returns a row for each time that the clip shows a taught label. If its own action is not
// taught, that has a row of background. The rest needs none, since video without a row is background.
func (e example) rows(taught []string) (rows []dataset.Row) {
	for _, row := range e.Truth() {
		if slices.Contains(taught, row.Label) {
			rows = append(rows, row)
		} else if row.Label == e.Performances[0].Action.Label() {
			row.Label = dataset.Background
			rows = append(rows, row)
		}
	}
	return rows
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

// atHome returns a scene in a room, in a picture of the shape of size. It has more pixels than most,
// which the pose network needs to make out someone on the floor.
func atHome(action scene.Action, seed uint64, size image.Point) scene.Scene {
	const rows = 180
	return scene.Home(action, seed, image.Pt(rows*size.X/size.Y, rows))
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
