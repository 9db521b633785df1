// Package pullback is the default method: a learned pullback distance between
// rolling HMMs.
//
// Each slice's residuals are one observation. An HMM of the latest few is
// refitted at every window, and mapped to a vector that does not depend on the
// numbering of its states. A linear map, learned by ridge regression, takes
// that vector to a space with an axis for each class. The distance between two
// HMMs is the Euclidean distance of their images: a pullback through a map into
// another metric space (Cuzzolin and Sapienza §2). The evidence for a class is
// nearness to the unit point of its axis, and novelty is the distance to the
// likeliest class's nearest prototype before the linear map, which discards what
// is novel.
package pullback
