package scene

import (
	"bytes"
	"image"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kinetrace/kinetrace/internal/training/dataset"
)

func TestFFmpegReadsTheFramesThatWereRendered(t *testing.T) {
	if _, err := exec.LookPath("ffmpeg"); err != nil {
		t.Skip("needs ffmpeg; run make setup")
	}
	s, path := Clip(Running, 1, image.Pt(81, 61)), filepath.Join(t.TempDir(), "clip.y4m")
	if err := s.WriteVideo(path); err != nil {
		t.Fatal(err)
	}
	got, err := exec.CommandContext(t.Context(), "ffmpeg", "-v", "error", "-i", path, "-r", "25", "-f", "rawvideo", "-").Output()
	if err != nil {
		t.Fatal(err)
	}
	var want []byte
	r := NewRenderer(s)
	for frame := range s.Frames() {
		want = append(want, render(r, frame).Pix...)
	}
	if !bytes.Equal(got, want) {
		t.Errorf("ffmpeg decodes %d bytes that differ from the %d rendered", len(got), len(want))
	}
}

func TestAWrittenSetLoadsAndCanBeTrainedOn(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	if err := WriteSet(dir, []Action{Walking, Waving, Vehicle, Lighting}, 2, 1, image.Pt(64, 48)); err != nil {
		t.Fatal(err)
	}
	set, err := dataset.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	if err := set.CheckTrainable(); err != nil {
		t.Error(err)
	}
	if want := []string{"background", "walking", "waving"}; !slices.Equal(set.Labels, want) || len(set.Videos) != 8 || len(set.Notes) > 0 {
		t.Errorf("got the labels %q, %d videos and the notes %q", set.Labels, len(set.Videos), set.Notes)
	}
}

func TestWriteSetReportsAFolderThatCannotBeMade(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if err := WriteSet(file, []Action{Running}, 1, 1, testSize); err == nil {
		t.Error("got no error")
	}
}
