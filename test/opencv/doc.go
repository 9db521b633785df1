// Package opencv checks that two builds of the programs, each with a different OpenCV, give the
// same labels on real video. It has one test, which `make test-opencv` runs.
package opencv
