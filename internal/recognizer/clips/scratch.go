package clips

import (
	"context"
	"crypto/rand"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/kinetrace/kinetrace/internal/recognizer/statefile"
	"github.com/kinetrace/kinetrace/stream/camera/preview"
)

// Scratch is a folder for unfinished work. The caller must remove each clip that a method returns.
type Scratch string

// NewScratch returns a scratch folder, without what a crash left in it.
func NewScratch(dir string) Scratch {
	_ = os.RemoveAll(dir) // what cannot be removed does no harm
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
	const longestPauseSeconds = 1 // a longer pause, or a step back, means that the camera has reconnected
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
	// The child writes in a folder of its own, so that all it leaves can be removed if it is killed.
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
