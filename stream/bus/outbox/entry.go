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

	// The outbox sets the rest. Number rises along the queue.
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

// sumBytes is the length of what seal appends.
const sumBytes = 32

// seal appends a checksum of the key and the value, which ends in JSON. Its bits
// are spaces and tabs, so that the first release can still read the file.
func seal(key, value []byte) []byte {
	sum, sealed := crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value), slices.Grow(slices.Clip(value), sumBytes)
	for bit := range sumBytes {
		sealed = append(sealed, " \t"[sum>>bit&1])
	}
	return sealed
}

// unseal returns the value without its checksum, or nil if that is wrong. The
// first release wrote none.
func (r record) unseal() (value []byte, sealed bool) {
	if bytes.HasSuffix(r.value, []byte("}")) {
		return r.value, false
	}
	if value = r.value[:max(0, len(r.value)-sumBytes)]; bytes.Equal(seal(r.key, value), r.value) {
		return value, true
	}
	return nil, false
}

// entry decodes a record of the queue or of an open event. The message is nil if it is damaged.
func (r record) entry() (Entry, *message.Message) {
	value, sealed := r.unseal()
	subject, rest, _ := bytes.Cut(value, []byte{' '})
	key, body, _ := bytes.Cut(rest, []byte{' '})
	m, err := message.Decode(body)
	if err != nil {
		return Entry{}, nil
	}
	e := Entry{Subject: string(subject), Key: string(key), Body: bytes.Clone(body), Camera: m.Camera, added: m.Time}
	if !sealed && !e.agreesWith(m) {
		return Entry{}, nil
	}
	return e, m
}

// agreesWith reports whether encoding m gives e again. Without a checksum, this
// finds all damage but that which turns one value into another.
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

// Mark is a place in a stream. Nothing that is still in the outbox was stored
// at or before it. The zero Mark means that no stream has been written to.
type Mark struct {
	// Created tells a stream from an earlier one of the same name.
	Created  time.Time `json:"created"`
	Sequence uint64    `json:"sequence"`
	// Unended has a place for each event of a fleet whose start has been sent and
	// whose end has not. No other node ended the event at or before that place.
	Unended map[string]uint64 `json:"unended,omitempty"`
	// Behind has the cameras that others may have overtaken. Sequence does not hold for them.
	Behind map[string]Place `json:"behind,omitempty"`
}

// Place is how far one camera's messages have come.
type Place struct {
	// Sequence is as in Mark.
	Sequence uint64 `json:"sequence"`
	// Heard is the number of the last entry that live subscribers have had.
	Heard uint64 `json:"heard,omitempty"`
}

// ledger is the mark with a summary of the outbox. Each change writes it, so
// that in a damaged file the current records can be told from discarded ones.
type ledger struct {
	Mark
	// Serial counts the changes. It is 0 in a file of the first release.
	Serial   uint64   `json:"serial,omitempty"`
	First    uint64   `json:"first,omitempty"` // no entry has a lower number
	Messages int      `json:"messages,omitempty"`
	Open     []string `json:"open,omitempty"` // event ids
}

func (r record) ledger() (l ledger, ok bool) {
	value, _ := r.unseal()
	return l, json.Unmarshal(value, &l) == nil
}
