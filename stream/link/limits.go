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

// Limit is an error that a setting of the server causes, and that lasts until the setting is
// changed.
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

// Explain wraps err in a Limit if a setting causes it, and otherwise returns it unchanged.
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

// tooLarge reports whether err refuses a new stream because of its size. A cluster uses one code
// for every reason why it cannot place a stream, so the text is checked too.
func tooLarge(err error) bool {
	return Refused(err, codeStorageExceeded, codeStreamTooLarge) || Refused(err, codeTooFewServers) && strings.Contains(err.Error(), "insufficient storage")
}

// Size is the preferred size of a new stream or bucket.
type Size struct {
	Bytes int64
	// Share is the largest fraction of an account's storage to take, so that the other streams fit
	// too.
	Share float64
	// IfRequired sets a size only if the account requires one. Without a size, no space is
	// reserved.
	IfRequired bool
	// Greedy takes most of what a small server has left, where others take about half.
	Greedy bool
}

// BucketSize holds some thousands of keys.
var BucketSize = Size{Bytes: 16 << 20, Share: 1.0 / 16, IfRequired: true}

// minStreamBytes is the size below which a stream is not worth having.
const minStreamBytes = 32 << 10

// Sized calls create to make a stream or a bucket with that many replicas, as close to size as the
// server allows.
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
		bytes = min(bytes, max(minStreamBytes, int64(size.Share*float64(storage))))
	}
	// A server does not reveal its own limit, so try smaller sizes. Limits are round numbers, and
	// steps of 3/8 leave some room for other streams.
	eighths := int64(3)
	if size.Greedy {
		eighths = 6
	}
	for made, err = create(bytes); tooLarge(err) && bytes > minStreamBytes; made, err = create(bytes) {
		bytes = max(minStreamBytes, bytes*eighths/8)
	}
	return made, Explain(err)
}
