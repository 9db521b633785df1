package monitor

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/kinetrace/kinetrace/stream/camera"
	"github.com/kinetrace/kinetrace/stream/message"
)

func (s Subject) problems() []string {
	problems := s.nodeProblems()
	if cause := s.Bus().Undelivered; cause != "" {
		problems = append(problems, "events are not being delivered: "+cause)
	}
	if s.Fleet != nil {
		node := s.Fleet()
		if node.Unplaced > 0 {
			problems = append(problems, fmt.Sprintf("no node watches %d of the fleet's cameras: see 'recognizer fleet status'", node.Unplaced))
		}
		if node.Problem != nil {
			problems = append(problems, "the node cannot follow its fleet: "+node.Problem.Error())
		}
	}
	if s.Storage != nil {
		problems = append(problems, s.Storage()...)
	}
	return problems
}

// nodeProblems lists why this process could serve no camera, whatever their state.
func (s Subject) nodeProblems() (problems []string) {
	stats := s.Bus()
	if !stats.Connected && stats.LinkError != nil {
		problems = append(problems, "NATS is not connected: "+stats.LinkError.Error())
	} else if !stats.Connected {
		problems = append(problems, "NATS is not connected")
	}
	if stats.Refusing {
		problems = append(problems, "the outbox is full, or cannot be written to its disk")
	}
	if s.Fleet != nil {
		if err := s.Fleet().OutOfTouch; err != nil {
			problems = append(problems, err.Error())
		}
	}
	return problems
}

// allProblems adds each camera that is not being analysed.
func (s Subject) allProblems() []string {
	problems := s.problems()
	for _, c := range s.Cameras() {
		if !c.Analysed() {
			problems = append(problems, fmt.Sprintf("camera %q is %s", c.Name, Condition(c)))
		}
	}
	return problems
}

// Condition describes a camera that is not being analysed.
func Condition(c camera.Snapshot) string {
	if c.State == message.Online {
		return "online, but cannot be analysed: " + c.Detail
	}
	return string(c.State) + ": " + cmp.Or(c.Detail, "no picture has come yet")
}

// probe answers 200 while there are no problems, and otherwise 503 with a line for each.
func probe(problems func() []string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if all := problems(); len(all) > 0 {
			http.Error(w, strings.Join(all, "\n"), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	}
}
