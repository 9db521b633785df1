// Package posture turns an actor's poses into slices, which go through the same windows, HMM and
// learned distance as those of trajectories.
//
// A pose is reduced to measurements that do not depend on where the person is, or how large: the
// directions of the limbs, heights over the body's size, and speeds in body sizes a second. Each
// measurement is shared among a few neighbouring bins. The bins take the place of words, so they
// are the same in every bundle, and a linear map of them can follow any curve of a measurement.
//
// Left and right limbs fall into the same bins, because the network often swaps them.
package posture
