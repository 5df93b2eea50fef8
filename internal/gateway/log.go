package gateway

import (
	"log/slog"

	"github.com/forgerig/forgerig/ledger"
)

// Log is a ledger.Sink that writes one line for each request. It leaves out queries, headers and bodies.
type Log struct{ Logger *slog.Logger }

// Begin implements ledger.Sink.
func (Log) Begin(*ledger.Entry) {}

// Update implements ledger.Sink.
func (Log) Update(*ledger.Entry) {}

// Finish implements ledger.Sink.
func (l Log) Finish(e *ledger.Entry) {
	request := []any{"method", e.Method, "host", e.Host, "path", e.Path, "status", e.Status}
	if e.Rule == "" {
		l.Logger.Info("request", request...)
		return
	}
	l.Logger.Warn("request", append(request, "rule", e.Rule, "hint", e.Hint)...)
}
