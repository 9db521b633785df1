package monitor

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/message"
)

// samples takes metrics, and gives each its labels.
type samples struct {
	to     chan<- prometheus.Metric
	labels prometheus.Labels
}

func (s samples) with(name, value string) samples {
	labels := prometheus.Labels{name: labelValue(value)}
	for name, value := range s.labels {
		labels[name] = value
	}
	return samples{s.to, labels}
}

// add sends a counter if the name ends as a counter's does, and otherwise a gauge.
func (s samples) add(name, help string, value float64) {
	kind := prometheus.GaugeValue
	if strings.HasSuffix(name, "_total") {
		kind = prometheus.CounterValue
	}
	s.to <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, s.labels), kind, value)
}

func (s Subject) collect(to chan<- prometheus.Metric) {
	all, stats := samples{to: to}, s.Bus()
	all.add("problems", "The lines of /readyz: 0 while every camera is analysed and every event delivered.", float64(len(s.allProblems())))
	all.add("events_undelivered", "1 while events are late, refused or not stored.", flag(stats.Undelivered != ""))
	all.add("outbox_oldest_seconds", "How long the outbox's oldest message has waited.", stats.OldestWaiting.Seconds())
	all.add("damaged_event_messages_total", "Event messages that were found damaged on disk, and set aside.", float64(stats.SetAside))
	all.add("nats_connected", "1 while NATS is connected.", flag(stats.Connected))
	all.add("nats_storing", "1 while events reach a JetStream stream.", flag(stats.Storing))
	all.add("outbox_full", "1 while new events are refused, or wait only in memory.", flag(stats.Refusing))
	all.add("outbox_messages", "Event messages that wait for NATS.", float64(stats.OutboxDepth))
	all.add("outbox_bytes", "The size of those messages.", float64(stats.OutboxBytes))
	all.add("refused_event_messages_total", "Event messages that a full outbox has refused or dropped.", float64(stats.RefusedEvents))
	all.add("dropped_windows_total", "Windows that NATS could not take.", float64(stats.DroppedWindows))
	if s.Unprinted != nil {
		all.add("unprinted_lines_total", "Lines that standard output did not take.", float64(s.Unprinted()))
	}
	if s.Fleet != nil {
		node := s.Fleet()
		all.add("fleet_joined", "1 while the node may hold leases.", flag(node.Joined))
		all.add("fleet_leases", "Cameras that the node has.", float64(node.Leases))
		all.add("fleet_lapsed_leases", "Those of them that another node may have too.", float64(node.Lapsed))
		all.add("fleet_unplaced_cameras", "Cameras of the fleet that no node watches.", float64(node.Unplaced))
		all.add("fleet_following", "0 while the node cannot load the fleet's cameras or bundle.", flag(node.Problem == nil))
	}
	for _, c := range s.Cameras() {
		all.with("camera", c.Name).camera(c)
	}
}

func (s samples) camera(c camera.Snapshot) {
	for _, state := range []message.State{message.Connecting, message.Online, message.Frozen, message.Offline} {
		s.with("state", string(state)).add("camera_state", "1 for the state that a camera is in.", flag(c.State == state))
	}
	for _, cause := range []message.Blindness{message.TooSlow, message.TooSmall, message.TooDark, message.Overloaded, message.NoWindows} {
		s.with("cause", string(cause)).add("camera_blind", "1 for the cause for which a camera that is online cannot be analysed.", flag(c.Blind == cause))
	}
	s.add("camera_analysed", "1 while a camera is online and can be analysed.", flag(c.Analysed()))
	s.add("slices_total", "Fifths of a second of video that were analysed, in all zones.", float64(c.Slices))
	s.add("frames_total", "Frames decoded.", float64(c.Frames))
	s.add("dropped_frames_total", "Frames that came too late to be analysed.", float64(c.Dropped))
	s.add("lag_seconds", "How long the latest frame waited to be decoded.", c.Lag.Seconds())
	s.add("reconnects_total", "Connections that gave pictures, after the first.", float64(c.Reconnects))
	for stage, spent := range map[string]float64{"capture": c.Capture.Seconds(), "analysis": c.Analysis.Seconds(), "publish": c.Publishing.Seconds()} {
		s.with("stage", stage).add("stage_seconds_total", "Processor time of capture and analysis, and elapsed time of publishing.", spent)
	}
	if c.Drift != nil {
		s.add("drift_quantizer_error", "The quantizer's running error over that of training.", c.Drift.QuantizerError)
		s.add("drift_unknown_share", "The share of recent moving windows that are unknown.", c.Drift.UnknownShare)
	}
}

// labelValue makes any name valid for Prometheus.
func labelValue(name string) string { return strings.ToValidUTF8(name, "\uFFFD") }

func flag(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
