// Package formats holds only a test, which spans all layers: the same scene
// gives the same events however it was saved.
package formats
