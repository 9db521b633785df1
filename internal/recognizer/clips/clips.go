// Package clips makes the short MP4 files that browsers play and the trainer
// reads, each with a poster: from a camera's images, or from an uploaded video.
// The decoding and encoding are a job in a child process.
package clips

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/kinetrace/kinetrace/internal/recognizer/refusal"
)

// LeastSeconds is the shortest clip that can teach anything: about one window.
const LeastSeconds = 1

// The errors for too few images.
var (
	ErrNoImages = errors.New("there is no picture to make a clip of")
	ErrTooShort = refusal.Conflict.Errorf("the camera gave under a second of pictures")
)

// File is a clip in an MP4 file.
type File struct {
	Path    string
	Seconds float64
}

// CheckLength returns [ErrTooShort] for a clip that can teach nothing.
func (c File) CheckLength() error {
	const roundingSeconds = 0.01
	if c.Seconds < LeastSeconds-roundingSeconds {
		return ErrTooShort
	}
	return nil
}

// Poster returns the path of the JPEG picture that goes with a clip's file.
func Poster(path string) string { return path[:len(path)-len(filepath.Ext(path))] + ".jpg" }

// Media is the paths of a video, and of the JPEG picture that stands for it.
type Media struct{ Video, Poster string }

// MediaOf returns those of a clip whose poster is beside it.
func MediaOf(path string) Media { return Media{path, Poster(path)} }

// Remove deletes the clip and its poster, if they are still there.
func (c File) Remove() {
	if c.Path == "" {
		return
	}
	_ = os.Remove(c.Path)
	_ = os.Remove(Poster(c.Path))
}

// Range is a stretch of a video, in seconds.
type Range struct {
	Start float64 `json:"start"`
	End   float64 `json:"end"`
}
