package detect_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/kinetrace/kinetrace/feature"
	"github.com/kinetrace/kinetrace/model"
	"github.com/kinetrace/kinetrace/model/bundle"
	"github.com/kinetrace/kinetrace/stream/detect"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
	"github.com/kinetrace/kinetrace/stream/observe"
	"github.com/kinetrace/kinetrace/vision"
)

// The classes of a harness's bundle.
const (
	walking = iota
	running
	background
)

// harness gives a reporter the windows of one slice at a time, and keeps its messages.
type harness struct {
	*detect.Reporter
	offset   float64
	messages []message.Message
}

var (
	usualRule = bundle.EventRule{Threshold: 0.5, Windows: 3, Pause: 3}
	epoch     = time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	somewhere = vision.Region{X: 0.1, Y: 0.2, W: 0.3, H: 0.4}
)

func newHarness(rule bundle.EventRule, rules map[string]detect.LabelSettings) *harness {
	b := &harness{}
	b.Reporter = detect.NewReporter("door", &bundle.Bundle{
		ID: "abc", Labels: []string{"walking", "running", message.Background}, Features: feature.Default(), Detection: bundle.DefaultDetection(),
		Temperature: 1, Novelty: 1, Events: rule,
	}, []observe.Zone{{}, {Name: "stairs"}}, rules, func(m *message.Message) {
		kept := *m
		kept.Scores = maps.Clone(m.Scores)
		b.messages = append(b.messages, kept)
	})
	return b
}

func (b *harness) now() time.Time { return epoch.Add(time.Duration(b.offset * float64(time.Second))) }

func (b *harness) push(ws detect.Windows) {
	b.offset += model.SliceSeconds
	ws.Offset = b.offset
	b.Push(&ws, b.now())
}

// show gives the same windows for some slices.
func (b *harness) show(slices int, each ...detect.Window) {
	for range slices {
		b.push(detect.Windows{Each: each})
	}
}

// rest stops the motion: the window empties, and then stays idle.
func (b *harness) rest(slices int, last detect.Window) {
	for range slices {
		if last.Still++; last.Still >= model.WindowSlices {
			last.Trajectories, last.Evidence = 0, nil
		}
		b.show(1, last)
	}
}

// events lists the starts and ends.
func (b *harness) events() []string {
	var all []string
	for _, m := range b.messages {
		switch m.Type {
		case message.Start:
			all = append(all, m.Label)
		case message.End:
			all = append(all, string(m.Reason))
		}
	}
	return all
}

func (b *harness) only(t message.Type) []message.Message {
	return slices.DeleteFunc(slices.Clone(b.messages), func(m message.Message) bool { return m.Type != t })
}

// likely returns a moving window in which a class has a probability.
func likely(class int, p float64) detect.Window {
	evidence := slices.Repeat([]float64{math.Log((1 - p) / 2)}, 3)
	evidence[class] = math.Log(p)
	return detect.Window{Box: somewhere, Trajectories: 500, Evidence: evidence, Novelty: 0.3}
}

func sure(class int) detect.Window { return likely(class, 0.99) }

func novel(class int) detect.Window {
	w := sure(class)
	w.Novelty = 2
	return w
}

func TestWindowsGiveTheseEvents(t *testing.T) {
	for name, c := range map[string]struct {
		rule detect.LabelSettings // of walking
		play func(*harness)
		want []string
	}{
		"an action":   {want: []string{"walking", "finished"}, play: func(b *harness) { b.show(20, sure(walking)); b.rest(20, sure(walking)) }},
		"a moment":    {play: func(b *harness) { b.show(1, sure(walking)); b.rest(20, sure(walking)) }},
		"doubt":       {play: func(b *harness) { b.show(100, likely(walking, 0.4)) }},
		"background":  {play: func(b *harness) { b.show(100, sure(background)) }},
		"the unknown": {play: func(b *harness) { b.show(100, novel(walking)) }},
		"one action after another": {want: []string{"walking", "finished", "running"}, play: func(b *harness) {
			b.show(20, sure(walking))
			b.show(20, sure(running))
		}},
		"the same after a pause": {want: []string{"walking", "finished", "walking"}, play: func(b *harness) {
			b.show(20, sure(walking))
			b.rest(usualRule.Pause+1, sure(walking))
			b.show(20, sure(walking))
		}},
		"background after an action":  {want: []string{"walking", "finished"}, play: func(b *harness) { b.show(20, sure(walking)); b.show(50, sure(background)) }},
		"the unknown after an action": {want: []string{"walking", "finished"}, play: func(b *harness) { b.show(20, sure(walking)); b.show(100, novel(walking)) }},
		"specks after an action": {want: []string{"walking", "finished"}, play: func(b *harness) {
			b.show(20, sure(walking))
			for i := range 100 { // too few to classify, and too frequent for a pause
				b.show(1, detect.Window{Box: somewhere, Trajectories: 8, Still: i % usualRule.Pause})
			}
		}},
		"stray windows within an action": {want: []string{"walking"}, play: func(b *harness) {
			for range 10 {
				for _, stray := range []detect.Window{sure(running), sure(background), novel(running)} {
					b.show(6, sure(walking))
					b.show(1, stray)
				}
				b.rest(1, sure(walking))
			}
		}},
		"labels that alternate": {play: func(b *harness) {
			for i := range 100 {
				b.show(1, sure(i%2))
			}
		}},
		"a gap within an action": {want: []string{"walking", "source_lost"}, play: func(b *harness) {
			b.show(20, sure(walking))
			b.push(detect.Windows{Gap: true, Each: []detect.Window{sure(walking)}})
		}},
		"moments between gaps": {play: func(b *harness) {
			for i := range 100 {
				b.push(detect.Windows{Gap: i%2 == 0, Each: []detect.Window{sure(walking)}})
			}
		}},
		"a shutdown": {want: []string{"walking", "shutdown"}, play: func(b *harness) {
			b.show(20, sure(walking))
			b.End(message.Shutdown, b.offset, b.now())
		}},
		"two actors, of whom one is lost": {want: []string{"walking", "running", "finished"}, play: func(b *harness) {
			first, second := sure(walking), sure(running)
			first.Actor, second.Actor, second.Box.X = 1, 2, 0.6
			b.show(10, first)
			b.show(10, first, second)
			b.show(20, second)
		}},
		"a stricter threshold": {detect.LabelSettings{Threshold: 0.9}, func(b *harness) { b.show(50, likely(walking, 0.8)); b.show(50, likely(running, 0.8)) }, []string{"running"}},
		"a laxer threshold":    {detect.LabelSettings{Threshold: 0.1}, func(b *harness) { b.show(50, likely(walking, 0.45)) }, []string{"walking"}},
		"too short an action":  {detect.LabelSettings{MinSeconds: 5}, func(b *harness) { b.show(18, sure(walking)); b.show(50, sure(background)) }, nil},
		"one long enough":      {detect.LabelSettings{MinSeconds: 5}, func(b *harness) { b.show(28, sure(walking)) }, []string{"walking"}},
	} {
		b := newHarness(usualRule, map[string]detect.LabelSettings{"walking": c.rule})
		if c.play(b); !slices.Equal(b.events(), c.want) {
			t.Errorf("%s: %v, want %v", name, b.events(), c.want)
		}
	}
}

func TestOnlyASmallActorThatMovesWithAWalkersFeetIsTakenForAShadow(t *testing.T) {
	for name, c := range map[string]struct {
		y, height, pace float64
		events          int
	}{
		"a shadow":              {0.72, 0.1, 0.04, 1},
		"a child":               {0.5, 0.3, 0.04, 2},
		"someone far off":       {0.2, 0.1, 0.04, 2},
		"a dog that passes":     {0.72, 0.1, -0.04, 2},
		"something on the spot": {0.72, 0.1, 0, 2},
	} {
		b := newHarness(usualRule, nil)
		walker, other := sure(walking), sure(running)
		walker.Actor, other.Actor = 1, 2
		for slice := range 8 {
			walker.Box = vision.Region{X: 0.04 * float64(slice), Y: 0.2, W: 0.15, H: 0.6}
			other.Box = vision.Region{X: 0.6 + c.pace*float64(slice), Y: c.y, W: 0.08, H: c.height}
			b.show(1, walker, other)
		}
		if got := len(b.only(message.Start)); got != c.events {
			t.Errorf("a walker and %s raise %d events, want %d", name, got, c.events)
		}
	}
}

func TestAnEventSaysWhenItBeganAndIsUpdatedEverySecond(t *testing.T) {
	b := newHarness(usualRule, nil)
	b.rest(50, detect.Window{})
	began := b.offset
	b.show(55, likely(walking, 0.9))
	start := b.only(message.Start)[0]
	if start.Since > began+model.SliceSeconds || start.Since < began-1 || start.Offset > began+1.5 {
		t.Errorf("an action from %g s starts at %g s, since %g s", began, start.Offset, start.Since)
	}
	if math.Abs(start.SinceTime.Sub(epoch).Seconds()-start.Since) > 1e-3 || math.Abs(start.Confidence-0.9) > 1e-6 {
		t.Errorf("the start is %+v", start)
	}
	if n := len(b.only(message.Update)); n < 9 || n > 11 {
		t.Errorf("%d updates in 10 s", n)
	}
}

func TestAStretchOfIdleIsPublishedOnce(t *testing.T) {
	b := newHarness(usualRule, nil)
	b.rest(50, detect.Window{})
	b.show(1, sure(running))
	b.show(1, novel(running))
	b.show(50, detect.Window{Still: 9})
	var labels []string
	for _, m := range b.only(message.Window) {
		labels = append(labels, m.Label)
	}
	if want := []string{message.Idle, "running", message.Unknown, message.Idle}; !slices.Equal(labels, want) || b.UnknownShare() != 0.5 {
		t.Errorf("windows %v, want %v; the share of unknown is %g", labels, want, b.UnknownShare())
	}
}

func drawWindow(t *rapid.T, actor int) detect.Window {
	w := likely(rapid.IntRange(walking, background).Draw(t, "class"), rapid.SampledFrom([]float64{0.99, 0.7, 0.34}).Draw(t, "p"))
	w.Actor, w.Box.X = actor, rapid.SampledFrom([]float64{0, 0.1, 0.7}).Draw(t, "x")
	w.Still = rapid.SampledFrom([]int{0, 0, 0, 0, 1, 4, 7}).Draw(t, "still")
	w.Novelty = rapid.SampledFrom([]float64{0, 0.3, 0.3, 1, 5}).Draw(t, "novelty")
	if w.Still >= model.WindowSlices {
		w.Trajectories, w.Evidence = 0, nil
	}
	return w
}

func TestAnyWindowsGiveWellFormedEvents(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := newHarness(bundle.EventRule{
			Threshold: rapid.Float64Range(0, 0.9).Draw(t, "threshold"), Windows: rapid.Float64Range(0.1, 4).Draw(t, "windows"),
			Pause: rapid.IntRange(1, 6).Draw(t, "pause"),
		}, nil)
		for range 15 {
			ws := detect.Windows{Zone: rapid.IntRange(0, 1).Draw(t, "zone"), Gap: rapid.IntRange(0, 9).Draw(t, "gap") == 5}
			for _, actor := range rapid.SampledFrom([][]int{{1, 2}, {1, 2, 3}, {2}, {0}, {}}).Draw(t, "actors") {
				ws.Each = append(ws.Each, drawWindow(t, actor))
			}
			for range rapid.IntRange(1, 8).Draw(t, "repeats") {
				b.push(ws)
				ws.Gap = false
			}
			if rapid.IntRange(0, 19).Draw(t, "end") == 10 {
				b.End(message.Reconfigured, b.offset, b.now())
			}
		}
		b.End(message.SourceEnded, b.offset, b.now())
		if err := wellFormed(b.messages); err != nil {
			t.Fatal(err)
		}
	})
}

// wellFormed checks the promises that hold for all the messages of a camera whose source has ended.
func wellFormed(messages []message.Message) error {
	last := map[string]message.Message{}
	for i, m := range messages {
		body, err := m.MarshalJSON()
		if err == nil {
			err = natstest.Validate(body)
		}
		before, seen := last[m.ID]
		switch {
		case err != nil:
			return fmt.Errorf("%+v: %w", m, err)
		case i > 0 && m.Offset < messages[i-1].Offset:
			return fmt.Errorf("%s goes back in time", body)
		case !m.Type.IsEvent():
			continue
		case seen == (m.Type == message.Start) || before.Type == message.End || m.Since > m.Offset || message.IsReserved(m.Label):
			return fmt.Errorf("%s is out of place", body)
		case seen && (m.Seq != before.Seq+1 || m.Label != before.Label || m.Zone != before.Zone || m.Since != before.Since || !m.SinceTime.Equal(before.SinceTime)):
			return fmt.Errorf("%s follows %+v", body, before)
		}
		last[m.ID] = m
	}
	for _, m := range last {
		if m.Type != message.End {
			return fmt.Errorf("%+v has no end", m)
		}
	}
	return nil
}
