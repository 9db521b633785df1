package capture

import (
	"bytes"
	"errors"
	"image"
	"math"

	"gocv.io/x/gocv"

	"github.com/kinetrace/kinetrace/vision"
)

// jpegQuality is high enough to keep the fine texture that motion analysis needs.
const jpegQuality = 80

// Canvas holds a copy of a picture as it is meant to be seen: in colour, upright,
// with square pixels, and with an even width and height, which encoders need.
type Canvas struct {
	// Mat has the picture in blue, green and red, and may be drawn on.
	Mat   gocv.Mat
	spare gocv.Mat
}

// NewCanvas returns an empty canvas, which must be closed.
func NewCanvas() *Canvas { return &Canvas{gocv.NewMat(), gocv.NewMat()} }

// Set copies a picture: one from [Video.Colour], or a grey one whose white is
// 255. The first picture decides the canvas's size, and one of another size is
// scaled to it.
func (c *Canvas) Set(p *vision.Picture) error {
	if p.Width < 1 || p.Height < 1 {
		return errors.New("the picture is empty")
	}
	size, kind := c.Size(), gocv.MatTypeCV8UC3
	if c.Mat.Empty() {
		_, height := p.Upright()
		size = image.Pt(max(2, int(math.Round(float64(height)*p.Aspect()))&^1), max(2, height&^1))
	}
	if p.Channels == 1 {
		kind = gocv.MatTypeCV8UC1
	}
	if c.Size() != image.Pt(p.Width, p.Height) || c.Mat.Type() != kind {
		_ = c.Mat.Close() // cannot fail
		c.Mat = gocv.NewMatWithSize(p.Height, p.Width, kind)
	}
	pix, err := c.Mat.DataPtrUint8()
	if err != nil {
		return err
	}
	for y := range p.Height {
		copy(pix[y*p.Width*p.Channels:][:p.Width*p.Channels], p.Pix[y*p.Stride:])
	}
	if p.Channels == 1 {
		err = gocv.CvtColor(c.Mat, &c.spare, gocv.ColorGrayToBGR)
		c.Mat, c.spare = c.spare, c.Mat
	}
	if err == nil && p.Turns != 0 {
		turns := [...]gocv.RotateFlag{1: gocv.Rotate90Clockwise, 2: gocv.Rotate180Clockwise, 3: gocv.Rotate90CounterClockwise}
		err = gocv.Rotate(c.Mat, &c.spare, turns[p.Turns])
		c.Mat, c.spare = c.spare, c.Mat
	}
	if err == nil && c.Size() != size {
		err = gocv.Resize(c.Mat, &c.spare, size, 0, 0, gocv.InterpolationLinear)
		c.Mat, c.spare = c.spare, c.Mat
	}
	return err
}

// Fit is like Set, but shrinks the picture until neither side is longer than side pixels.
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

// Size returns the canvas's size in pixels.
func (c *Canvas) Size() image.Point { return image.Pt(c.Mat.Cols(), c.Mat.Rows()) }

// Picture returns the canvas's own pixels, which are valid until the next Set.
func (c *Canvas) Picture() (*vision.Picture, error) {
	pix, err := c.Mat.DataPtrUint8()
	size := c.Size()
	return &vision.Picture{
		Geometry: vision.Geometry{Width: size.X, Height: size.Y, Channels: 3, PixelAspect: 1},
		Pix:      pix, Stride: 3 * size.X,
	}, err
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

// Close releases the pixels.
func (c *Canvas) Close() {
	_ = c.Mat.Close() // neither can fail
	_ = c.spare.Close()
}
