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
	// decodeTimeout limits the time spent on thumbnails, because each video must be decoded from
	// its first frame.
	decodeTimeout = 20 * time.Second
)

// thumbnailRequest asks for the frame at a time, for one mistake.
type thumbnailRequest struct {
	time float64
	of   *mistake
}

// addThumbnails gives each mistake thumbnails that are spread over its time range, unless decoding
// fails or takes too long. It returns an error only if ctx ends.
func addThumbnails(ctx context.Context, mistakes []mistake) error {
	requests := map[string][]thumbnailRequest{}
	for i := range mistakes {
		m := &mistakes[i]
		for k := range thumbnailsEach {
			requests[m.Segment.Path] = append(requests[m.Segment.Path], thumbnailRequest{m.Start + (m.End-m.Start)*float64(k+1)/(thumbnailsEach+1), m})
		}
	}
	for _, wanted := range requests {
		slices.SortStableFunc(wanted, func(a, b thumbnailRequest) int { return cmp.Compare(a.time, b.time) })
	}
	soonestFirst := slices.SortedFunc(maps.Keys(requests), func(a, b string) int { return cmp.Compare(requests[a][0].time, requests[b][0].time) })
	decoding, stop := context.WithTimeout(ctx, decodeTimeout)
	defer stop()
	// Ignore errors: the page is useful without thumbnails, and says where they are missing.
	_ = model.Parallel(decoding, len(soonestFirst), func(i int) error {
		_ = readThumbnails(decoding, soonestFirst[i], requests[soonestFirst[i]])
		return nil
	})
	return ctx.Err()
}

// readThumbnails serves the requests, which must be sorted by time, in one pass through a video.
func readThumbnails(ctx context.Context, path string, requests []thumbnailRequest) error {
	video, err := featurecache.Open(path, requests[0].of.Segment.FPS)
	if err != nil {
		return err
	}
	defer video.Close()
	for time := math.Inf(-1); len(requests) > 0 && ctx.Err() == nil; {
		if time < requests[0].time {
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
		m := requests[0].of
		m.Thumbnails = append(m.Thumbnails, template.URL("data:image/jpeg;base64,"+base64.StdEncoding.EncodeToString(file.Bytes())))
		requests = requests[1:]
	}
	return ctx.Err()
}

// thumbnail returns a small, upright copy of a picture, with square pixels.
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
