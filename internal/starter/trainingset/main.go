// Command trainingset renders the starter bundle's training set into a folder. `make starter` runs
// it. The flag -labels chooses the labels that are taught; all else is background.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/internal/training/dataset"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/vision"
	"github.com/kinetrace/kinetrace/vision/capture"
)

func main() {
	labels := flag.String("labels", strings.Join(teachable, ","), "the labels to teach, with commas between them")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: trainingset [-labels LABEL,...] FOLDER")
		os.Exit(2)
	}
	if err := write(context.Background(), flag.Arg(0), examples(), strings.Split(*labels, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "trainingset:", err)
		os.Exit(1)
	}
}

// write renders examples into a folder, on all cores, with a manifest labels.csv.
func write(ctx context.Context, dir string, all []example, taught []string) error {
	for _, label := range taught {
		if !slices.Contains(teachable, label) {
			return fmt.Errorf("cannot teach %q: the labels are %s", label, strings.Join(teachable, ", "))
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	videos := make([]dataset.Video, len(all))
	err := model.Parallel(ctx, len(all), func(i int) error {
		e := all[i]
		videos[i] = dataset.Video{Name: e.name + ".mp4", Rows: e.rows(taught)}
		return compress(filepath.Join(dir, videos[i].Name), e)
	})
	if err != nil {
		return err
	}
	manifest, err := os.Create(filepath.Join(dir, "labels.csv"))
	if err != nil {
		return err
	}
	return errors.Join(dataset.WriteManifest(manifest, videos), manifest.Close())
}

// compress writes an example as H.264, so that the training video has compression artefacts as real
// video does.
func compress(path string, e example) error {
	w, err := capture.NewWriter(path, e.FPS)
	if err != nil {
		return err
	}
	r := scene.NewRenderer(e.Scene)
	frame := r.NewFrame()
	p := &vision.Picture{Geometry: vision.Geometry{Width: e.Size.X, Height: e.Size.Y, Channels: 1, PixelAspect: 1}, Pix: frame.Pix, Stride: frame.Stride}
	for i := 0; err == nil && i < e.Frames(); i++ {
		if e.grey {
			r.Render(frame, i)
		} else {
			p = r.RenderColour(i)
		}
		err = w.Write(p, float64(i)/e.FPS)
	}
	return errors.Join(err, w.Close())
}
