//go:build linux

package pose

import (
	"encoding/json"
	"errors"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/vision"
	"github.com/kinetrace/kinetrace/vision/capture"
	"github.com/kinetrace/kinetrace/vision/pose/modelfile"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// inFolder returns the path of a file in the folder that a variable names.
func inFolder(t testing.TB, variable, name string) string {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skipf("%s does not name a folder with %s, which is not distributed with Kinetrace", variable, name)
	}
	return filepath.Join(os.Getenv(variable), name)
}

func networkFile(t testing.TB) []byte {
	return must(os.ReadFile(inFolder(t, "KINETRACE_MODELS", modelfile.Name)))(t)
}

func network(t testing.TB) *Network {
	n := must(Load(networkFile(t)))(t)
	t.Cleanup(n.Close)
	return n
}

func readPicture(t testing.TB, name string) *vision.Picture {
	f := must(os.Open(filepath.Join("testdata", name)))(t)
	defer f.Close()
	decoded := must(png.Decode(f))(t)
	size := decoded.Bounds().Size()
	p := &vision.Picture{Geometry: vision.Geometry{Width: size.X, Height: size.Y, Channels: 3, PixelAspect: 1}, Stride: 3 * size.X}
	for i := range size.X * size.Y {
		r, g, b, _ := decoded.At(i%size.X, i/size.X).RGBA()
		p.Pix = append(p.Pix, uint8(b), uint8(g), uint8(r))
	}
	return p
}

// distances returns how many of the input's pixels the joints of two poses are apart, sorted.
func distances(a, b feature.Pose) (pixels []float64) {
	for j := range a {
		pixels = append(pixels, side*math.Hypot(a[j].X-b[j].X, a[j].Y-b[j].Y))
	}
	slices.Sort(pixels)
	return pixels
}

// The pictures in testdata are rendered. For each, keypoints.json has the output of TensorFlow Lite's
// interpreter, and that of the same layers and weights in TensorFlow's float32 operations.
func TestKeypointsAreTensorFlows(t *testing.T) {
	n := network(t)
	var references []struct {
		Picture     string
		Lite, Float feature.Pose
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/keypoints.json"))(t), &references); err != nil || len(references) == 0 {
		t.Fatal("there are no references: ", err)
	}
	for _, want := range references {
		crop(n.runtime.input, readPicture(t, want.Picture), vision.Whole)
		got := must(n.run(vision.Whole))(t)
		if apart := distances(got, want.Float); slices.Max(apart) > 0.05 || math.Abs(got.Confidence()-want.Float.Confidence()) > 0.001 {
			t.Errorf("%s: %.2f pixels from float32, with confidence %g and not %g", want.Picture, apart, got.Confidence(), want.Float.Confidence())
		}
		// TensorFlow Lite's own keypoints move by 2 pixels in the median if its input changes by one grey level.
		if apart := distances(got, want.Lite); apart[feature.Joints/2] > 3 {
			t.Errorf("%s: %.1f pixels from TensorFlow Lite", want.Picture, apart)
		}
	}
}

func TestKeypointsAreInFractionsOfThePicture(t *testing.T) {
	n, small := network(t), readPicture(t, "waving.png")
	const width, height, left, top = 640, 360, 400, 100
	large := &vision.Picture{Geometry: small.Geometry, Pix: make([]uint8, 3*width*height), Stride: 3 * width}
	large.Width, large.Height = width, height
	for y := range side {
		copy(large.Pix[(top+y)*large.Stride+3*left:], small.Pix[y*small.Stride:][:small.Stride])
	}
	// The region is half as wide as the square around it.
	got := must(n.Find(large, vision.Region{X: (left + side/4.0) / width, Y: 1.0 * top / height, W: side / 2.0 / width, H: 1.0 * side / height}))(t)
	for j, k := range got {
		got[j].X, got[j].Y = (k.X*width-left)/side, (k.Y*height-top)/side
	}
	if apart := distances(got, must(n.Find(small, vision.Whole))(t)); slices.Max(apart) > 0.05 {
		t.Errorf("the joints are %.2f pixels from their places", apart)
	}
}

func TestConfidenceTellsRealPeopleFromTrees(t *testing.T) {
	n := network(t)
	people := must(filepath.Glob(filepath.Join(inFolder(t, "KINETRACE_DATA", "kth"), "handwaving", "*")))(t)
	if len(people) == 0 {
		t.Fatal("there are no videos of waving")
	}
	for path, person := range map[string]bool{people[0]: true, inFolder(t, "KINETRACE_DATA", "scenes/waving-tree.mp4"): false} {
		video := must(capture.OpenFile(path))(t)
		defer video.Close()
		const frames = 25
		var mean float64
		for range frames {
			must(video.Next())(t)
			p := must(n.Find(must(video.Colour())(t), vision.Whole))(t)
			mean += p.Confidence() / frames
		}
		if (mean > 0.3) != person {
			t.Errorf("%s: the mean confidence is %.2f", path, mean)
		}
	}
}

func TestAPersonIsFoundInADimPicture(t *testing.T) {
	n, p := network(t), readPicture(t, "walking.png")
	bright := must(n.Find(p, vision.Whole))(t)
	for i := range p.Pix {
		p.Pix[i] = 2 + p.Pix[i]/12
	}
	dim := must(n.Find(p, vision.Whole))(t)
	if apart := distances(dim, bright); apart[feature.Joints/2] > 4 || dim.Confidence() < 0.8*bright.Confidence() {
		t.Errorf("the joints are %.1f pixels from their places, with confidence %.2f and not %.2f", apart, dim.Confidence(), bright.Confidence())
	}
}

func TestAnotherFileIsRefused(t *testing.T) {
	if _, err := Load([]byte("<html>Sign in to the network</html>")); !errors.Is(err, ErrWrongFile) {
		t.Errorf("a web page gives %v", err)
	}
}

func TestFindAllocatesNothing(t *testing.T) {
	n, p := network(t), readPicture(t, "waving.png")
	if allocations := testing.AllocsPerRun(3, func() { _, _ = n.Find(p, vision.Whole) }); allocations > 0 {
		t.Errorf("%g allocations", allocations)
	}
}

func BenchmarkFind(b *testing.B) {
	n, small := network(b), readPicture(b, "waving.png")
	large := &vision.Picture{Geometry: small.Geometry, Pix: make([]uint8, 3*1920*1080), Stride: 3 * 1920}
	large.Width, large.Height = 1920, 1080
	for name, p := range map[string]*vision.Picture{"192x192": small, "1920x1080": large} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(n.Find(p, vision.Whole))(b)
			}
		})
	}
}

func BenchmarkLoad(b *testing.B) {
	file := networkFile(b)
	for b.Loop() {
		must(Load(file))(b).Close()
	}
}
