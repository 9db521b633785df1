package capture

// #include "hooks_linux.h"
import "C"

import (
	"cmp"
	"errors"
	"math"
	"unsafe"

	"github.com/kinetrace/kinetrace/vision"
)

// picture sets p to the last picture that was decoded, in grey or in colour.
func (h *hooks) picture(p *vision.Picture, colour bool) error {
	f := h.frame
	if f == nil || f.data[0] == nil || f.width <= 0 || f.height <= 0 {
		return errNoPicture
	}
	// Every mirroring is a flip of the rows followed by a rotation.
	m := h.stream.matrix
	flip := m[0]*m[3] < m[1]*m[2]
	p.Geometry = vision.Geometry{
		Width: int(f.width), Height: int(f.height), Channels: 1,
		Turns:       quarterTurns(math.Atan2(float64(m[1]), float64(m[0])) * 180 / math.Pi),
		PixelAspect: cmp.Or(ratio(h.stream.aspect), ratio(f.sample_aspect_ratio), 1),
	}
	if colour {
		p.Channels = 3
		return h.colour.convert(p, f, C.AV_PIX_FMT_BGR24, flip)
	}
	luma, fullRange := lumaOf(f)
	if !luma || flip || f.linesize[0] < f.width {
		return h.grey.convert(p, f, C.AV_PIX_FMT_GRAY8, flip)
	}
	p.VideoRange, p.Stride = !fullRange, int(f.linesize[0])
	p.Pix = unsafe.Slice((*uint8)(f.data[0]), (p.Height-1)*p.Stride+p.Width)
	return nil
}

// lumaOf reports whether a frame's first plane is its luma (brightness) at one byte
// per pixel, and whether the values span 0 to 255 rather than 16 to 235.
func lumaOf(f *C.AVFrame) (luma, fullRange bool) {
	switch f.format {
	case C.AV_PIX_FMT_YUVJ420P, C.AV_PIX_FMT_YUVJ422P, C.AV_PIX_FMT_YUVJ444P, C.AV_PIX_FMT_YUVJ440P, C.AV_PIX_FMT_YUVJ411P:
		return true, true
	case C.AV_PIX_FMT_GRAY8:
		return true, f.color_range != C.AVCOL_RANGE_MPEG
	case C.AV_PIX_FMT_YUV420P, C.AV_PIX_FMT_YUV422P, C.AV_PIX_FMT_YUV444P, C.AV_PIX_FMT_YUV440P, C.AV_PIX_FMT_YUV411P,
		C.AV_PIX_FMT_YUV410P, C.AV_PIX_FMT_YUVA420P, C.AV_PIX_FMT_NV12, C.AV_PIX_FMT_NV21:
		return true, f.color_range == C.AVCOL_RANGE_JPEG
	}
	return false, false
}

// converter converts frames to one pixel format.
type converter struct {
	context *C.struct_SwsContext
	layout  layout // of the frames that the context was made for
	pix     []uint8
}

// layout holds the properties of a frame that decide how its memory is read.
type layout struct {
	width, height, format C.int
	colourRange           uint32
}

// convert fills in the pixels of p, which has the frame's size.
func (c *converter) convert(p *vision.Picture, f *C.AVFrame, to C.enum_AVPixelFormat, flip bool) error {
	// FFmpeg writes whole SIMD vectors, which can run past the end of a row, so pad the rows.
	const vectorBytes = 64
	stride := (p.Width*p.Channels/vectorBytes + 2) * vectorBytes
	if l := (layout{f.width, f.height, f.format, f.color_range}); c.context == nil || l != c.layout {
		c.close()
		if c.context = C.new_converter(f, to); c.context == nil {
			return errors.New("the pictures' pixel format cannot be converted")
		}
		c.layout, c.pix = l, make([]uint8, stride*p.Height)
	}
	C.convert(c.context, f, (*C.uint8_t)(&c.pix[0]), C.int(stride), C.bool(flip))
	p.Pix, p.Stride = c.pix, stride
	return nil
}

func (c *converter) close() {
	C.sws_freeContext(c.context)
	c.context = nil
}
