package link

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// The server's codes for its limits.
const (
	codeAccountFull      jetstream.ErrorCode = 10002
	codeServerFull       jetstream.ErrorCode = 10023
	codeTooManyStreams   jetstream.ErrorCode = 10027
	codeStorageExceeded  jetstream.ErrorCode = 10047
	codeMessageTooLarge  jetstream.ErrorCode = 10054
	codeStoreFailed      jetstream.ErrorCode = 10077
	codeMaxBytesRequired jetstream.ErrorCode = 10113
	codeStreamTooLarge   jetstream.ErrorCode = 10122
)

// Limit is a refusal that comes of a setting of the server, and lasts until that is changed.
type Limit struct {
	// Setting says what is wrong, in the words of the server's config.
	Setting string
	Err     error // may be nil
}

func (l Limit) Error() string {
	if l.Err == nil {
		return l.Setting
	}
	return fmt.Sprintf("%s (%v)", l.Setting, l.Err)
}

func (l Limit) Unwrap() error { return l.Err }

// Explain returns err as a Limit if it comes of one, and otherwise as it is.
func Explain(err error) error {
	var setting string
	switch _, explained := errors.AsType[Limit](err); {
	case explained:
		return err
	case errors.Is(err, nats.ErrMaxPayload):
		setting = "the NATS server's max_payload is too small"
	case Refused(err, codeAccountFull):
		setting = "the NATS account has used up its JetStream max_file"
	case Refused(err, codeServerFull):
		setting = "the NATS server has used up its max_file_store"
	case Refused(err, codeTooManyStreams):
		setting = "the NATS account is at its max_streams"
	case Refused(err, codeStreamTooLarge):
		setting = "the NATS account's disk_max_stream_bytes is too small"
	case tooLarge(err):
		setting = "too little is left of the NATS account's max_file, or of the server's max_file_store"
	case Refused(err, codeMessageTooLarge):
		setting = "the stream's max_msg_size is too small"
	case Refused(err, codeStoreFailed) && strings.Contains(err.Error(), "maximum"):
		setting = "the stream is at its max_bytes, max_msgs or max_msgs_per_subject, and has discard: new"
	default:
		return err
	}
	return Limit{setting, err}
}

// IsSetting reports whether err is a Limit or a Denial.
func IsSetting(err error) bool {
	_, limit := errors.AsType[Limit](err)
	_, denial := errors.AsType[Denial](err)
	return limit || denial
}

// tooLarge reports whether err refuses the size of a new stream. A cluster has
// one code for all that keeps it from placing one.
func tooLarge(err error) bool {
	return Refused(err, codeStorageExceeded, codeStreamTooLarge) || Refused(err, codeTooFewServers) && strings.Contains(err.Error(), "insufficient storage")
}

// Size is the room that a new stream or bucket would like.
type Size struct {
	Bytes int64
	// Share is the most that it takes of an account's storage, so that the others fit too.
	Share float64
	// IfRequired leaves it unbounded, and so reserves nothing, unless the account forbids that.
	IfRequired bool
}

// BucketSize holds some thousands of keys.
var BucketSize = Size{Bytes: 16 << 20, Share: 1.0 / 16, IfRequired: true}

// leastBytes is the size below which a stream is not worth having.
const leastBytes = 32 << 10

// Sized creates a stream or a bucket of so many copies, as near to a size as the server allows.
func Sized[T any](ctx context.Context, js jetstream.JetStream, size Size, replicas int, create func(maxBytes int64) (T, error)) (made T, err error) {
	if size.IfRequired {
		if made, err = create(-1); !Refused(err, codeMaxBytesRequired) {
			return made, Explain(err)
		}
	}
	account, err := js.AccountInfo(ctx)
	if err != nil {
		return made, err
	}
	replicas = max(1, replicas)
	storage := account.Limits.MaxStore / int64(replicas)
	if tier, ok := account.Tiers[fmt.Sprint("R", replicas)]; ok {
		storage = tier.Limits.MaxStore // which counts one copy
	}
	bytes := size.Bytes
	if storage > 0 {
		bytes = min(bytes, max(leastBytes, int64(size.Share*float64(storage))))
	}
	// A server does not tell its own limit. Limits are round numbers, so odd steps leave some of it over.
	for made, err = create(bytes); tooLarge(err) && bytes > leastBytes; made, err = create(bytes) {
		bytes = max(leastBytes, bytes*3/8)
	}
	return made, Explain(err)
}
