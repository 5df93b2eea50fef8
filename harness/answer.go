package harness

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
)

// answer serves a recorded request, through whatever pause and fault are set for it.
func (r *Rig) answer(x *ledger.Exchange, req *http.Request, target *service) {
	pause, due := r.spring(&x.Entry, target)
	var fault stubs.Fault
	if due != nil {
		fault = due.fault
	}
	label := faultLabel(fault)

	if pause != nil && !pause.holdResponse {
		hold(req.Context(), x, pause.released)
	}
	if fault.Kind == FaultTruncate || fault.Kind == FaultLoseResponse || pause != nil && pause.holdResponse {
		x.Withhold()
	}

	x.Entry.Fault = label
	switch fault.Kind {
	case FaultReset:
		hangUp()
	case FaultStall:
		stall(req.Context(), x, fault.Wait)
		target.ServeHTTP(x, req)
	case "", FaultTruncate, FaultLoseResponse:
		target.ServeHTTP(x, req)
	default:
		target.ServeFault(x, req, fault)
	}
	x.Entry.Fault = label // the stub may have replaced the whole note

	if pause != nil && pause.holdResponse {
		hold(req.Context(), x, pause.released)
	}
	switch fault.Kind {
	case FaultTruncate:
		x.SendHalf()
		hangUp()
	case FaultLoseResponse:
		hangUp()
	}
	x.Finish()
}

func faultLabel(fault stubs.Fault) string {
	if fault.Kind == stubs.FaultStatus {
		return strconv.Itoa(fault.Status)
	}
	return fault.Kind
}

// hangUp breaks the connection in the way that net/http provides. The entry is closed on the way out.
func hangUp() { panic(http.ErrAbortHandler) }

// hold keeps a request until it is released. If the client gives up first, the request ends there.
func hold[T any](ctx context.Context, x *ledger.Exchange, released <-chan T) {
	x.Publish()
	select {
	case <-released:
	case <-ctx.Done():
		hangUp()
	}
}

// stall holds a request for a time or, given none, until the client gives up.
func stall(ctx context.Context, x *ledger.Exchange, wait time.Duration) {
	var over <-chan time.Time
	if wait > 0 {
		over = time.After(wait)
	}
	hold(ctx, x, over)
}
