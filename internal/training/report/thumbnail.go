package report

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"html/template"
	"image"
	"image/color"
	"image/jpeg"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/kinetrace/kinetrace/internal/training/featurecache"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/vision"
)

const (
	thumbnailsEach = 3
	// thumbnailPixels is the length of the longer side.
	thumbnailPixels = 220
	// patience bounds the decoding, which has to start from each video's first frame.
	patience = 20 * time.Second
)

// shot is a thumbnail that is wanted.
type shot struct {
	time float64
	of   *mistake
}

// illustrate gives each mistake thumbnails spread over its time, as far as its
// video can be decoded in time. It fails only if ctx ends.
func illustrate(ctx context.Context, mistakes []mistake) error {
	shots := map[string][]shot{}
	for i := range mistakes {
		m := &mistakes[i]
		for k := range thumbnailsEach {
			shots[m.Segment.Path] = append(shots[m.Segment.Path], shot{m.Start + (m.End-m.Start)*float64(k+1)/(thumbnailsEach+1), m})
		}
	}
	for _, wanted := range shots {
		slices.SortStableFunc(wanted, func(a, b shot) int { return cmp.Compare(a.time, b.time) })
	}
	soonestFirst := slices.SortedFunc(maps.Keys(shots), func(a, b string) int { return cmp.Compare(shots[a][0].time, shots[b][0].time) })
	decoding, stop := context.WithTimeout(ctx, patience)
	defer stop()
	// The page says where a picture is missing, and is of use without it.
	_ = model.Parallel(decoding, len(soonestFirst), func(i int) error {
		_ = shoot(decoding, soonestFirst[i], shots[soonestFirst[i]])
		return nil
	})
	return ctx.Err()
}

// shoot takes shots, which are sorted by time, in one pass through a video.
func shoot(ctx context.Context, path string, shots []shot) error {
	video, err := featurecache.Open(path, shots[0].of.Segment.FPS)
	if err != nil {
		return err
	}
	defer video.Close()
	for time := math.Inf(-1); len(shots) > 0 && ctx.Err() == nil; {
		if time < shots[0].time {
			if time, err = video.Next(); err != nil {
				return err
			}
			continue
		}
		picture, err := video.Colour()
		if err != nil {
			return err
		}
		var file bytes.Buffer
		if err := jpeg.Encode(&file, thumbnail(picture), &jpeg.Options{Quality: 70}); err != nil {
			return err
		}
		m := shots[0].of
		m.Thumbnails = append(m.Thumbnails, template.URL("data:image/jpeg;base64,"+base64.StdEncoding.EncodeToString(file.Bytes())))
		shots = shots[1:]
	}
	return ctx.Err()
}

// thumbnail returns a picture small and upright, with square pixels.
func thumbnail(p *vision.Picture) image.Image {
	width, height := max(1, int(thumbnailPixels*min(1, p.Aspect()))), max(1, int(thumbnailPixels*min(1, 1/p.Aspect())))
	small := image.NewRGBA(image.Rect(0, 0, width, height))
	// Each pixel is the mean of a square grid of samples.
	const grid = 3
	for y := range height {
		for x := range width {
			var bgr [3]int
			for sample := range grid * grid {
				u := (float64(x*grid+sample%grid) + 0.5) / float64(width*grid)
				v := (float64(y*grid+sample/grid) + 0.5) / float64(height*grid)
				for range p.Turns {
					u, v = v, 1-u
				}
				pixel := p.Pix[int(v*float64(p.Height))*p.Stride+int(u*float64(p.Width))*p.Channels:]
				for c := range bgr {
					bgr[c] += int(pixel[c%p.Channels])
				}
			}
			mean := func(c int) uint8 { return uint8(bgr[c] / (grid * grid)) }
			small.SetRGBA(x, y, color.RGBA{R: mean(2), G: mean(1), B: mean(0), A: math.MaxUint8})
		}
	}
	return small
}
