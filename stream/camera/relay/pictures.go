package relay

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/kinetrace/kinetrace/stream/wait"
)

const (
	// DefaultRate is how often a second a snapshot is asked for: a little more
	// often than pictures are analysed.
	DefaultRate = 15
	// mostWaiting pictures are seconds of video. A decoder that is so far behind reconnects.
	mostWaiting = 128
	// mostFailures is how many snapshots in a row may fail before the camera counts as lost.
	mostFailures = 3
)

// serveJPEG hands FFmpeg the JPEG pictures of a body, each with the time of its
// arrival, since HTTP gives them none. If the body is a snapshot, the URL is asked again and again.
func (h *httpRelay) serveJPEG(w http.ResponseWriter, body *bufio.Reader) error {
	// Pictures are read and timed while the decoder is busy.
	waiting, spare, began := make(chan []byte, mostWaiting), make(chan []byte, 2), time.Now()
	send := func(picture []byte) {
		var frame []byte
		select {
		case frame = <-spare:
		default:
		}
		select {
		case waiting <- appendIVFFrame(frame[:0], picture, time.Since(began)):
		case <-h.ctx.Done():
		}
	}
	var err error
	go func() {
		defer close(waiting)
		err = h.readPictures(body, send)
	}()
	out := flushing{w}
	_, _ = out.Write(ivfHeader()) // FFmpeg hangs up only as the relay is closed
	for frame := range waiting {
		_, _ = out.Write(frame)
		select {
		case spare <- frame:
		default:
		}
	}
	return err
}

func (h *httpRelay) readPictures(body *bufio.Reader, send func([]byte)) error {
	var picture []byte
	for count := 0; ; count++ {
		next, err := readJPEG(body, picture)
		switch {
		case err == nil:
			picture = next
			send(picture)
		case errors.Is(err, errHugePicture):
			return err
		case count == 0:
			return cannotOpen("its answer holds no whole JPEG picture")
		case count <= 2: // some cameras append a thumbnail to a snapshot
			return h.poll(body, send)
		default:
			return nil
		}
	}
}

// poll asks for one snapshot after another, until the relay ends or the camera fails.
func (h *httpRelay) poll(buffer *bufio.Reader, send func([]byte)) error {
	interval := time.Duration(float64(time.Second) / cmp.Or(h.camera.Rate, DefaultRate))
	var picture []byte
	var repeats repeats
	for failures, due := 0, time.Now(); h.ctx.Err() == nil; {
		if due = due.Add(interval); time.Until(due) < 0 {
			due = time.Now()
		}
		wait.Sleep(h.ctx, time.Until(due))
		next, err := h.snapshot(buffer, picture)
		if err == nil {
			if picture, failures = next, 0; repeats.wanted(picture, time.Now()) {
				send(picture)
			}
		} else if failures++; failures >= mostFailures || errors.Is(err, ErrRefused) {
			return err
		}
	}
	return nil
}

func (h *httpRelay) snapshot(buffer *bufio.Reader, dst []byte) ([]byte, error) {
	response, err := h.get(h.address.URL, "")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	buffer.Reset(response.Body)
	picture, err := readJPEG(buffer, dst)
	if err != nil {
		return nil, cannotOpen("its answer holds no whole JPEG picture")
	}
	_, _ = io.CopyN(io.Discard, buffer, 1<<20) // at the body's end, the connection can be used again
	return picture, nil
}

// repeats leaves out the snapshots that a camera has not renewed. They would
// show as jerks, and would hide how few pictures it really gives.
type repeats struct {
	last          []byte
	changed, sent time.Time
	slowChanges   int // in a row
}

// wanted reports whether a snapshot is to be sent.
func (r *repeats) wanted(picture []byte, now time.Time) bool {
	// A camera that renews its picture quickly, and then stops, shows a still
	// scene without noise. Its repeats are sent, so that they leave no gap. Of a
	// slow camera's, one a second shows that it is there.
	const quick, slowAfter = 300 * time.Millisecond, 3
	held := now.Sub(r.changed) >= quick
	if !bytes.Equal(picture, r.last) {
		if r.slowChanges++; !held {
			r.slowChanges = 0
		}
		r.last, r.changed = append(r.last[:0], picture...), now
	} else if still := held && r.slowChanges < slowAfter; !still && now.Sub(r.sent) < time.Second {
		return false
	}
	r.sent = now
	return true
}

// IVF is the simplest container that FFmpeg reads with timestamps. Ours count microseconds.
func ivfHeader() []byte {
	header := make([]byte, 32)
	copy(header, "DKIF\x00\x00\x20\x00MJPG") // the version, the header's length and the codec
	binary.LittleEndian.PutUint32(header[16:], uint32(time.Second/time.Microsecond))
	binary.LittleEndian.PutUint32(header[20:], 1)
	return header
}

func appendIVFFrame(dst, picture []byte, at time.Duration) []byte {
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(picture)))
	dst = binary.LittleEndian.AppendUint64(dst, uint64(at.Microseconds()))
	return append(dst, picture...)
}
