package message

import (
	"encoding/json"
	"fmt"
	"math"
	"time"
)

// timeLayout is RFC 3339 at a fixed width, so that UTC times sort as text.
const timeLayout = "2006-01-02T15:04:05.000Z07:00"

// body is the JSON form of a message. A nil group of fields is omitted. A group that is present is
// written with its zero values.
type body struct {
	Schema int     `json:"schema"`
	Type   Type    `json:"type"`
	Camera string  `json:"camera"`
	Offset float64 `json:"offset"`
	Time   string  `json:"time"`
	Lease
	*labelFields
	*eventFields
	*statusFields
}

type labelFields struct {
	Label      string  `json:"label"`
	Confidence float64 `json:"confidence"`
	Box        Box     `json:"box"`
	Bundle     string  `json:"bundle"`
	Zone       string  `json:"zone,omitempty"`
	Actor      int     `json:"actor,omitempty"`
	Scores     Scores  `json:"scores,omitempty"`
}

type eventFields struct {
	ID        string  `json:"id"`
	Seq       int     `json:"seq"`
	Since     float64 `json:"since"`
	SinceTime string  `json:"since_time"`
	Reason    Reason  `json:"reason,omitempty"`
}

type statusFields struct {
	State   State   `json:"state"`
	Detail  string  `json:"detail,omitempty"`
	FPS     float64 `json:"fps,omitempty"`
	Lag     float64 `json:"lag,omitempty"`
	Dropped int64   `json:"dropped,omitempty"`
	Drift   *Drift  `json:"drift,omitempty"`

	Blind       Blindness `json:"blind,omitempty"`
	Undelivered string    `json:"undelivered,omitempty"`
}

// MarshalJSON writes exactly the fields that apply to m's type. Times are UTC,
// times and seconds are kept to the millisecond, and fractions to four places.
// An unknown type, a NaN or an infinity is an error.
func (m Message) MarshalJSON() ([]byte, error) {
	b := body{Schema: SchemaVersion, Type: m.Type, Camera: m.Camera, Offset: thousandths(m.Offset), Time: stamp(m.Time), Lease: m.Lease}
	switch m.Type {
	case Window:
		b.labelFields = m.labelFields()
		b.Scores = make(Scores, len(m.Scores))
		for label, p := range m.Scores {
			b.Scores[label] = fraction(p)
		}
	case Start, Update, End:
		b.labelFields = m.labelFields()
		b.eventFields = &eventFields{ID: m.ID, Seq: m.Seq, Since: thousandths(m.Since), SinceTime: stamp(m.SinceTime)}
		if m.Type == End {
			b.Reason = m.Reason
		}
	case Status:
		b.statusFields = &statusFields{
			State: m.State, Detail: m.Detail, FPS: thousandths(m.FPS), Lag: thousandths(m.Lag), Dropped: m.Dropped,
			Blind: m.Blind, Undelivered: m.Undelivered,
		}
		if m.Drift != nil {
			b.Drift = &Drift{QuantizerError: fraction(m.Drift.QuantizerError), UnknownShare: fraction(m.Drift.UnknownShare)}
		}
	default:
		return nil, fmt.Errorf("unknown message type %q", m.Type)
	}
	return json.Marshal(b)
}

func (m *Message) labelFields() *labelFields {
	f := &labelFields{Label: m.Label, Confidence: fraction(m.Confidence), Bundle: m.Bundle, Zone: m.Zone, Actor: m.Actor}
	for i, v := range m.Box {
		f.Box[i] = fraction(v)
	}
	return f
}

// Decode parses a body. It refuses JSON of any other schema version.
func Decode(data []byte) (*Message, error) {
	var m Message
	if err := json.Unmarshal(data, &m); err != nil {
		return nil, fmt.Errorf("not a Kinetrace message: %w", err)
	}
	if m.Schema != SchemaVersion {
		return nil, fmt.Errorf("message has schema %d, but this program reads schema %d", m.Schema, SchemaVersion)
	}
	return &m, nil
}

func stamp(t time.Time) string { return t.UTC().Format(timeLayout) }

func thousandths(v float64) float64 { return round(v, 1e3) }

func fraction(v float64) float64 { return round(v, 1e4) }

func round(v, steps float64) float64 {
	r := math.Round(v*steps) / steps
	if r == 0 {
		return 0 // never "-0"
	}
	return r
}
