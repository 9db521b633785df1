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
	labels := flag.String("labels", strings.Join(shipped, ","), "the labels to teach, with commas between them")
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

// write renders examples into a folder, on all cores, with two manifests: labels.csv, and motion.csv for the
// bundle without posture.
func write(ctx context.Context, dir string, all []example, taught []string) error {
	for _, label := range taught {
		if !slices.Contains(teachable, label) {
			return fmt.Errorf("cannot teach %q: the labels are %s", label, strings.Join(teachable, ", "))
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	err := model.Parallel(ctx, len(all), func(i int) error { return compress(filepath.Join(dir, all[i].name+".mp4"), all[i]) })
	if err != nil {
		return err
	}
	byMotion := slices.DeleteFunc(slices.Clone(taught), func(label string) bool { return !slices.Contains(withoutPosture, label) })
	return errors.Join(writeManifest(filepath.Join(dir, "labels.csv"), all, taught), writeManifest(filepath.Join(dir, "motion.csv"), all, byMotion))
}

func writeManifest(path string, all []example, taught []string) error {
	var videos []dataset.Video
	for _, e := range all {
		videos = append(videos, dataset.Video{Name: e.name + ".mp4", Rows: e.rows(taught)})
	}
	manifest, err := os.Create(path)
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
