package capture

import (
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"gocv.io/x/gocv"

	"github.com/kinetrace/kinetrace/vision"
)

// Writer encodes an MP4 file: H.264, which browsers play, or MPEG-4 where FFmpeg
// has no encoder for that. Any existing file at the path is replaced only when
// Close has a complete video. A Writer is not safe for concurrent use.
type Writer struct {
	path, pending string
	rate          float64
	canvas        *Canvas
	encoder       *gocv.VideoWriter // nil until the first picture
	origin        float64           // the first picture's time
	frames        int
}

// NewWriter begins a video at the given frame rate. Its errors, and
// those of its methods, name the file.
func NewWriter(path string, rate float64) (*Writer, error) {
	_ = setUp() // writing works with or without the hooks
	w := &Writer{path: path, rate: rate}
	if !plausible(rate) {
		return nil, w.failed(fmt.Errorf("%g frames a second are not between %d and %d", rate, lowestRate, highestRate))
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, w.failed(errors.New("it is a folder or a device; name a file"))
	}
	// FFmpeg cannot mistake an absolute path for a protocol. OpenCV picks the container
	// by the extension, which rules out renameio: its temporary names end in digits.
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, w.failed(err)
	}
	w.pending = filepath.Join(folder, "."+rand.Text()+".mp4")
	if err := os.WriteFile(w.pending, nil, 0o666); err != nil { // OpenCV would not say why it cannot write
		return nil, w.failed(errors.Unwrap(err))
	}
	w.canvas = NewCanvas()
	return w, nil
}

// Write adds a picture of a kind that [Canvas.Set] accepts, turned upright and scaled
// to the first picture's size. The time is in seconds. The video's rate is constant,
// so Write repeats a picture to fill a pause, and drops pictures from a long burst.
func (w *Writer) Write(p *vision.Picture, time float64) error {
	// lateSeconds is how long after its time a picture may still be shown.
	const lateSeconds = 0.25
	if w.encoder == nil {
		w.origin = time
	}
	due := (time - w.origin) * w.rate
	// A gap of less than about one frame is jitter in the timestamps, not a pause.
	for float64(w.frames) < math.Floor(due+0.25) {
		if err := w.encode(); err != nil {
			return err
		}
	}
	if err := w.canvas.Set(p); err != nil {
		return w.failed(err)
	}
	if float64(w.frames) > due+max(1, lateSeconds*w.rate) {
		return nil
	}
	return w.encode()
}

// encode appends the canvas to the video as one frame.
func (w *Writer) encode() error {
	size := w.canvas.Size()
	for codecs := []string{"avc1", "mp4v"}; w.encoder == nil; codecs = codecs[1:] {
		if len(codecs) == 0 {
			return w.failed(fmt.Errorf("FFmpeg can encode pictures of %dx%d neither as H.264 nor as MPEG-4", size.X, size.Y))
		}
		encoder, err := gocv.VideoWriterFileWithAPI(w.pending, gocv.VideoCaptureFFmpeg, codecs[0], w.rate, size.X, size.Y, true)
		if err == nil && encoder.IsOpened() {
			w.encoder = encoder
		} else if encoder != nil {
			_ = encoder.Close() // it wrote nothing
		}
	}
	w.frames++
	return w.failed(w.encoder.Write(w.canvas.Mat))
}

// Close finishes the video, and puts it at its path. With no picture written, it leaves no file.
func (w *Writer) Close() error {
	defer os.Remove(w.pending)
	w.canvas.Close()
	if w.encoder == nil {
		return nil
	}
	if err := w.encoder.Close(); err != nil {
		return w.failed(err)
	}
	// OpenCV does not report failed writes. An MP4's index is written last, so check that it can be read.
	v, err := OpenFile(w.pending)
	if err == nil {
		defer v.Close()
	}
	if err != nil || v.header.truncated || v.Announced() == 0 {
		return w.failed(errors.New("the video was cut short; is the disk full?"))
	}
	// Without the sync, a power cut could leave an empty file at the path.
	f, err := os.OpenFile(w.pending, os.O_WRONLY, 0)
	if err == nil {
		err = errors.Join(f.Sync(), f.Close())
	}
	if err != nil {
		return w.failed(err)
	}
	return w.failed(os.Rename(w.pending, w.path))
}

func (w *Writer) failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", w.path, err)
}
