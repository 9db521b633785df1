// Package manifold is the method of Cuzzolin and Sapienza, "Learning pullback HMM
// manifolds": an HMM for each clip, a distance between HMMs that is pulled back
// through a learned automorphism, and the nearest neighbour. Section numbers in
// comments are theirs, and docs/papers.md lists what they leave open.
//
// The paper writes the transitions A and the means C with a column for each
// state. Here a state has a row.
package manifold
