package broker

import (
	"fmt"
	"log/slog"
	"sync/atomic"
)

// serverLog adapts slog to the server's logger. A fatal error during start-up
// goes to fatal, where the server's own logger would end the process.
type serverLog struct {
	log     *slog.Logger
	fatal   chan error
	running atomic.Bool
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
	l.log.Error("embedded NATS server", "detail", fmt.Sprintf(format, v...))
}

// Warnf skips start-up, whose warnings are advice on a server config file.
func (l *serverLog) Warnf(format string, v ...any) {
	if l.running.Load() {
		l.log.Warn("embedded NATS server", "detail", fmt.Sprintf(format, v...))
	}
}

func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}
