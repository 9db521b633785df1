package clips

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"

	"github.com/kinetrace/kinetrace/internal/recognizer/job"
	"github.com/kinetrace/kinetrace/internal/recognizer/statefile"
	"github.com/kinetrace/kinetrace/stream/camera/preview"
	"github.com/kinetrace/kinetrace/vision/capture"
)

// Job is the conversion, for the program to serve.
var Job = job.Kind[order, []File]{Name: "video", Do: convert}

var (
	errNotVideo = errors.New("the file is not a video that can be read; try an MP4, MOV, WebM, MKV or AVI file")
	errNoRate   = errors.New("the file is a raw stream that does not say how many frames a second it has; save it as MP4 with its true fps")
)

type order struct {
	Source, Folder string
	Ranges         []Range
	// Times and Rate, if given, replace the source's own.
	Times []float64
	Rate  float64
}

// cutter reads a source from one range to the next.
type cutter struct {
	order
	video  *capture.Video
	canvas *capture.Canvas
	read   int     // pictures
	time   float64 // of the last one
	ended  bool
}

func convert(_ context.Context, o order, _ job.Progress) ([]File, error) {
	video, err := capture.OpenUpload(o.Source)
	if err != nil {
		return nil, errNotVideo
	}
	defer video.Close()
	video.Correct(capture.Corrections{FPS: o.Rate})
	c := cutter{order: o, video: video, canvas: capture.NewCanvas()}
	defer c.canvas.Close()
	if c.next() != nil || c.ended {
		return nil, errNotVideo
	}
	if c.Rate == 0 {
		for c.Rate = video.Rate(); c.Rate > preview.FullRate+1; {
			c.Rate /= 2
		}
	}
	var clips []File
	for i, r := range o.Ranges {
		made, err := c.cut(r, filepath.Join(o.Folder, strconv.Itoa(i)+".mp4"))
		if err != nil {
			return nil, err
		}
		clips = append(clips, made)
	}
	return clips, nil
}

func (c *cutter) next() (err error) {
	c.time, err = c.video.Next()
	if c.read < len(c.Times) {
		c.time = c.Times[c.read]
	}
	c.read++
	if c.ended = errors.Is(err, io.EOF); c.ended {
		return nil
	} else if errors.Is(err, capture.ErrNoRate) {
		return errNoRate
	}
	return err
}

func (c *cutter) cut(r Range, path string) (made File, err error) {
	writer, err := capture.NewWriter(path, c.Rate)
	if err != nil {
		return made, err
	}
	defer func() { err = errors.Join(err, writer.Close()) }()
	var poster []byte
	var first float64
	// The poster shows the end of the first second, by when the action is under way.
	for posed := false; !c.ended && c.time < r.End; {
		if c.time >= r.Start && (poster == nil || c.time-first > made.Seconds-0.7/c.Rate) {
			if err := c.write(writer); err != nil {
				return made, err
			}
			if poster == nil {
				first = c.time
			}
			if due := c.time-first >= LeastSeconds; poster == nil || due && !posed {
				if poster, err = c.canvas.JPEG(); err != nil {
					return made, err
				}
				posed = due
			}
			made.Seconds = c.time - first + 1/c.Rate
		}
		if err := c.next(); err != nil {
			return made, err
		}
	}
	if poster == nil {
		return made, fmt.Errorf("the video has no picture from %.1f s on", r.Start)
	}
	made.Path = path
	return made, statefile.Write(Poster(path), bytes.NewReader(poster))
}

func (c *cutter) write(writer *capture.Writer) error {
	p, err := c.video.Colour()
	if err == nil {
		err = c.canvas.Fit(p, preview.SidePixels)
	}
	if err == nil {
		p, err = c.canvas.Picture()
	}
	if err != nil {
		return err
	}
	return writer.Write(p, c.time)
}
