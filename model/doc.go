// Package model leads from descriptors to a label. It holds the online
// quantizer, which turns trajectories into slices, and the small interface that
// every method implements to turn slices into evidence for each class.
//
// The methods are its sub-packages pullback (the default), paper and
// generative. Package bundle stores what they learn.
//
// Conventions here and in the sub-packages: time counts in frames at
// [feature.FrameRate] whatever the camera delivers; matrices are flat and row-major;
// randomness comes from a seed that is passed in; and no result depends on the
// number of threads. Nothing uses cgo.
package model
