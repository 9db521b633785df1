// Package opencv holds two builds of the programs, each on its own OpenCV, to
// the same labels on real video. It has only a test, which `make test-opencv` runs.
package opencv
