// Package clip makes the short MP4 files that browsers play and the trainer
// reads, each with a poster: from a camera's shots, or from an uploaded video.
// The decoding and encoding are a job in a child process.
package clip

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/kinetrace/kinetrace/stream/preview"
)

// LeastSeconds is the shortest clip that can teach anything: about one window.
const LeastSeconds = 1

// ErrTooShort is the error of [Scratch.FromShots] for too few shots.
var ErrTooShort = errors.New("the camera gave under a second of pictures")

// Clip is an MP4 file.
type Clip struct {
	Path    string
	Seconds float64
}

// Poster returns the path of the JPEG picture that goes with a clip's file.
func Poster(path string) string { return path[:len(path)-len(filepath.Ext(path))] + ".jpg" }

// Remove deletes the clip and its poster, if they are still there.
func (c Clip) Remove() {
	_ = os.Remove(c.Path)
	_ = os.Remove(Poster(c.Path))
}

// Range is a stretch of a video, in seconds.
type Range struct {
	Start float64 `json:"start"`
	End   float64 `json:"end"`
}

// Scratch is a folder for unfinished work. Whoever gets a clip in it removes that.
type Scratch string

// NewScratch returns an empty scratch folder, without what a crash left in it.
func NewScratch(dir string) (Scratch, error) {
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	return Scratch(dir), os.MkdirAll(dir, 0o700)
}

// Name returns a path that is not in use.
func (s Scratch) Name(extension string) string {
	return filepath.Join(string(s), rand.Text()+extension)
}

// Cut makes a clip of each range of a video. The ranges are in order, and apart.
func (s Scratch) Cut(ctx context.Context, video string, ranges []Range) ([]Clip, error) {
	return s.convert(ctx, order{Source: video, Ranges: ranges})
}

// FromShots makes a clip that keeps the shots' timing.
func (s Scratch) FromShots(ctx context.Context, shots []*preview.Shot) (Clip, error) {
	o := order{Source: s.Name(".mjpeg")}
	if o.Times, o.Rate = timing(shots); len(o.Times) < 2 || o.Times[len(o.Times)-1]+1/o.Rate < LeastSeconds {
		return Clip{}, ErrTooShort
	}
	o.Ranges = []Range{{0, o.Times[len(o.Times)-1] + 1}}
	var pictures []byte
	for _, shot := range shots {
		pictures = append(pictures, shot.JPEG...)
	}
	defer os.Remove(o.Source)
	if err := os.WriteFile(o.Source, pictures, 0o600); err != nil {
		return Clip{}, err
	}
	clips, err := s.convert(ctx, o)
	if err != nil {
		return Clip{}, err
	}
	return clips[0], nil
}

// timing returns the shots' times from 0, and their usual rate.
func timing(shots []*preview.Shot) (times []float64, rate float64) {
	const longestPauseSeconds = 1 // more, or a step back, is another connection
	var steps []float64
	for i := 1; i < len(shots); i++ {
		steps = append(steps, shots[i].Offset-shots[i-1].Offset)
	}
	if len(steps) == 0 {
		return nil, 0
	}
	usual := max(1.0/(2*preview.FullRate), min(slices.Sorted(slices.Values(steps))[len(steps)/2], longestPauseSeconds))
	times = []float64{0}
	for i, step := range steps {
		if step <= 0 || step > longestPauseSeconds {
			step = usual
		}
		times = append(times, times[i]+step)
	}
	return times, 1 / usual
}

func (s Scratch) convert(ctx context.Context, o order) ([]Clip, error) {
	// A folder of its own takes with it what a killed child left.
	o.Folder = s.Name("")
	defer os.RemoveAll(o.Folder)
	if err := os.Mkdir(o.Folder, 0o700); err != nil {
		return nil, err
	}
	clips, err := Job.Run(ctx, o, nil)
	for i, c := range clips {
		clips[i].Path = s.Name(".mp4")
		err = errors.Join(err, os.Rename(c.Path, clips[i].Path), os.Rename(Poster(c.Path), Poster(clips[i].Path)))
	}
	return clips, err
}
