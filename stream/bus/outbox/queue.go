package outbox

import (
	"cmp"
	"slices"
)

// queue holds each camera's entries separately, so that one camera can wait while the others go on.
type queue struct {
	byCamera map[string]*cameraQueue // none is empty
	messages int
	bytes    int64
}

type cameraQueue struct {
	entries []Entry
	bytes   int64
}

func byNumber(a, b Entry) int { return cmp.Compare(a.Number, b.Number) }

func (q *queue) push(e Entry) {
	l := q.byCamera[e.Camera]
	if l == nil {
		l = &cameraQueue{}
		q.byCamera[e.Camera] = l
	}
	l.entries, l.bytes = append(l.entries, e), l.bytes+e.bytes()
	q.messages, q.bytes = q.messages+1, q.bytes+e.bytes()
}

// pop removes a camera's oldest entry.
func (q *queue) pop(camera string) {
	l := q.byCamera[camera]
	bytes := l.entries[0].bytes()
	l.entries[0] = Entry{}
	if l.entries, l.bytes = l.entries[1:], l.bytes-bytes; len(l.entries) == 0 {
		delete(q.byCamera, camera)
	}
	q.messages, q.bytes = q.messages-1, q.bytes-bytes
}

// front implements Outbox.Front.
func (q *queue) front(n int, from func(camera string) uint64) []Entry {
	var front []Entry
	for camera, l := range q.byCamera {
		i, _ := slices.BinarySearchFunc(l.entries, Entry{Number: from(camera)}, byNumber)
		front = append(front, l.entries[i:min(i+n, len(l.entries))]...)
	}
	slices.SortFunc(front, byNumber)
	return front[:min(n, len(front))]
}

func (q *queue) from(number uint64) []Entry {
	return q.front(q.messages, func(string) uint64 { return number })
}

func (q *queue) oldest() (oldest Entry, ok bool) {
	for _, l := range q.byCamera {
		if !ok || l.entries[0].Number < oldest.Number {
			oldest, ok = l.entries[0], true
		}
	}
	return oldest, ok
}

func (q *queue) numbers() map[uint64]bool {
	numbers := make(map[uint64]bool, q.messages)
	for _, l := range q.byCamera {
		for _, e := range l.entries {
			numbers[e.Number] = true
		}
	}
	return numbers
}
