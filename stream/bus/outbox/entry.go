package outbox

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/kinetrace/kinetrace/stream/message"
)

// Entry is a message that is ready to send.
type Entry struct {
	// Subject lacks the prefix while the entry is in an outbox.
	Subject string
	// Key is the message's message.Key if it belongs to an event, or else empty.
	Key  string
	Body []byte

	// The outbox sets the remaining fields. Number increases along the queue.
	Number uint64
	Camera string
	added  time.Time
}

func (e Entry) bytes() int64 { return int64(len(e.Subject) + len(e.Key) + len(e.Body)) }

// encode joins the fields with spaces, which neither a subject nor a key holds.
func (e Entry) encode() []byte { return fmt.Appendf(nil, "%s %s %s", e.Subject, e.Key, e.Body) }

func queueKey(number uint64) []byte { return binary.BigEndian.AppendUint64(nil, number) }

// record is a key of the file with its value.
type record struct{ key, value []byte }

// sumBytes is the length of an encoded checksum.
const sumBytes = 32

// appendChecksum appends a checksum of the key and the value to the value, which ends in JSON. Each
// bit is written as a space or a tab, so that the first release can still parse the JSON.
func appendChecksum(key, value []byte) []byte {
	sum, checksummed := crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value), slices.Grow(slices.Clip(value), sumBytes)
	for bit := range sumBytes {
		checksummed = append(checksummed, " \t"[sum>>bit&1])
	}
	return checksummed
}

// checkedValue returns the value without its checksum, or nil if the checksum is wrong. A value
// from the first release has none.
func (r record) checkedValue() (value []byte, checksummed bool) {
	if bytes.HasSuffix(r.value, []byte("}")) {
		return r.value, false
	}
	if value = r.value[:max(0, len(r.value)-sumBytes)]; bytes.Equal(appendChecksum(r.key, value), r.value) {
		return value, true
	}
	return nil, false
}

// entry decodes a record of the queue or of an open event. The message is nil if it is damaged.
func (r record) entry() (Entry, *message.Message) {
	value, checksummed := r.checkedValue()
	subject, rest, _ := bytes.Cut(value, []byte{' '})
	key, body, _ := bytes.Cut(rest, []byte{' '})
	m, err := message.Decode(body)
	if err != nil {
		return Entry{}, nil
	}
	e := Entry{Subject: string(subject), Key: string(key), Body: bytes.Clone(body), Camera: m.Camera, added: m.Time}
	if !checksummed && !e.agreesWith(m) {
		return Entry{}, nil
	}
	return e, m
}

// agreesWith reports whether encoding m gives e again. For a record without a checksum, this
// detects all damage except a change from one valid value to another.
func (e Entry) agreesWith(m *message.Message) bool {
	if m.Check() != nil || !m.Type.IsEvent() || e.Key != m.Key() {
		return false
	}
	if bytes.Contains(e.Body, []byte(`\ufffd`)) { // a name that was not UTF-8 does not survive decoding
		return true
	}
	body, err := m.MarshalJSON()
	return err == nil && bytes.Equal(body, e.Body) && e.Subject == m.Subject("")
}

// Checkpoint is a position in a stream. No message that is still in the outbox was stored at or
// before it. The zero Checkpoint means that no stream has been written to.
type Checkpoint struct {
	// Created distinguishes the stream from an earlier one with the same name.
	Created  time.Time `json:"created"`
	Sequence uint64    `json:"sequence"`
	// Unended has a sequence number for each event of a fleet whose start has been sent and whose
	// end has not. No other node has stored an end for the event up to that number.
	Unended map[string]uint64 `json:"unended,omitempty"`
	// Behind has the cameras that others may have overtaken. Their own positions apply in place of
	// Sequence.
	Behind map[string]Position `json:"behind,omitempty"`
}

// Position is how far one camera's messages have been delivered.
type Position struct {
	// Sequence is as in Checkpoint.
	Sequence uint64 `json:"sequence"`
	// SentLive is the number of the last entry that was published for live subscribers.
	SentLive uint64 `json:"heard,omitempty"`
}

// summary is the checkpoint with a description of the outbox. Every change writes it, so that in a
// damaged file the current records can be told from deleted ones.
type summary struct {
	Checkpoint
	// Serial counts the changes. It is 0 in a file of the first release.
	Serial   uint64   `json:"serial,omitempty"`
	First    uint64   `json:"first,omitempty"` // no entry has a lower number
	Messages int      `json:"messages,omitempty"`
	Open     []string `json:"open,omitempty"` // event ids
}

func (r record) summary() (l summary, ok bool) {
	value, _ := r.checkedValue()
	return l, json.Unmarshal(value, &l) == nil
}
