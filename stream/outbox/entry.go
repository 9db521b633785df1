package outbox

import (
	"bytes"
	"fmt"
)

// Entry is a message that is ready to send.
type Entry struct {
	Subject string
	// Key is the message's message.Key if it belongs to an event, or else empty.
	Key  string
	Body []byte
}

// encode joins the fields with spaces, which neither a subject nor a key holds.
func (e Entry) encode() []byte { return fmt.Appendf(nil, "%s %s %s", e.Subject, e.Key, e.Body) }

// decode copies what it returns, since value lasts only as long as its transaction.
func decode(value []byte) Entry {
	subject, rest, _ := bytes.Cut(value, []byte{' '})
	key, body, _ := bytes.Cut(rest, []byte{' '})
	return Entry{Subject: string(subject), Key: string(key), Body: bytes.Clone(body)}
}
