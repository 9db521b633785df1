package monitor

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/kinetrace/kinetrace/stream/bus"
	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/fleet"
	"github.com/kinetrace/kinetrace/stream/message"
)

// Subject is the parts of a recognizer that are asked at each request.
type Subject struct {
	Cameras func() []camera.Snapshot
	Bus     func() bus.Stats
	// Fleet is nil for a recognizer that runs alone.
	Fleet func() fleet.Stats
	// Unprinted counts the lines that standard output did not take.
	Unprinted func() uint64
}

// Monitor keeps the metrics. It is safe for concurrent use.
type Monitor struct {
	subject  Subject
	registry *prometheus.Registry
	events   *prometheus.CounterVec
	latency  prometheus.Histogram
	reloads  *prometheus.CounterVec
	current  prometheus.Gauge
}

// New returns a monitor of a recognizer.
func New(subject Subject) *Monitor {
	m := &Monitor{subject: subject, registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	own := prometheus.WrapRegistererWithPrefix("kinetrace_", m.registry)
	own.MustRegister(prometheus.CollectorFunc(subject.collect))
	add := promauto.With(own)
	m.events = add.NewCounterVec(prometheus.CounterOpts{Name: "events_total", Help: "Events started."}, []string{"camera", "label"})
	m.latency = add.NewHistogram(prometheus.HistogramOpts{
		Name: "window_latency_seconds", Help: "Time from the arrival of a window's last frame to its publication.",
		Buckets: []float64{0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1},
	})
	m.reloads = add.NewCounterVec(prometheus.CounterOpts{Name: "reloads_total", Help: "Reloads of the config and the bundles."}, []string{"result"})
	m.current = add.NewGauge(prometheus.GaugeOpts{Name: "config_valid", Help: "0 while the files are bad, and earlier ones are running."})
	m.current.Set(1)
	return m
}

// Published counts a message.
func (m *Monitor) Published(sent *message.Message) {
	switch sent.Type {
	case message.Start:
		m.events.WithLabelValues(labelValue(sent.Camera), labelValue(sent.Label)).Inc()
	case message.Window:
		m.latency.Observe(time.Since(sent.Time).Seconds())
	}
}

// Reloaded counts a reload that ended with this error.
func (m *Monitor) Reloaded(err error) {
	result := "applied"
	if err != nil {
		result = "refused"
	}
	m.current.Set(flag(err == nil))
	m.reloads.WithLabelValues(result).Inc()
}

// Route adds /metrics, /healthz and /readyz.
func (m *Monitor) Route(mux *http.ServeMux) {
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if reasons := m.subject.unready(); len(reasons) > 0 {
			http.Error(w, strings.Join(reasons, "\n"), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
}

// unready lists why an action would not reach a subscriber now.
func (s Subject) unready() (reasons []string) {
	stats, cameras := s.Bus(), s.Cameras()
	if !stats.Connected {
		reasons = append(reasons, "NATS is not connected")
	}
	if s.Fleet != nil && !s.Fleet().Joined {
		reasons = append(reasons, "the node is out of touch with its fleet")
	}
	if stats.Refusing {
		reasons = append(reasons, "the outbox or its disk is full")
	}
	if len(cameras) > 0 && !slices.ContainsFunc(cameras, func(c camera.Snapshot) bool { return c.State == message.Online }) {
		reasons = append(reasons, "no camera is online")
	}
	return reasons
}
