package bus_test

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/kinetrace/kinetrace/stream/bus"
	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/natstest"
)

// These variables make the test binary a recognizer that is there to be killed.
const (
	childDir = "KINETRACE_TEST_STATE"
	childURL = "KINETRACE_TEST_NATS"
)

// publishForEver publishes overlapping events, and prints each message's key
// once Publish has accepted it.
func publishForEver(dir, url string) error {
	b, err := bus.Open(context.Background(), bus.Options{Options: at(url), Listen: anyPort, StateDir: dir})
	if err == nil {
		_, err = b.Recover()
	}
	if err != nil {
		return err
	}
	pending := map[string][]*message.Message{}
	for ; ; time.Sleep(time.Millisecond) {
		camera := fmt.Sprint("camera", rand.IntN(3))
		if len(pending[camera]) == 0 {
			pending[camera] = natstest.Event(camera, rand.IntN(4))
		}
		if err := b.Publish(pending[camera][0]); err != nil {
			return err
		}
		fmt.Println(pending[camera][0].Key())
		pending[camera] = pending[camera][1:]
	}
}

// runAndKill returns the keys that a child accepted before SIGKILL came, at a
// random moment within lifetime of its first message or, sometimes, of its start.
func runAndKill(t *testing.T, dir, url string, lifetime time.Duration) (accepted []string) {
	t.Helper()
	child := exec.CommandContext(t.Context(), os.Args[0])
	child.Env = append(os.Environ(), childDir+"="+dir, childURL+"="+url)
	child.Stderr = os.Stderr
	stdout, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	lines := bufio.NewScanner(stdout)
	if rand.IntN(5) > 0 && lines.Scan() {
		accepted = append(accepted, lines.Text())
	} else {
		lifetime /= 4
	}
	time.AfterFunc(rand.N(lifetime), func() { _ = child.Process.Kill() })
	for lines.Scan() {
		accepted = append(accepted, lines.Text())
	}
	if err := child.Wait(); child.ProcessState.Exited() {
		t.Fatalf("the child ended by itself: %v", err)
	}
	return accepted
}

func TestTwentyKillsLoseNothingRepeatNothingAndEndEveryStart(t *testing.T) {
	t.Parallel()
	t.Run("outside server", func(t *testing.T) {
		t.Parallel()
		s := natstest.Run(t)
		natstest.CreateStream(t, s.URL(), shortMemory)
		killTwentyTimes(t, s.URL(), 150*time.Millisecond, func(round int) {
			switch round % 7 {
			case 3:
				s.Stop()
			case 4:
				s.Start()
			}
			time.Sleep(2 * shortMemory)
		})
	})
	t.Run("embedded server", func(t *testing.T) {
		t.Parallel()
		killTwentyTimes(t, "", 400*time.Millisecond, func(int) {})
	})
}

func killTwentyTimes(t *testing.T, url string, lifetime time.Duration, between func(round int)) {
	dir := t.TempDir()
	var accepted []string
	for round := range 20 {
		accepted = append(accepted, runAndKill(t, dir, url, lifetime)...)
		between(round)
	}
	b := open(t, bus.Options{Options: at(url), Listen: anyPort, StateDir: dir})
	_, err := b.Recover()
	must(t, err)
	awaitStored(t, b)
	stored := natstest.Stored(t, b.URL())

	// A message may also be stored that the child accepted but had no time to print.
	var keys []string
	for _, m := range stored {
		if m.Reason != message.Recovered && slices.Contains(accepted, m.Key()) {
			keys = append(keys, m.Key())
		}
	}
	if !slices.Equal(keys, accepted) {
		t.Errorf("%d messages were accepted, but %d of those are stored, or in another order", len(accepted), len(keys))
	}
	checkEventsAreWhole(t, stored)
	recovered := natstest.Where(stored, func(m *message.Message) bool { return m.Reason == message.Recovered })
	if len(recovered) == 0 {
		t.Error("no kill left an event open")
	}
	t.Logf("%d messages accepted, %d stored, %d events recovered", len(accepted), len(stored), len(recovered))
}

func checkEventsAreWhole(t *testing.T, stored []*message.Message) {
	t.Helper()
	events := map[string][]*message.Message{}
	for _, m := range stored {
		events[m.ID] = append(events[m.ID], m)
	}
	for id, event := range events {
		for i, m := range event {
			if m.Seq != i || (m.Type == message.Start) != (i == 0) || (m.Type == message.End) != (i == len(event)-1) {
				t.Errorf("message %d of %d in event %s is a %s with seq %d", i, len(event), id, m.Type, m.Seq)
			}
		}
	}
}
