// Package model turns trajectories into evidence for each class. It holds the online
// quantizer, which replaces each descriptor by the nearest of a few typical ones, called
// words, and sums them over a fifth of a second into a [Slice]. It also declares the
// interfaces by which a method learns from slices and scores them.
//
// The methods are in the sub-packages pullback (the default), papers/manifold and
// papers/generative. Package bundle stores what they learn.
//
// Conventions here and in the sub-packages: time counts in frames at [feature.FrameRate]
// whatever the camera delivers; matrices are flat and row-major; randomness comes from a
// seed that is passed in; and no result depends on the number of threads. Nothing uses
// cgo.
package model
