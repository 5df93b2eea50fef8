package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/forgerig/forgerig/internal/proctree"
)

// signalError is the cause of a context that a signal cancelled.
type signalError struct{ signal syscall.Signal }

func (e signalError) Error() string { return "stopped by signal: " + e.signal.String() }

// withSignals cancels the context on SIGINT, SIGTERM and SIGHUP, so that commands can clean up.
func withSignals(parent context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, proctree.StopSignals...)
	go func() {
		select {
		case received := <-signals:
			number, _ := received.(syscall.Signal)
			cancel(signalError{number})
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}
