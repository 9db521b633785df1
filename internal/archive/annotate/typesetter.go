package annotate

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"io"
	"log"
	"slices"
	"sync"
	"unicode"

	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/font/opentype"
	"github.com/go-text/typesetting/fontscan"
	"github.com/go-text/typesetting/shaping"
	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

// typesetter draws a line of text in any script. Its own font has Latin, Greek
// and Cyrillic, and the system's fonts supply the rest.
type typesetter struct {
	own       *font.Face
	system    func() *fontscan.FontMap
	segmenter shaping.Segmenter
	shaper    shaping.HarfbuzzShaper
	wrapper   shaping.LineWrapper
}

func newTypesetter() (*typesetter, error) {
	own, err := font.ParseTTF(bytes.NewReader(gomedium.TTF))
	return &typesetter{own: own, system: sync.OnceValue(func() *fontscan.FontMap {
		fonts := fontscan.NewFontMap(log.New(io.Discard, "", 0))
		_ = fonts.UseSystemFonts("") // without system fonts, missing characters are shown as code points
		fonts.SetQuery(fontscan.Query{Families: []string{fontscan.SansSerif}})
		return fonts
	})}, err
}

// ResolveFace returns a font with an outline for a character, or nil.
func (t *typesetter) ResolveFace(r rune) *font.Face {
	has := func(face *font.Face) bool {
		glyph, found := face.NominalGlyph(r)
		_, outlined := face.GlyphData(glyph).(font.GlyphOutline)
		return found && outlined
	}
	if has(t.own) || unicode.In(r, unicode.Cf, unicode.Variation_Selector) { // these two are invisible
		return t.own
	}
	if face := t.system().ResolveFace(r); face != nil && has(face) {
		return face
	}
	return nil
}

// shape returns the shaped runs of a text, from left to right. A character that no font has is
// shown as its code point, so that labels can still be told apart.
func (t *typesetter) shape(text string, pixels int) shaping.Line {
	var runes []rune
	for _, r := range text {
		if unicode.IsControl(r) || t.ResolveFace(r) == nil {
			runes = append(runes, []rune(fmt.Sprintf("<%U>", r))...)
		} else {
			runes = append(runes, r)
		}
	}
	var runs []shaping.Output
	for _, part := range t.segmenter.Split(shaping.Input{Text: runes, RunEnd: len(runes), Face: t.own, Size: fixed.I(pixels)}, t) {
		runs = append(runs, t.shaper.Shape(part))
	}
	const endless = 1 << 20 // pixels
	lines, _ := t.wrapper.WrapParagraph(shaping.WrapConfig{}, endless, runes, shaping.NewSliceIterator(runs))
	for _, line := range lines {
		slices.SortFunc(line, func(a, b shaping.Output) int { return cmp.Compare(a.VisualIndex, b.VisualIndex) })
	}
	return slices.Concat(lines...)
}

// set renders a text at a size in pixels, and returns it as an alpha mask with a margin.
func (t *typesetter) set(text string, pixels int) *image.Alpha {
	line, margin := t.shape(text, pixels), fixed.I(pixels/3)
	width, ascent, descent := 2*margin, 0, 0
	for _, run := range line {
		width, ascent, descent = width+run.Advance, max(ascent, run.LineBounds.Ascent.Ceil()), min(descent, run.LineBounds.Descent.Floor())
	}
	ink := image.NewAlpha(image.Rect(0, 0, width.Ceil(), ascent-descent+1))
	pen, x := vector.NewRasterizer(ink.Rect.Dx(), ink.Rect.Dy()), margin
	for _, run := range line {
		for _, g := range run.Glyphs {
			outline, _ := run.Face.GlyphData(g.GlyphID).(font.GlyphOutline)
			trace(pen, outline, float32(x+g.XOffset)/64, float32(ascent)-float32(g.YOffset)/64, float32(pixels)/float32(run.Face.Upem()))
			x += g.Advance
		}
	}
	pen.Draw(ink, ink.Rect, image.Opaque, image.Point{})
	return ink
}

// trace adds a glyph's outline to the rasterizer, with its origin at (x, y).
func trace(pen *vector.Rasterizer, outline font.GlyphOutline, x, y, scale float32) {
	for _, s := range outline.Segments {
		p := s.Args
		for i := range p {
			p[i].X, p[i].Y = x+scale*p[i].X, y-scale*p[i].Y
		}
		switch s.Op {
		case opentype.SegmentOpMoveTo:
			pen.ClosePath()
			pen.MoveTo(p[0].X, p[0].Y)
		case opentype.SegmentOpLineTo:
			pen.LineTo(p[0].X, p[0].Y)
		case opentype.SegmentOpQuadTo:
			pen.QuadTo(p[0].X, p[0].Y, p[1].X, p[1].Y)
		case opentype.SegmentOpCubeTo:
			pen.CubeTo(p[0].X, p[0].Y, p[1].X, p[1].Y, p[2].X, p[2].Y)
		}
	}
	pen.ClosePath()
}
