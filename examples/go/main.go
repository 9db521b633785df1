// Command go is an example subscriber: it prints when each action starts and ends.
//
//	go run ./examples/go [URL]
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"

	"github.com/kinetrace/kinetrace/stream/message"
	"github.com/kinetrace/kinetrace/stream/subscribe"
)

func main() {
	options := subscribe.Options{
		Subject: message.EventSubjects(message.DefaultPrefix),
		Ready:   func() { slog.Info("listening") },
		Logger:  slog.Default(),
	}
	if len(os.Args) > 1 {
		options.URL = os.Args[1]
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := subscribe.Watch(ctx, options, report)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func report(m subscribe.Received) (err error) {
	switch m.Type {
	case message.Start:
		_, err = fmt.Printf("%s: %s started\n", m.Camera, m.Label)
	case message.End:
		_, err = fmt.Printf("%s: %s ended after %.1f s (%s)\n", m.Camera, m.Label, m.Offset-m.Since, m.Reason)
	default:
	}
	return err
}
