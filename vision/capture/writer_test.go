package capture_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/vision"
	"github.com/kinetrace/kinetrace/vision/capture"
)

// written writes pictures at these times, and returns the file's path and what reading it gives.
func written(t *testing.T, rate float64, times []float64, picture func(i int) *vision.Picture) (string, played) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a: 100%d.mp4")
	w, err := capture.NewWriter(path, rate)
	for i := 0; err == nil && i < len(times); i++ {
		err = w.Write(picture(i), times[i])
	}
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	return path, mustPlay(t, path, false)
}

func TestAWrittenVideoKeepsToThePicturesTimes(t *testing.T) {
	const rate, step = 10, 20 // each picture is a step brighter than the last
	flat := func(i int) *vision.Picture {
		pix := []byte(strings.Repeat(string([]byte{byte(step * i)}), 32*24))
		return &vision.Picture{Geometry: vision.Geometry{Width: 32, Height: 24, Channels: 1, PixelAspect: 1}, Pix: pix, Stride: 32}
	}
	for name, c := range map[string]struct {
		times []float64
		want  string
	}{
		"jitter":  {[]float64{5, 5.13, 5.18, 5.34, 5.4}, "01234"},
		"a pause": {[]float64{0, 0.1, 0.5, 0.6}, "0111123"},
		"a burst": {[]float64{0, 0.01, 0.02, 0.03, 0.04, 0.3, 0.4}, "01256"},
	} {
		_, p := written(t, rate, c.times, flat)
		var got []byte
		for _, f := range p.frames {
			got = append(got, '0'+byte(math.Round(float64(f.Pix[0]-p.frames[0].Pix[0])*255/219/step)))
		}
		if string(got) != c.want || math.Abs(p.duration-float64(len(c.want))/rate) > 0.01 {
			t.Errorf("%s: the pictures %s last %.2f s, want %s", name, got, p.duration, c.want)
		}
	}
}

func TestAWrittenVideoIsUprightAndInColour(t *testing.T) {
	// Odd sides, padded rows, wide pixels, and a red corner at the stored top left.
	p := &vision.Picture{Geometry: vision.Geometry{Width: 65, Height: 49, Channels: 3, Turns: 1, PixelAspect: 2}, Stride: 256, Pix: make([]byte, 256*49)}
	for i := range 20 * 20 {
		p.Pix[i/20*p.Stride+i%20*3+2] = 255
	}
	path, _ := written(t, 25, []float64{0, 0.04}, func(int) *vision.Picture { return p })
	video, err := capture.OpenFile(path)
	if err != nil {
		t.Fatal(err)
	}
	defer video.Close()
	if _, err = video.Next(); err == nil {
		p, err = video.Colour()
	}
	if err != nil {
		t.Fatal(err)
	}
	if topRight := p.Pix[4*p.Stride+3*(p.Width-3):][:3]; p.Width != 24 || p.Height != 64 || topRight[2] < 200 || topRight[0] > 50 {
		t.Errorf("got %dx%d with the colour %v at the top right, want 24x64 and red", p.Width, p.Height, topRight)
	}
}

func TestAWriterSaysWhyItCannotWriteAndKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	for path, want := range map[string]string{dir: "a folder", filepath.Join(dir, "missing", "a.mp4"): "no such file or directory"} {
		if _, err := capture.NewWriter(path, 25); err == nil || !strings.Contains(err.Error(), path+": ") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want the path and %q", err, want)
		}
	}
	old := filepath.Join(dir, "old.mp4")
	if err := os.WriteFile(old, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	w, err := capture.NewWriter(old, 25)
	if err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	kept, _ := os.ReadFile(old)
	if entries, _ := os.ReadDir(dir); string(kept) != "old" || len(entries) != 1 {
		t.Errorf("a video without pictures left %q, and the files %v", kept, entries)
	}
}
