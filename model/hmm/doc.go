// Package hmm fits hidden Markov models whose states emit Gaussians of one
// fixed, isotropic covariance.
//
// Inference knows nothing of Gaussians: [Posterior.Infer] and [Chain.Viterbi]
// take a table of log densities. One EM loop serves [Fit], which learns a
// [Model] from whole sequences with random restarts, and [Rolling], which
// follows a stream and works on the Gram matrix of its observations alone.
//
// Tables are flat and row-major. A table over time has a row for each
// observation, oldest first, and a column for each state. Row i of a table of
// transitions is about leaving state i. Every chain is ergodic: a probability
// below [MinProbability] counts as that.
package hmm
