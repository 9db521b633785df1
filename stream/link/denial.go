package link

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kinetrace/kinetrace/stream/wait"
)

// Denial is the server's report that the login's permissions forbid a subject.
type Denial struct {
	Subject      string
	Subscription bool
}

func (d Denial) Error() string {
	verb := "publish on"
	if d.Subscription {
		verb = "subscribe to"
	}
	return fmt.Sprintf("the NATS login's permissions do not let it %s %s", verb, d.Subject)
}

// inboxDenial stands for all inboxes, whose subjects are random.
var inboxDenial = Denial{Subject: nats.InboxPrefix + ">", Subscription: true}

var violation = regexp.MustCompile(`(Publish|Subscription) to "([^"]*)"`)

// denials collects a connection's Denials. A server does not reply to a message that it denies. It
// sends a separate error, which the client passes to a callback.
type denials struct {
	mu      sync.Mutex
	handled error // the last error of any kind
	first   error
	known   map[Denial]bool
	waiting map[*func(Denial)]bool
}

// take records an error from that callback, and reports whether it is worth logging.
func (d *denials) take(err error) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.handled = err
	if !errors.Is(err, nats.ErrPermissionViolation) {
		return true
	}
	match := violation.FindStringSubmatch(err.Error())
	if match == nil {
		return false // the answer to MayPublish
	}
	denial := Denial{Subject: match[2], Subscription: match[1] == "Subscription"}
	if denial.Subscription && strings.HasPrefix(denial.Subject, nats.InboxPrefix) {
		denial = inboxDenial
	}
	for notify := range d.waiting {
		(*notify)(denial)
	}
	if d.first == nil {
		d.first = denial
	}
	isNew := !d.known[denial]
	d.known[denial] = true
	return isNew
}

// untilDenied runs do. At the first Denial that concerns accepts, it cancels do and returns that
// Denial.
func (c *Conn) untilDenied(ctx context.Context, concerns func(Denial) bool, do func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	notify := func(d Denial) {
		if concerns(d) {
			cancel(d)
		}
	}
	c.denials.mu.Lock()
	c.denials.waiting[&notify] = true
	c.denials.mu.Unlock()
	err := do(ctx)
	c.denials.mu.Lock()
	delete(c.denials.waiting, &notify)
	c.denials.mu.Unlock()
	if denial, ok := errors.AsType[Denial](context.Cause(ctx)); ok {
		return denial
	}
	return err
}

// Settle returns once the server has handled all that was sent, and its denials are known.
func (c *Conn) Settle(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, ReplyTimeout)
	defer cancel()
	if err := c.FlushWithContext(ctx); err != nil {
		return err
	}
	for ; ctx.Err() == nil; wait.Sleep(ctx, time.Millisecond) {
		last := c.LastError()
		c.denials.mu.Lock()
		handled := c.denials.handled
		c.denials.mu.Unlock()
		if !errors.Is(last, nats.ErrPermissionViolation) || errors.Is(handled, last) {
			return nil
		}
	}
	return ctx.Err()
}

// Denied returns the connection's first Denial, or nil.
func (c *Conn) Denied() error {
	c.denials.mu.Lock()
	defer c.denials.mu.Unlock()
	return c.denials.first
}

// Send publishes msg, and returns once the server has taken it, or with a Denial.
func (c *Conn) Send(ctx context.Context, msg *nats.Msg) error {
	return c.untilDenied(ctx, func(d Denial) bool { return d == Denial{Subject: msg.Subject} }, func(ctx context.Context) error {
		if err := c.PublishMsg(msg); err != nil {
			return err
		}
		return c.Settle(ctx)
	})
}

// checkInbox returns the Denial of a connection whose inbox is still denied. If the inbox has been
// allowed since, it closes the connection, because the client subscribes to its inbox only once.
func (c *Conn) checkInbox(ctx context.Context) error {
	c.denials.mu.Lock()
	denied := c.denials.known[inboxDenial]
	c.denials.mu.Unlock()
	if !denied {
		return nil
	}
	err := c.untilDenied(ctx, func(d Denial) bool { return d == inboxDenial }, func(ctx context.Context) error {
		trial, err := c.SubscribeSync(nats.NewInbox() + ".*")
		if err != nil {
			return err
		}
		return errors.Join(trial.Unsubscribe(), c.Settle(ctx))
	})
	if err != nil {
		return err
	}
	c.Close()
	return nats.ErrConnectionClosed
}

// MayPublish returns the Denial that publishing on subject would get, or nil. No subscriber
// receives its test message: that has a reserved reply subject, so the server drops it after
// checking the permissions.
func (c *Conn) MayPublish(ctx context.Context, subject string) error {
	return c.Send(ctx, &nats.Msg{Subject: subject, Reply: "_R_.kinetrace.check"})
}
