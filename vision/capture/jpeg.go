package capture

import (
	"bytes"
	"image"

	"gocv.io/x/gocv"

	"github.com/kinetrace/kinetrace/vision"
)

// jpegQuality keeps the texture that optical flow needs.
const jpegQuality = 80

// Fit is Set for a picture that is to be shrunk until neither side is longer
// than a number of pixels.
func (c *Canvas) Fit(p *vision.Picture, side int) error {
	_, upright := p.Upright()
	height := min(float64(upright), float64(side), float64(side)/p.Aspect())
	size := image.Pt(max(2, int(height*p.Aspect()+0.5)&^1), max(2, int(height+0.5)&^1))
	if c.Size() != size {
		_ = c.Mat.Close() // cannot fail
		c.Mat = gocv.NewMatWithSize(size.Y, size.X, gocv.MatTypeCV8UC3)
	}
	return c.Set(p)
}

// JPEG encodes the canvas.
func (c *Canvas) JPEG() ([]byte, error) {
	buffer, err := gocv.IMEncodeWithParams(gocv.JPEGFileExt, c.Mat, []int{gocv.IMWriteJpegQuality, jpegQuality})
	if err != nil {
		return nil, err
	}
	defer buffer.Close()
	return bytes.Clone(buffer.GetBytes()), nil
}
