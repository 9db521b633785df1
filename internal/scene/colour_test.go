package scene

import (
	"math"
	"testing"
)

func TestAColourFrameIsAsBrightAsTheGreyOne(t *testing.T) {
	for _, shake := range []float64{0, 0.01} {
		s := Clip(SittingDown, 1, testSize)
		s.Camera.Shake = shake
		r := NewRenderer(s)
		r.RenderColour(40)
		colour, grey := r.RenderColour(10), render(NewRenderer(s), 10)
		var luma, chroma float64
		for i, level := range grey.Pix {
			blue, green, red := float64(colour.Pix[3*i]), float64(colour.Pix[3*i+1]), float64(colour.Pix[3*i+2])
			luma += math.Abs(0.299*red+0.587*green+0.114*blue-float64(level)) / float64(len(grey.Pix))
			chroma += math.Abs(red-blue) / float64(len(grey.Pix))
		}
		if luma > 0.5 || chroma < 3 {
			t.Errorf("shake %g: the luma differs by %.2f levels, and red from blue by %.2f", shake, luma, chroma)
		}
	}
}
