// Package clips makes the short MP4 files that browsers play and the trainer
// reads, each with a poster: from a camera's images, or from an uploaded video.
// The decoding and encoding are a job in a child process.
package clips

import (
	"context"
	"crypto/rand"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/kinetrace/kinetrace/internal/recognizer/refusal"
	"github.com/kinetrace/kinetrace/internal/recognizer/statefile"
	"github.com/kinetrace/kinetrace/stream/camera/preview"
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

// Scratch is a folder for unfinished work. Whoever gets a clip in it removes that.
type Scratch string

// NewScratch returns a scratch folder, without what a crash left in it.
func NewScratch(dir string) Scratch {
	_ = os.RemoveAll(dir) // what stays is in nobody's way
	return Scratch(dir)
}

// Name returns a path that is not in use, and makes the folder if it is missing.
func (s Scratch) Name(extension string) (string, error) {
	return filepath.Join(string(s), rand.Text()+extension), statefile.MakeFolder(string(s))
}

// Cut makes a clip of each range of a video. The ranges are in order, and apart.
func (s Scratch) Cut(ctx context.Context, video string, ranges []Range) ([]File, error) {
	return s.convert(ctx, order{Source: video, Ranges: ranges})
}

// FromImages makes a clip that keeps the images' timing, and returns each image's time in it.
func (s Scratch) FromImages(ctx context.Context, images iter.Seq[*preview.Image]) (_ File, times []float64, err error) {
	var o order
	if o.Source, err = s.Name(".mjpeg"); err != nil {
		return File{}, nil, err
	}
	defer os.Remove(o.Source)
	offsets, err := writeMJPEG(o.Source, images)
	if err != nil {
		return File{}, nil, err
	} else if len(offsets) == 0 {
		return File{}, nil, ErrNoImages
	}
	o.Times, o.Rate = timing(offsets)
	o.Ranges = []Range{{0, o.Times[len(o.Times)-1] + 1}}
	clips, err := s.convert(ctx, o)
	if err != nil {
		return File{}, nil, err
	}
	return clips[0], o.Times, nil
}

// writeMJPEG writes the images' pictures one after the other, and returns their offsets.
func writeMJPEG(path string, images iter.Seq[*preview.Image]) (offsets []float64, err error) {
	f, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	for image := range images {
		if _, err = f.Write(image.JPEG); err != nil {
			break
		}
		offsets = append(offsets, image.Offset)
	}
	return offsets, errors.Join(err, f.Close())
}

// timing returns the times from 0 of images at some offsets, and their usual rate.
func timing(offsets []float64) (times []float64, rate float64) {
	const longestPauseSeconds = 1 // more, or a step back, is another connection
	var steps []float64
	for i := 1; i < len(offsets); i++ {
		steps = append(steps, offsets[i]-offsets[i-1])
	}
	if len(steps) == 0 {
		return []float64{0}, 1.0 / longestPauseSeconds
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

func (s Scratch) convert(ctx context.Context, o order) (_ []File, err error) {
	// A folder of its own takes with it what a killed child left.
	if o.Folder, err = s.Name(""); err != nil {
		return nil, err
	}
	defer os.RemoveAll(o.Folder)
	if err := os.Mkdir(o.Folder, 0o700); err != nil {
		return nil, err
	}
	clips, err := Job.Run(ctx, o, nil)
	for i, c := range clips {
		clips[i].Path = o.Folder + "-" + filepath.Base(c.Path)
		err = errors.Join(err, os.Rename(c.Path, clips[i].Path), os.Rename(Poster(c.Path), Poster(clips[i].Path)))
	}
	return clips, err
}
