package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/kinetrace/kinetrace/internal/recognizer"
	"github.com/kinetrace/kinetrace/internal/recognizer/feed"
	"github.com/kinetrace/kinetrace/stream/camera/preview"
)

const (
	// A viewer gets at most this many pictures a second of one camera, and of all together.
	cameraRate, viewerRate = 12.5, 80.0
	// stateInterval is how often the state is looked at for a viewer.
	stateInterval = 200 * time.Millisecond
	// A viewer is sent something at least this often, and is dropped if it takes nothing for as long.
	patience = 10 * time.Second
)

// state is all that the page shows but its lists and pictures.
type state struct {
	recognizer.State
	UploadMegabytes float64 `json:"upload_megabytes"`
}

type picture struct {
	Camera string `json:"camera"`
	*feed.Picture
}

func (p *Page) state() state { return state{p.service.State(), p.uploadMegabytes} }

// getLive sends the state and the pictures of any number of cameras on one
// connection, since a browser opens only six. It sends only the latest of each.
func (p *Page) getLive(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	request := preview.Request{Rate: min(cameraRate, viewerRate/float64(len(query["camera"]))), Trails: query.Has("trails")}
	watches := map[string]*feed.Watch{}
	for _, name := range query["camera"] {
		if watches[name] != nil {
			continue
		}
		// A camera may have been removed since the page last heard of it.
		if watch, err := p.service.Watch(name, request); err == nil {
			watches[name] = watch
			defer watch.Close()
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // for a proxy in front
	interval := stateInterval
	if len(watches) > 0 {
		interval = time.Duration(float64(time.Second) / cameraRate / 2)
	}
	s := sender{w: w, controller: http.NewResponseController(w)}
	var last []byte
	var looked time.Time
	for ticks := time.Tick(interval); s.err == nil; {
		if time.Since(looked) > stateInterval-interval/2 {
			looked = time.Now()
			if now := encode(p.state()); !bytes.Equal(now, last) || time.Since(s.sent) > patience {
				last = now
				s.send("state", now)
			}
		}
		for name, watch := range watches {
			if next := watch.Next(); next != nil {
				s.send("picture", encode(picture{name, next}))
			}
		}
		select {
		case <-ticks:
		case <-r.Context().Done():
			return nil
		}
	}
	return nil
}

// encode returns nothing for a value that holds a NaN or an infinity. A browser skips an empty event.
func encode[Body state | picture](body Body) []byte {
	data, _ := json.Marshal(body)
	return data
}

// sender writes server-sent events until one fails.
type sender struct {
	w          http.ResponseWriter
	controller *http.ResponseController
	sent       time.Time
	err        error
}

func (s *sender) send(event string, data []byte) {
	if s.err != nil {
		return
	}
	s.sent = time.Now()
	_ = s.controller.SetWriteDeadline(s.sent.Add(patience)) // a real connection takes it
	if _, s.err = fmt.Fprintf(s.w, "event: %s\ndata: %s\n\n", event, data); s.err == nil {
		s.err = s.controller.Flush()
	}
	_ = s.controller.SetWriteDeadline(time.Time{})
}
