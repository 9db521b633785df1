package stream_test

import (
	"fmt"
	"math"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/stream"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/message"
)

// drawLimits sets about one in five of a struct's numbers to an end of its range.
func drawLimits(t *rapid.T, s reflect.Value) {
	for field, value := range s.Fields() {
		if value.Kind() == reflect.Struct {
			drawLimits(t, value)
			continue
		}
		var limits [2]float64
		if _, err := fmt.Sscanf(field.Tag.Get("range"), "%g,%g", &limits[0], &limits[1]); err != nil {
			t.Fatal(field.Name, err)
		}
		// Rapid favours small numbers, so the draw is scrambled.
		if end := rapid.Uint64().Draw(t, field.Name) * 0x9e3779b97f4a7c15 >> 32 % 10; end >= 8 {
			value.Set(reflect.ValueOf(limits[end-8]).Convert(field.Type))
		}
	}
}

func TestAnyThresholdsThatABundleMayHaveGiveValidMessages(t *testing.T) {
	b, windows := untrained(t, true), 0
	usual, embedding := *b, b.Method.Pullback.Embedding
	rapid.Check(t, func(t *rapid.T) {
		*b, b.Method.Pullback.Embedding = usual, embedding
		b.Actors = rapid.Bool().Draw(t, "actors")
		drawLimits(t, reflect.ValueOf(&b.Features.Tuning).Elem())
		drawLimits(t, reflect.ValueOf(&b.Detection).Elem())
		drawLimits(t, reflect.ValueOf(&b.Method.Pullback.Embedding.Tuning).Elem())
		if err := b.Check(); err != nil {
			t.Fatal(err)
		}
		reporter := detect.NewReporter("door", b, whole, nil, func(m *message.Message) {
			if !(m.Confidence >= 0 && m.Confidence <= 1) || math.IsNaN(m.Box[0]+m.Box[1]+m.Box[2]+m.Box[3]) {
				t.Fatalf("%+v", m)
			}
			if m.Label != message.Idle {
				windows++
			}
		})
		for _, ws := range analyse(stream.NewAnalyzer(b, whole, nil), newBelt(320, 240).at, 25, 0, 2) {
			reporter.Push(&ws, time.Time{})
		}
	})
	if windows == 0 {
		t.Error("no window was classified")
	}
}
