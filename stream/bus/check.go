package bus

import (
	"context"
	"errors"

	"github.com/kinetrace/kinetrace/stream/link"
)

// Check describes the server that a run would use, or names the setting that
// would keep events from it. No subscriber to the prefix hears anything of it.
func Check(ctx context.Context, o Options) (found string, err error) {
	if o.URL == "" {
		return "a run starts its own server", nil
	}
	conn, err := link.Dialer{Options: o.Options}.Dial()
	if err != nil {
		return "", err
	}
	defer conn.Close()
	js, err := conn.JetStream()
	if err == nil && !o.CoreOnly {
		err = link.CheckJetStream(ctx, js)
	}
	if o.CoreOnly || errors.Is(err, link.ErrNoJetStream) {
		return o.String() + ", without JetStream: events are published, but not stored", nil
	}
	return o.String() + ", with JetStream", err
}
