package scene

import (
	"bufio"
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
)

// WriteVideo writes the scene to a file as uncompressed grey YUV4MPEG2, which
// OpenCV and ffmpeg read. The path should end in .y4m.
func (s Scene) WriteVideo(path string) error { return writeFile(path, s.encode) }

func (s Scene) encode(w io.Writer) error {
	if _, err := fmt.Fprintf(w, "YUV4MPEG2 W%d H%d F%.0f:1000 Ip A1:1 Cmono XCOLORRANGE=FULL\n", s.Size.X, s.Size.Y, math.Round(s.FPS*1000)); err != nil {
		return err
	}
	r := NewRenderer(s)
	frame := r.NewFrame()
	for i := range s.Frames() {
		r.Render(frame, i)
		if _, err := fmt.Fprintf(w, "FRAME\n%s", frame.Pix); err != nil {
			return err
		}
	}
	return nil
}

// WriteSet renders a number of clips of each action into dir, on all cores, with a manifest
// labels.csv that [dataset.Load] can read. It has only those actions' labels. A larger set from the
// same seed includes the clips of a smaller one.
func WriteSet(dir string, actions []Action, clipsPerAction int, seed uint64, size image.Point) error {
	videos := make([]dataset.Video, len(actions)*clipsPerAction)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range videos {
		action, n := actions[i/clipsPerAction], i%clipsPerAction
		group.Go(func() error {
			clip := Clip(action, newSampler(seed, forSet, n).Uint64(), size)
			rows := slices.DeleteFunc(clip.Truth(), func(row dataset.Row) bool {
				return !slices.ContainsFunc(actions, func(a Action) bool { return a.Label() == row.Label })
			})
			videos[i] = dataset.Video{Name: fmt.Sprintf("%s/%s-%03d.y4m", action.Label(), action, n+1), Rows: rows}
			return clip.WriteVideo(filepath.Join(dir, filepath.FromSlash(videos[i].Name)))
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return writeFile(filepath.Join(dir, "labels.csv"), func(w io.Writer) error { return dataset.WriteManifest(w, videos) })
}

// writeFile creates a file and its folder, and fills it.
func writeFile(path string, fill func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriterSize(file, 1<<18)
	if err = fill(buffer); err == nil {
		err = buffer.Flush()
	}
	return errors.Join(err, file.Close())
}
