// Package refusal marks the errors that a user's request has caused, as opposed to
// failures of the recognizer. The API answers each kind with its own status.
package refusal

import (
	"errors"
	"fmt"
)

// Kind says why a request is refused.
type Kind int

// The kinds of refusal.
const (
	Invalid  Kind = iota + 1 // the request itself is wrong
	NotFound                 // it names something that does not exist
	Conflict                 // it cannot be met in the present state
	TooLarge                 // it is over a limit of size
)

type refused struct {
	error
	kind Kind
}

func (r *refused) Unwrap() error { return r.error }

// Errorf returns a refusal of this kind, formatted as by fmt.Errorf.
func (k Kind) Errorf(format string, args ...any) error {
	return &refused{fmt.Errorf(format, args...), k}
}

// KindOf returns the kind of an error that is or wraps a refusal, and 0 for any other.
func KindOf(err error) Kind {
	if r, ok := errors.AsType[*refused](err); ok {
		return r.kind
	}
	return 0
}
