// Package feature declares what packages vision and model have to agree on: the
// trajectory, which vision produces and model reads, and the settings that decide
// which trajectories a video gives. It holds data only, and imports no other
// package of this module.
package feature
