package forge

import (
	"net/http"
	"slices"
	"time"
)

// Message is an event as one hook gets it, however often it is delivered.
type Message struct {
	GUID, Event, Action, Sender string
	// InstallationID and RepoID may be 0.
	InstallationID, RepoID int64
	Payload                []byte
}

// Delivery is one attempt to send a message.
type Delivery struct {
	Node
	Message
	Hook       *Hook
	Redelivery bool
	URL        string
	Header     http.Header
	// Status is 0 if no answer came. Outcome is GitHub's word for how it went.
	Status         int
	Outcome        string
	ResponseHeader http.Header
	Response       []byte
	At             time.Time
	Duration       time.Duration
}

// HookProbed asks for a test delivery. Its action is the event to send: ping or push.
type HookProbed struct {
	Change
	Hook *Hook
}

// RedeliveryAsked asks for a delivery to be made again.
type RedeliveryAsked struct {
	Change
	Delivery *Delivery
}

// ProbeHook sends a hook a ping, or the latest push.
func (f *Forge) ProbeHook(c *Caller, hook *Hook, event string) {
	f.emit(HookProbed{c.change(hook.Repo, event), hook})
}

// Redeliver sends a delivery's message again.
func (f *Forge) Redeliver(delivery *Delivery) { f.emit(RedeliveryAsked{Delivery: delivery}) }

// EndDelivery adds a delivery to its hook's log.
func (f *Forge) EndDelivery(delivery *Delivery) {
	delivery.Node, delivery.At = f.newNode("DLV", delivery), f.Now()
	delivery.Hook.Deliveries = append(delivery.Hook.Deliveries, delivery)
}

// Delivery returns one of the hook's deliveries.
func (h *Hook) Delivery(id int64) (*Delivery, error) {
	if delivery, ok := byID(h.Deliveries, id); ok {
		return delivery, nil
	}
	return nil, NotFound("the hook has no delivery %d", id)
}

// HasAnswered reports whether any delivery has had an answer.
func (h *Hook) HasAnswered() bool {
	return slices.ContainsFunc(h.Deliveries, func(d *Delivery) bool { return d.Status != 0 })
}
