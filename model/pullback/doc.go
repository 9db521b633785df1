// Package pullback is the default method. It classifies by a learned distance between
// hidden Markov models (HMMs).
//
// The residuals of each slice, projected onto a few learned axes, are one observation. At
// every window, an HMM is refitted to the latest observations, and mapped to a vector
// that says which motion occurred and how the states followed one another. A linear map,
// learned by ridge regression, takes that vector to a space with one axis for each class.
// The distance between two HMMs is the Euclidean distance between their points in that
// space. A distance that is defined through a map in this way is called a pullback
// (Cuzzolin and Sapienza §2).
//
// The evidence for a class is how near the point is to the unit point of the class's
// axis. Novelty is the distance to the nearest prototype of the likeliest class. It is
// measured before the linear map, because the map discards whatever is unfamiliar.
package pullback
