// Package worker runs a live camera's capture and analysis in a child process,
// so that a decoder's hangs, crashes, leaks and output affect nothing else.
//
// A [Worker] is the parent's side: it starts this same program with [Command],
// which must call [Serve], and starts it again if it hangs or dies. The child
// reconnects by itself after any other failure but a refused login, whose tries
// the parent spaces out.
package worker

import (
	"time"

	"github.com/kinetrace/kinetrace/stream/camera/frame"
	"github.com/kinetrace/kinetrace/stream/camera/preview"
	"github.com/kinetrace/kinetrace/stream/camera/relay"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/vision/capture"
)

// Command is the sub-command that runs [Serve].
const Command = "camera-worker"

// Input is what a worker captures.
type Input struct {
	// URL may hold a password. If it is empty, Device is a local camera's
	// number or path.
	URL, Device string
	Options
}

// Options say how a source is read. A fleet stores them as JSON.
type Options struct {
	// UDP carries RTSP's pictures over UDP, and not over TCP.
	UDP bool `json:"udp,omitempty"`
	// Timeout bounds an attempt to connect, and each wait for a picture after the first.
	Timeout time.Duration `json:"timeout,omitempty"`
	relay.Trust
	// The FPS of Corrections is also what a local camera or a snapshot's URL is asked for.
	capture.Corrections
	// Mode is for a local camera.
	Mode capture.Mode `json:"-"`
}

// order is a message to the child. Each field that is set replaces the last.
type order struct {
	// Input is in the first order only, and so is Refusals, which is as in relay.Camera.
	Input    *Input
	Refusals int
	Analysis *encodedAnalysis
	// Preview is in every order.
	Preview preview.Request
}

// encodedAnalysis is an [Analysis] with its bundle as a file's bytes.
type encodedAnalysis struct {
	Generation int
	Bundle     []byte
	Zones      []observe.Zone
}

// Kind tells reports apart.
type Kind int

// The kinds of report. The first stays within this package.
const (
	opened Kind = iota // the source has answered
	// Pictures have arrived. While they do, there are at least two reports a second.
	Pictures
	// Lost says that there is no connection.
	Lost
	// Stalled says that there was a connection, but no picture came on it.
	Stalled
	// Waiting says that a stream is arriving, and has brought no key frame yet.
	Waiting
	// Refused says that the camera has refused the login.
	Refused
)

// Report is a message from a worker.
type Report struct {
	Kind Kind
	// Detail says why there are no pictures. It holds no part of the address.
	Detail string

	// The rest is about the latest picture, whose Offset counts seconds from
	// the first of its connection. So do the windows'.
	Offset        float64
	Captured      time.Time
	Width, Height int
	// Lag is how long it waited to be decoded.
	Lag time.Duration
	// Unchanged is how long the pictures have been the same in every bit.
	Unchanged time.Duration
	// Work is what was done since the last report.
	Work Work
	// Result is what that picture gave, under the analysis of this Generation.
	frame.Result
	Generation int
}

// Work counts pictures, and the processor time that they took.
type Work struct {
	// Frames were decoded. Dropped ones were due for analysis, but came too late.
	Frames, Dropped   int64
	Capture, Analysis time.Duration
}

// Add adds more work.
func (w *Work) Add(more Work) {
	*w = Work{w.Frames + more.Frames, w.Dropped + more.Dropped, w.Capture + more.Capture, w.Analysis + more.Analysis}
}
