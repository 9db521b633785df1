package capture_test

import (
	"errors"
	"fmt"
	"image"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/vision"
	"github.com/kinetrace/kinetrace/vision/capture"
	"github.com/kinetrace/kinetrace/vision/capture/capturetest"
)

const sourceSeconds = 2

// source writes a scene in which every picture differs from the next.
func source(tb testing.TB) string {
	tb.Helper()
	s := scene.Clip(scene.Running, 3, image.Pt(320, 240))
	s.FPS, s.Seconds, s.Camera.Noise, s.Camera.Shake, s.Camera.Zoom = capturetest.SourceRate, sourceSeconds, 0, 0.02, 0.2
	path := filepath.Join(tb.TempDir(), "source.y4m")
	if err := s.WriteVideo(path); err != nil {
		tb.Fatal(err)
	}
	return path
}

// played is the result of reading a file.
type played struct {
	frames   []vision.Frame
	duration float64
	damage   string
}

// play reads a file to its end, in colour or in the decoder's cheapest form.
func play(tb testing.TB, path string, colour bool) (played, error) {
	tb.Helper()
	return playCorrected(tb, path, colour, capture.Corrections{})
}

func playCorrected(tb testing.TB, path string, colour bool, c capture.Corrections) (played, error) {
	tb.Helper()
	video, err := capture.OpenFile(path)
	if err != nil {
		return played{}, err
	}
	defer video.Close()
	video.Correct(c)
	var frames []vision.Frame
	scaler := vision.NewScaler(feature.Settings{Pixels: 80 * 60}, vision.Whole)
	err = video.Each(tb.Context(), func(time float64) error {
		convert := video.Picture
		if colour {
			convert = video.Colour
		}
		p, err := convert()
		if err != nil {
			return err
		}
		f := *scaler.Scale(p, time)
		f.Pix = slices.Clone(f.Pix)
		frames = append(frames, f)
		return nil
	})
	return played{frames, video.Duration(), video.Damage()}, err
}

func mustPlay(tb testing.TB, path string, colour bool) played {
	tb.Helper()
	p, err := play(tb, path, colour)
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

// difference is the standard deviation of two frames' difference, in grey
// levels. The level of black depends on the range, and does not count.
func difference(a, b vision.Frame) float64 {
	if a.Width != b.Width || a.Height != b.Height {
		return math.Inf(1)
	}
	var sum, squares float64
	for i := range a.Pix {
		d := float64(a.Pix[i]) - float64(b.Pix[i])
		sum, squares = sum+d, squares+d*d
	}
	n := float64(len(a.Pix))
	return math.Sqrt(squares/n - sum*sum/n/n)
}

// alike is the difference that compression and scaling may make.
const alike = 2.5

// misreadWithoutHooks lists the formats for which docs/video.md says that OpenCV alone is wrong.
var misreadWithoutHooks = []string{
	"mirrored.mp4", "size-and-depth-change.ts", "fragments.mp4", "variable-rate.mp4", "full-range.webm",
	"late.mkv", "long-sound-first.mkv", "long-sound-first.mov",
}

func TestEveryFormatShowsTheSourcesPicturesAtTheirTimes(t *testing.T) {
	path := source(t)
	truth := mustPlay(t, path, false).frames
	if d := difference(truth[20], truth[22]); d < alike {
		t.Fatalf("the source changes by only %.1f levels in 40 ms, so a wrong time would not show", d)
	}
	for _, format := range capturetest.Formats() {
		t.Run(format.Name, func(t *testing.T) {
			t.Parallel()
			if slices.Contains(misreadWithoutHooks, format.Name) {
				needHooks(t)
			}
			saved := format.Save(t, path)
			_, err := play(t, saved, false)
			if errors.Is(err, capture.ErrNoRate) && format.FPS == 0 && strings.HasPrefix(format.Name, "raw") {
				needHooks(t) // under FFmpeg 8, OpenCV alone cannot see the codec's rate, and the file is refused
			}
			if errors.Is(err, capture.ErrNoRate) != (format.FPS != 0) {
				t.Errorf("with no rate given, the error is %v", err)
			}
			for _, colour := range []bool{false, true} {
				got, err := playCorrected(t, saved, colour, capture.Corrections{FPS: format.FPS})
				if err != nil {
					t.Fatal(err)
				}
				if math.Abs(got.duration-sourceSeconds) > 0.05 || got.damage != "" {
					t.Errorf("it lasts %.3f s, with damage %q", got.duration, got.damage)
				}
				for i, f := range got.frames {
					at := min(int(math.Round(f.Time*capturetest.SourceRate)), len(truth)-1)
					limit := alike
					if format.Name == "interlaced.ts" { // it blends this picture with the next
						limit += difference(truth[at], truth[at+1]) / 2
					}
					if d := difference(f, truth[at]); d > limit {
						t.Fatalf("picture %d (colour %t), at %.3f s, is %dx%d and %.1f levels from the source's", i, colour, f.Time, f.Width, f.Height, d)
					}
				}
			}
		})
	}
}

func TestAVideoIsTurnedAndMirroredAsFFmpegShowsIt(t *testing.T) {
	needHooks(t)
	path := capturetest.FFmpeg(t, source(t), "-i IN -frames:v 2"+capturetest.H264+"-movflags faststart", "shown.mp4")
	for _, m := range [][4]int32{
		{1, 0, 0, 1}, {0, 1, -1, 0}, {-1, 0, 0, -1}, {0, -1, 1, 0}, {-1, 0, 0, 1}, {1, 0, 0, -1}, {0, 1, 1, 0}, {0, -1, -1, 0},
	} {
		t.Run(fmt.Sprint(m), func(t *testing.T) {
			capturetest.Edit(t, path, capturetest.Display(m[0], m[1], m[2], m[3]))
			want := mustPlay(t, capturetest.FFmpeg(t, path, "-i IN", "upright.y4m"), false)
			if d := difference(mustPlay(t, path, false).frames[0], want.frames[0]); d > alike {
				t.Errorf("it is %.1f levels from ffmpeg's picture", d)
			}
		})
	}
}

func TestAUsersRotationIsAddedToTheVideosOwn(t *testing.T) {
	path := source(t)
	want := mustPlay(t, capturetest.FFmpeg(t, path, "-i IN -frames:v 2", "upright.y4m"), false).frames[0]
	sideways := capturetest.FFmpeg(t, path, "-i IN -frames:v 2 -vf transpose=cclock"+capturetest.H264+"-movflags faststart", "sideways.mp4")
	for turns, m := range map[int][4]int32{1: {1, 0, 0, 1}, 3: {-1, 0, 0, -1}} {
		capturetest.Edit(t, sideways, capturetest.Display(m[0], m[1], m[2], m[3]))
		for _, colour := range []bool{false, true} {
			got, err := playCorrected(t, sideways, colour, capture.Corrections{Turns: turns})
			if err != nil || difference(got.frames[0], want) > alike {
				t.Errorf("%d turns (colour %t) do not put it upright: %v", turns, colour, err)
			}
		}
	}
}

func TestAGivenRateLeavesTimestampsAlone(t *testing.T) {
	got, err := playCorrected(t, capturetest.FFmpeg(t, source(t), "-i IN"+capturetest.H264, "a.mp4"), false, capture.Corrections{FPS: 10})
	if err != nil || math.Abs(got.duration-sourceSeconds) > 0.05 {
		t.Errorf("it lasts %.3f s: %v", got.duration, err)
	}
}

func TestColourIsBlueGreenRed(t *testing.T) {
	video, err := capture.OpenFile(capturetest.FFmpeg(t, "", "-f lavfi -i color=0xC08040:s=66x50:d=0.2"+capturetest.H264, "brown.mp4"))
	if err != nil {
		t.Fatal(err)
	}
	defer video.Close()
	if _, err := video.Colour(); err == nil {
		t.Error("there is a picture before the first was decoded")
	}
	if _, err := video.Next(); err != nil {
		t.Fatal(err)
	}
	p, err := video.Colour()
	if err != nil {
		t.Fatal(err)
	}
	last := p.Pix[(p.Height-1)*p.Stride+(p.Width-1)*p.Channels:]
	for i, want := range []float64{0x40, 0x80, 0xC0} {
		if math.Abs(float64(last[i])-want) > 5 {
			t.Errorf("the last pixel is %v", last[:3])
		}
	}
}

func TestPicturesAreReadInPlaceWithoutAllocation(t *testing.T) {
	needHooks(t)
	video, err := capture.OpenFile(capturetest.FFmpeg(t, source(t), "-i IN"+capturetest.H264, "plain.mp4"))
	if err != nil {
		t.Fatal(err)
	}
	defer video.Close()
	if video.Announced() != sourceSeconds {
		t.Errorf("the header announces %g s", video.Announced())
	}
	allocations := testing.AllocsPerRun(50, func() {
		if _, err := video.Next(); err != nil {
			t.Fatal(err)
		}
		// OpenCV alone would give colour.
		if p, err := video.Picture(); err != nil || p.Channels != 1 || !p.VideoRange {
			t.Fatalf("the picture is not the decoder's luma: %v", err)
		}
	})
	if allocations > 0 {
		t.Errorf("%g allocations a picture", allocations)
	}
}

func BenchmarkOpenFile(b *testing.B) {
	path := source(b)
	for _, name := range []string{"a.mp4", "a.mkv", "a.avi", "a.ts"} {
		saved := capturetest.FFmpeg(b, path, "-i IN -vf scale=1280:720"+capturetest.H264, name)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				video, err := capture.OpenFile(saved)
				if err != nil {
					b.Fatal(err)
				}
				video.Close()
			}
		})
	}
}
