// Package monitor keeps a recognizer's metrics and health, and serves them over HTTP.
package monitor

import (
	"net/http"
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

// Subject has the functions through which the monitor reads a recognizer's state, at each request.
type Subject struct {
	Cameras func() []camera.Snapshot
	Bus     func() bus.Stats
	// The rest may be nil. Fleet is set on a node of a fleet.
	Fleet func() fleet.Stats
	// Storage lists why events or clips cannot be saved for the web page.
	Storage func() []string
	// Unprinted counts the lines that standard output did not take.
	Unprinted func() uint64
}

// Monitor keeps the metrics. It is safe for concurrent use.
type Monitor struct {
	subject  Subject
	registry *prometheus.Registry
	events   *prometheus.CounterVec
	latency  prometheus.Histogram
	current  prometheus.Gauge
	// These count reloads.
	applied, refused prometheus.Counter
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
	reloads := add.NewCounterVec(prometheus.CounterOpts{Name: "reloads_total", Help: "Reloads of the config and the bundles."}, []string{"result"})
	m.applied, m.refused = reloads.WithLabelValues("applied"), reloads.WithLabelValues("refused")
	m.current = add.NewGauge(prometheus.GaugeOpts{Name: "config_valid", Help: "0 while the files are bad, and earlier ones are running."})
	m.current.Set(1)
	return m
}

// Problems lists, in plain sentences, all that keeps an action from reaching a
// subscriber, but for the faults of single cameras.
func (m *Monitor) Problems() []string { return m.subject.problems() }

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
	if m.current.Set(flag(err == nil)); err == nil {
		m.applied.Inc()
	} else {
		m.refused.Inc()
	}
}

// Route adds /metrics, /healthz, /readyz and /readyz/node.
func (m *Monitor) Route(mux *http.ServeMux) {
	metrics := promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		// A counter that first appears at 1 shows no increase, so an alert would miss the first event.
		for _, c := range m.subject.Cameras() {
			for _, label := range c.Labels {
				if !message.IsReserved(label) {
					m.events.WithLabelValues(labelValue(c.Name), labelValue(label))
				}
			}
		}
		metrics.ServeHTTP(w, r)
	})
	mux.Handle("GET /healthz", probe(func() []string { return nil }))
	mux.Handle("GET /readyz", probe(m.subject.allProblems))
	mux.Handle("GET /readyz/node", probe(m.subject.nodeProblems))
}
