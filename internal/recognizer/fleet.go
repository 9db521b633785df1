package recognizer

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/kinetrace/kinetrace/internal/recognizer/bundles"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/fleet"
)

// loadInterval is the least time over which a node's load is measured.
const loadInterval = 3 * time.Second

// RunNode runs the cameras that the fleet gives this node until ctx ends, and then
// hands them over. With recordAll, each of them keeps clips whatever its settings say.
func (s *Service) RunNode(ctx context.Context, recordAll bool) {
	s.options.Node.Run(ctx, &host{service: s, recordAll: recordAll})
}

// host is the service as a [fleet.Host].
type host struct {
	service   *Service
	recordAll bool

	mu       sync.Mutex
	measured time.Time
	spent    map[string]time.Duration // the processor time of each camera until then
	busy     float64
}

func (h *host) Apply(cameras []camera.Camera, common *bundle.Bundle) error {
	for i := range cameras {
		cameras[i].Record = cameras[i].Record || h.recordAll
	}
	return h.service.Apply(cameras, bundles.Base{Bundle: cmp.Or(common, h.service.options.Base.Bundle), Origin: bundles.Fleet})
}

func (h *host) Recover() error { return h.service.endOpenEvents() }

func (h *host) Close() { h.service.cameras.Close() }

func (h *host) Load() fleet.Load {
	h.mu.Lock()
	defer h.mu.Unlock()
	if span := time.Since(h.measured); span >= loadInterval {
		var total time.Duration
		spent := map[string]time.Duration{}
		for _, c := range h.service.cameras.Snapshots() {
			spent[c.Name] = c.Capture + c.Analysis
			total += max(0, spent[c.Name]-h.spent[c.Name])
		}
		h.measured, h.spent, h.busy = time.Now(), spent, total.Seconds()/span.Seconds()
	}
	return fleet.Load{Busy: h.busy, Cores: runtime.GOMAXPROCS(0), Outbox: h.service.bus.Stats().OutboxDepth}
}
