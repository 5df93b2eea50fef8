package harness

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
)

// The faults that break the connection, whatever the service.
const (
	FaultReset        = "reset"
	FaultStall        = "stall"
	FaultTruncate     = "truncate"
	FaultLoseResponse = "lose-response"
)

// Always is the Times that keeps a fault or a pause for every request that matches.
const Always = -1

var (
	connectionFaults = []string{FaultReset, FaultStall, FaultTruncate, FaultLoseResponse}
	serviceFaults    = []string{
		stubs.FaultRateLimit, stubs.FaultSecondaryLimit, stubs.FaultExpiredToken, stubs.FaultOverloaded,
		stubs.FaultStreamError, stubs.FaultCutStream, stubs.FaultLength, stubs.FaultBadArguments, stubs.FaultSlow,
	}
)

// Fault is a failure to inject.
type Fault struct {
	// Kind is a status such as "502", or a name such as "rate-limit" or "lose-response".
	Kind string
	// Skip is how many matching requests pass first.
	Skip int
	// Times is how many requests fail. The default is one. If fewer come, the unused check fails.
	Times int
	// Wait is how long a limit asks the client to wait, a stall lasts, or a slow token takes.
	Wait time.Duration
}

// Pause holds requests in flight until Resume.
type Pause struct {
	// Skip is how many matching requests pass first.
	Skip int
	// Times is how many requests are held. The default is Always. If fewer come, the unused check fails.
	Times int
	// Response lets the request take effect, and holds its answer.
	Response bool
}

// trap is a fault or a pause, waiting for its request.
type trap struct {
	label       string // as a script would write it
	filter      ledger.Filter
	skip, times int
	seen, fired int

	fault stubs.Fault

	// released is nil for a fault, and closed when a pause is over.
	released     chan struct{}
	holdResponse bool
}

type traps struct {
	mu  sync.Mutex
	all []*trap
}

// Fault makes the next request that matches the filter fail.
func (r *Rig) Fault(fault Fault, filter ...string) error {
	t := &trap{label: "fault " + fault.Kind, skip: fault.Skip, times: max(fault.Times, 1), fault: stubs.Fault{Kind: fault.Kind, Wait: fault.Wait}}
	if fault.Times == Always {
		t.times = Always
	}
	if fault.Wait < 0 {
		return errors.New("the wait of a fault cannot be negative")
	} else if fault.Wait > 0 && fault.Kind != FaultStall && slices.Contains(connectionFaults, fault.Kind) {
		return fmt.Errorf("the fault %s takes no --wait; for a late answer, use stall", fault.Kind)
	}
	if status, err := strconv.Atoi(fault.Kind); err == nil {
		if status < 400 || status > 599 {
			return fmt.Errorf("the status of a fault must be from 400 to 599, not %d", status)
		}
		t.fault.Kind, t.fault.Status = stubs.FaultStatus, status
	} else if kinds := slices.Concat(connectionFaults, serviceFaults); !slices.Contains(kinds, fault.Kind) {
		return fmt.Errorf("unknown fault %q%s", fault.Kind, suggest.Hint(fault.Kind, kinds))
	}
	return r.setTrap(t, filter)
}

// faultLabels returns every value that an entry's fault can have.
func faultLabels() []string {
	kinds := slices.Concat(connectionFaults, serviceFaults)
	for status := 400; status < 600; status++ {
		kinds = append(kinds, strconv.Itoa(status))
	}
	return kinds
}

// Pause holds the requests that match the filter. Each is in the ledger while it is held.
func (r *Rig) Pause(pause Pause, filter ...string) error {
	t := &trap{label: "pause", skip: pause.Skip, times: pause.Times, released: make(chan struct{}), holdResponse: pause.Response}
	if pause.Times <= 0 {
		t.times = Always
	}
	return r.setTrap(t, filter)
}

// Resume ends every pause, and lets the held requests go on.
func (r *Rig) Resume() error {
	r.traps.mu.Lock()
	defer r.traps.mu.Unlock()
	err := errors.New("nothing is paused")
	for _, t := range r.traps.all {
		if t.released != nil && !t.isReleased() {
			close(t.released)
			err = nil
		}
	}
	return err
}

// Holding reports whether a request may be held for good: by a pause in force, or by a stall with no end.
func (r *Rig) Holding() bool {
	if r.isPaused() {
		return true
	}
	r.traps.mu.Lock()
	defer r.traps.mu.Unlock()
	return slices.ContainsFunc(r.traps.all, func(t *trap) bool { return t.fault.Kind == FaultStall && t.fault.Wait == 0 && t.fired > 0 })
}

func (r *Rig) isPaused() bool {
	r.traps.mu.Lock()
	defer r.traps.mu.Unlock()
	return slices.ContainsFunc(r.traps.all, func(t *trap) bool { return t.released != nil && !t.isReleased() })
}

func (r *Rig) setTrap(t *trap, words []string) (err error) {
	if t.filter, err = r.Filter(words...); err != nil {
		return err
	}
	if key := t.filter.OnResponse(); key != "" {
		return fmt.Errorf("the filter cannot use %q, which is unknown until the request is answered", key)
	}
	if name := t.filter.Service; name != "" {
		target := r.services.named(name)
		if target == nil {
			return fmt.Errorf("only requests to a stub can be held or made to fail, and %s is none: name the service behind it", name)
		}
		if !t.suits(target) {
			return fmt.Errorf("%s has no fault %q", name, t.fault.Kind)
		}
	}
	r.traps.mu.Lock()
	defer r.traps.mu.Unlock()
	r.traps.all = append(r.traps.all, t)
	return nil
}

// spring returns the first pause and the first fault that are due for a request, if any.
func (r *Rig) spring(e *ledger.Entry, target *service) (pause, fault *trap) {
	r.traps.mu.Lock()
	defer r.traps.mu.Unlock()
	for _, t := range r.traps.all {
		if t.fired == t.times || t.isReleased() || !t.suits(target) || !r.ledger.Matches(t.filter, e) {
			continue
		}
		due := &fault
		if t.released != nil {
			due = &pause
		}
		if t.seen++; t.seen > t.skip && *due == nil {
			*due = t
			t.fired++
		}
	}
	return pause, fault
}

func (t *trap) suits(target *service) bool {
	return !slices.Contains(serviceFaults, t.fault.Kind) || target.Simulates(t.fault.Kind)
}

func (t *trap) isReleased() bool {
	select {
	case <-t.released:
		return true
	default:
		return false
	}
}

func (r *Rig) unusedTraps() []ledger.Finding {
	r.traps.mu.Lock()
	defer r.traps.mu.Unlock()
	var findings []ledger.Finding
	for _, t := range r.traps.all {
		message := fmt.Sprintf("`%s %s` ", t.label, t.filter)
		switch {
		case t.fired >= max(t.times, 1):
			continue
		case t.fired > 0:
			message += fmt.Sprintf("fired for %d of its %d requests; for any number, write --times always", t.fired, t.times)
		case t.seen > 0:
			message += fmt.Sprintf("never fired: the %d that matched were skipped or met an earlier fault", t.seen)
		default:
			message += "never fired"
		}
		findings = append(findings, ledger.Finding{Check: ledger.CheckUnused, Message: message})
	}
	return findings
}
