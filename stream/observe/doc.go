// Package observe turns a source's pictures into observations. An observation covers one
// zone for one slice, which is a fifth of a second. It lists the trajectories that ended
// in that time, and says which actor each belongs to.
package observe
