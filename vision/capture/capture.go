// Package capture decodes files, cameras and URLs with gocv. Decoding a
// picture and converting it are separate steps, so a picture that is not analysed
// costs only its decoding.
package capture

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"gocv.io/x/gocv"

	"github.com/kinetrace/kinetrace/vision"
)

var (
	// ErrNotVideo is wrapped by the error for a file that holds no moving pictures.
	ErrNotVideo = errors.New("not a video, or in a format that cannot be decoded")
	// ErrNoRate is wrapped by the error for a file that does not say how fast it plays.
	ErrNoRate = errors.New("the video does not say how many frames a second it has, and a guess would mistake one action for another: " +
		"give the rate with --fps, or with fps in a camera's config")

	errNoPicture = errors.New("the decoder gave no picture")
)

const (
	// KeyFrameWait is how long a stream may take to bring its first key frame.
	KeyFrameWait = 22 * time.Second
	// ratePictures is how many pictures of a file may be read before its rate must
	// be known. That is too few to raise an event at a wrongly guessed rate.
	ratePictures = 8
)

// Corrections are facts about a source that the user supplies, because the source does not.
type Corrections struct {
	// FPS is the rate of a video without timestamps, or 0. See [CheckRate].
	FPS float64 `json:"fps,omitempty"`
	// Turns counts the clockwise quarter turns that put the picture upright,
	// after any rotation in the source's own metadata.
	Turns int `json:"turns,omitempty"`
}

// kind is the type of a source.
type kind int

const (
	file kind = iota
	network
	device
)

// Video is an open source of pictures. It is not safe for concurrent use.
type Video struct {
	kind            kind
	capture         *gocv.VideoCapture
	mat             gocv.Mat
	hooked          bool // whether it is read through the FFmpeg hooks
	hooks           hooks
	header          header
	clock           clock
	picture, colour vision.Picture
	turns           int       // quarter turns that the user asked for
	errors          int       // found in the input so far
	began           time.Time // when it was opened
}

// Correct applies corrections. Call it before the first picture.
func (v *Video) Correct(c Corrections) {
	v.turns = c.Turns
	v.clock.give(c.FPS)
}

// Next decodes the next picture and returns its time in seconds, or io.EOF.
// Its other errors include [ErrNoRate].
func (v *Video) Next() (float64, error) {
	if v.kind == device {
		if !v.capture.Read(&v.mat) {
			return 0, io.EOF
		}
		return v.clock.next(v.capture.Get(gocv.VideoCapturePosMsec)/1000, 0), nil
	}
	// Give up after this many undecodable packets in a row. With the hooks, which can
	// tell damage from the end of the input, there is no such limit for a file, or
	// for a stream that is waiting for its first key frame.
	const damagedPackets = 250
	joining := func() bool { return v.kind == network && v.clock.pictures == 0 && time.Since(v.began) < KeyFrameWait }
	for failed := 0; failed < damagedPackets || v.hooked && (v.kind == file || joining()); failed++ {
		s, err := v.grab()
		if err != nil {
			return 0, errors.New("the decoder failed")
		}
		if v.errors += s.errors; s.decoded && (s.complete || !joining()) {
			v.errors = max(v.errors, failed)
			seconds := v.clock.next(s.stamp, s.rate)
			if v.kind == file && v.clock.pictures >= ratePictures && v.clock.guessing() {
				return 0, ErrNoRate
			}
			return seconds, nil
		}
		if !s.read && !s.decoded {
			break
		}
	}
	return 0, io.EOF
}

// grab makes one attempt to decode a picture.
func (v *Video) grab() (s step, err error) {
	if v.hooked {
		s = v.hooks.grab(func() { err = v.capture.Grab(1) })
		return s, err
	}
	err = v.capture.Grab(1)
	return v.openCVStep(), err
}

// Picture returns the picture that Next decoded, in its cheapest form, which is
// usually grey. It is valid until the next call.
func (v *Video) Picture() (*vision.Picture, error) {
	if v.hooked && v.picture.Colour == nil {
		v.picture.Colour = func() *vision.Picture {
			p, _ := v.Colour()
			return p
		}
	}
	return v.convert(&v.picture, false)
}

// Colour converts the picture that Next decoded to blue, green and red. It is
// valid until the next call.
func (v *Video) Colour() (*vision.Picture, error) { return v.convert(&v.colour, true) }

func (v *Video) convert(p *vision.Picture, colour bool) (*vision.Picture, error) {
	var err error
	if v.hooked {
		err = v.hooks.picture(p, colour)
	} else {
		err = v.openCVPicture(p)
	}
	if err != nil {
		return nil, err
	}
	p.Turns = (p.Turns + v.turns) & 3
	return p, nil
}

// Probe reads just enough of a file to show that it can be played, and returns its
// first picture's geometry. Its errors include [ErrNotVideo] and [ErrNoRate].
func (v *Video) Probe() (vision.Geometry, error) {
	if _, err := v.Next(); err != nil {
		return vision.Geometry{}, ErrNotVideo
	}
	p, err := v.Picture()
	for err == nil && v.clock.guessing() {
		_, err = v.Next()
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return vision.Geometry{}, err
	}
	return p.Geometry, nil
}

// Each decodes one picture after another and calls visit with its time, until the source
// or ctx ends or visit fails. A file with no picture, or a still one, is [ErrNotVideo].
func (v *Video) Each(ctx context.Context, visit func(time float64) error) error {
	for ctx.Err() == nil {
		time, err := v.Next()
		switch {
		case errors.Is(err, io.EOF) && v.clock.pictures == 0:
			return ErrNotVideo
		case errors.Is(err, io.EOF) && v.clock.pictures == 1 && v.kind == file && (v.Damage() == "" || !v.hooked):
			// Without the hooks, a song's cover art looks like a truncated video.
			return fmt.Errorf("a still picture: %w", ErrNotVideo)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		if err := visit(time); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Rate returns the pictures per second: at first the header's, later an average over recent timestamps.
func (v *Video) Rate() float64 { return 1 / v.clock.period }

// Guessing reports whether the times so far are guesses, for lack of both timestamps and a stated rate.
func (v *Video) Guessing() bool { return v.clock.guessing() }

// Stamped reports whether the times so far are the source's own timestamps.
func (v *Video) Stamped() bool { return v.clock.trusted }

// Announced is the length in seconds that a file's header gives, or 0.
func (v *Video) Announced() float64 { return v.header.seconds }

// Duration is the length in seconds of what has been read.
func (v *Video) Duration() float64 {
	if v.clock.pictures == 0 {
		return 0
	}
	return v.clock.time + v.clock.period
}

// Truncated reports whether a file's header shows that its end is missing.
func (v *Video) Truncated() bool { return v.header.truncated }

// Damage describes what was wrong with a file that has been read to its end, or is "".
func (v *Video) Damage() string {
	// A header's length is rounded, and may include audio that runs longer than the video.
	const slackSeconds, slackShare = 0.6, 0.03
	h := v.header
	short := h.seconds-v.Duration() > slackSeconds+slackShare*h.seconds
	switch {
	case h.truncated || short && (h.exactLength || v.errors > 0):
		return fmt.Sprintf("it ends after %.1f s of the %.1f s in its header, and may be truncated", v.Duration(), h.seconds)
	case v.errors > 0:
		return fmt.Sprintf("it is damaged: the decoder met %d errors", v.errors)
	}
	return ""
}

// Close releases the decoder, and the last picture with it.
func (v *Video) Close() {
	v.hooks.close()
	_ = v.mat.Close() // neither can fail
	_ = v.capture.Close()
}
