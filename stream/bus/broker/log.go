package broker

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
)

// serverLog adapts slog to the server's logger. It sends a fatal error during start-up to the
// channel fatal, whereas the server's own logger would end the process.
type serverLog struct {
	log     *slog.Logger
	fatal   chan error
	running atomic.Bool
	// writeFailed is called after a failed write, which the server reports only in its log.
	writeFailed func(error)
}

func (l *serverLog) Fatalf(format string, v ...any) {
	if l.running.Load() {
		l.Errorf(format, v...)
		return
	}
	select {
	case l.fatal <- fmt.Errorf(format, v...):
	default:
	}
}

func (l *serverLog) Errorf(format string, v ...any) {
	detail := fmt.Sprintf(format, v...)
	if _, cause, found := strings.Cut(detail, "ritical write error: "); found {
		l.writeFailed(errors.New(cause))
	}
	l.log.Error("embedded NATS server", "detail", detail)
}

// Warnf skips the warnings at start-up that are advice on a server config file.
func (l *serverLog) Warnf(format string, v ...any) {
	detail := fmt.Sprintf(format, v...)
	if strings.Contains(detail, "permission denied") { // the server stops JetStream after this warning
		l.writeFailed(errors.New(detail))
	}
	if l.running.Load() || strings.Contains(strings.ToLower(detail), "stream") {
		l.log.Warn("embedded NATS server", "detail", detail)
	}
}

func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}
