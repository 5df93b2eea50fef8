package container

import (
	"sync"

	"github.com/forgerig/forgerig/internal/tunnel"
	"github.com/forgerig/forgerig/ledger"
)

// The methods of ledger.Sink. Each returns only when the rig's ledger has the entry, so entries
// keep their one order, and are there before the client has its answer.
const (
	begin  tunnel.Func[ledger.Entry, ledger.Entry] = "begin"
	update tunnel.Func[change, tunnel.None]        = "update"
)

// change is an entry without what the rig has already: the request, and the start of the response.
type change struct {
	Entry ledger.Entry
	// Finished entries carry their whole response, which may have been rewritten.
	Finished bool
}

// remoteSink is the rig's ledger, as the gateway in its container sees it. Calls fail only for
// a rig that has gone.
type remoteSink struct {
	rig *tunnel.Tunnel
	// sent holds how much of each streaming response the rig has, by sequence number.
	sent sync.Map
}

func (s *remoteSink) Begin(e *ledger.Entry) {
	stamped, _ := begin.Call(s.rig, *e)
	e.V, e.Seq, e.Time = stamped.V, stamped.Seq, stamped.Time
}

func (s *remoteSink) Update(e *ledger.Entry) {
	c := change{Entry: *e}
	if sent, ok := s.sent.Swap(e.Seq, len(e.Response)); ok {
		c.Entry.Response = e.Response[sent.(int):]
	}
	s.send(c)
}

func (s *remoteSink) Finish(e *ledger.Entry) {
	s.sent.Delete(e.Seq)
	s.send(change{Entry: *e, Finished: true})
}

func (s *remoteSink) send(c change) {
	c.Entry.Header, c.Entry.Body = nil, nil
	_, _ = update.Call(s.rig, c)
}

// serveSink passes what a remoteSink sends on to the rig's own.
func serveSink(t *tunnel.Tunnel, sink ledger.Sink) {
	var open sync.Map // of *ledger.Entry, by sequence number
	begin.Handle(t, func(e ledger.Entry) (ledger.Entry, error) {
		sink.Begin(&e)
		open.Store(e.Seq, &e)
		return ledger.Entry{V: e.V, Seq: e.Seq, Time: e.Time}, nil
	})
	update.Handle(t, func(c change) (tunnel.None, error) {
		found, ok := open.Load(c.Entry.Seq)
		if !ok {
			return false, nil
		}
		before, e := found.(*ledger.Entry), &c.Entry
		e.Header, e.Body = before.Header, before.Body
		if c.Finished {
			open.Delete(e.Seq)
			sink.Finish(e)
		} else {
			e.Response = append(before.Response, e.Response...)
			open.Store(e.Seq, e)
			sink.Update(e)
		}
		return true, nil
	})
}
