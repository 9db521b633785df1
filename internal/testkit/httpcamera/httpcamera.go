// Package httpcamera plays video as a camera that serves JPEG pictures over HTTP,
// for tests and for the soak.
package httpcamera

import (
	"bytes"
	"fmt"
	"image/jpeg"
	"net/http"
	"time"

	"github.com/kinetrace/kinetrace/internal/scene"
	"github.com/kinetrace/kinetrace/stream/wait"
)

// JPEGVideo is a sequence of JPEG frames that plays in a loop, in real time.
type JPEGVideo struct {
	Pictures  [][]byte
	FrameTime time.Duration
}

// Render returns a video of every nth frame of a scene.
func Render(s scene.Scene, nth int) (JPEGVideo, error) {
	c := JPEGVideo{FrameTime: time.Duration(float64(nth) / s.FPS * float64(time.Second))}
	renderer := scene.NewRenderer(s)
	for i, frame := 0, renderer.NewFrame(); i < s.Frames(); i += nth {
		var b bytes.Buffer
		renderer.Render(frame, i)
		if err := jpeg.Encode(&b, frame, &jpeg.Options{Quality: 90}); err != nil {
			return c, err
		}
		c.Pictures = append(c.Pictures, b.Bytes())
	}
	return c, nil
}

// Stream serves the video from its start as Motion JPEG, with partType as each part's content type.
// With chunked transfer encoding, each frame ends a chunk.
func (c JPEGVideo) Stream(partType string, chunked bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "multipart/x-mixed-replace;boundary=frame")
		if !chunked {
			w.Header().Set("Transfer-Encoding", "identity")
		}
		for i, began := 0, time.Now(); r.Context().Err() == nil; i++ {
			picture := c.Pictures[i%len(c.Pictures)]
			_, err := fmt.Fprintf(w, "\r\n--frame\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s", partType, len(picture), picture)
			if err != nil || http.NewResponseController(w).Flush() != nil {
				return
			}
			wait.Sleep(r.Context(), time.Until(began.Add(time.Duration(i+1)*c.FrameTime)))
		}
	}
}

// Snapshots serves the current picture to each request.
func (c JPEGVideo) Snapshots() http.HandlerFunc {
	began := time.Now()
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "image/jpeg")
		_, _ = w.Write(c.Pictures[int(time.Since(began)/c.FrameTime)%len(c.Pictures)]) // the client may have gone
	}
}
