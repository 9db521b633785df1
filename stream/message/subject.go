package message

import (
	"errors"
	"fmt"
	"strings"
)

// DefaultPrefix begins every subject unless another is configured.
const DefaultPrefix = "actions"

// MaxNameBytes limits a camera's name and a label. Any file name
// fits, and the longest subject stays well within a NATS server's 4 KB line.
const MaxNameBytes = 255

// Subject returns the subject on which m is published.
func (m *Message) Subject(prefix string) string {
	camera := prefix + "." + Token(m.Camera)
	switch {
	case m.Type == Status:
		return camera + ".status"
	case m.Type.IsEvent():
		return camera + ".event." + Token(m.Label)
	default:
		return camera + ".window." + Token(m.Label)
	}
}

// AllSubjects matches every message under prefix.
func AllSubjects(prefix string) string { return prefix + ".>" }

// EventSubjects matches every start, update and end under prefix.
func EventSubjects(prefix string) string { return prefix + ".*.event.*" }

// WindowSubjects matches every window under prefix.
func WindowSubjects(prefix string) string { return prefix + ".*.window.*" }

// StatusSubjects matches every status under prefix.
func StatusSubjects(prefix string) string { return prefix + ".*.status" }

// Token percent-encodes each byte of name outside A-Z, a-z, 0-9, _ and -. The
// result is one subject token without wildcards, which no other name shares.
func Token(name string) string {
	const hex = "0123456789ABCDEF"
	token := make([]byte, 0, len(name))
	for _, c := range []byte(name) {
		if isPlain(c) {
			token = append(token, c)
		} else {
			token = append(token, '%', hex[c>>4], hex[c&15])
		}
	}
	return string(token)
}

func isPlain(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-'
}

// StateKey returns a camera's key in the state bucket: its Token with each % replaced by =, because
// a key may not contain %.
func StateKey(camera string) string { return strings.ReplaceAll(Token(camera), "%", "=") }

// StateBucket names the key-value bucket with the CameraState of each camera
// under prefix.
func StateBucket(prefix string) string { return EventStream(prefix) + "-state" }

// EventStream names the stream that a recognizer creates for prefix when no
// stream holds its events yet.
func EventStream(prefix string) string { return "kinetrace-" + strings.ReplaceAll(prefix, ".", "_") }

// CheckName returns an error if name is not valid as a camera's name or a label.
func CheckName(name string) error {
	if name == "" {
		return errors.New("the name is empty")
	}
	if len(name) > MaxNameBytes {
		return fmt.Errorf("the name %.20q... has %d bytes, and the limit is %d", name, len(name), MaxNameBytes)
	}
	return nil
}

// maxPrefixBytes leaves room in the names of the stream and the bucket, which
// a server uses as folder names.
const maxPrefixBytes = 128

// CheckPrefix returns an error if prefix is not valid as the start of a subject.
func CheckPrefix(prefix string) error {
	if len(prefix) > maxPrefixBytes {
		return fmt.Errorf("the prefix has %d bytes, and the limit is %d", len(prefix), maxPrefixBytes)
	}
	for token := range strings.SplitSeq(prefix, ".") {
		if token == "" || Token(token) != token {
			return fmt.Errorf("the prefix %q must be words of letters, digits, _ and -, joined by dots", prefix)
		}
	}
	return nil
}

// Check returns an error if a name or a field that m's type requires is missing or too long.
func (m *Message) Check() error {
	if err := CheckName(m.Camera); err != nil {
		return fmt.Errorf("camera: %w", err)
	}
	if m.Type == Status {
		if m.State == "" {
			return errors.New("a status needs a state")
		}
		return nil
	}
	if err := CheckName(m.Label); err != nil {
		return fmt.Errorf("label: %w", err)
	}
	if m.Type.IsEvent() && (m.ID == "" || Token(m.ID) != m.ID) {
		return errors.New("an event needs an id of letters, digits, _ and -")
	}
	if m.Type == End && m.Reason == "" {
		return errors.New("an end needs a reason")
	}
	return nil
}
