// Package observe turns a source's pictures into observations: for each zone and
// each fifth of a second, the trajectories that ended, and the actor of each.
package observe
