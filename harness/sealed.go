package harness

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"

	"github.com/forgerig/forgerig/internal/seal"
	"github.com/forgerig/forgerig/ledger"
)

// maxHints keeps a program that tries many ports from burying the failure.
const maxHints = 3

// listenSealed puts the front door behind every name and address of the seal.
func (r *Rig) listenSealed() (err error) {
	if !r.config.Sealed {
		return nil
	}
	if r.sealed, err = seal.Captured(); err != nil {
		return err
	} else if r.sealed == nil {
		return errors.New("a rig can be sealed only in a process that the sealed backend started")
	}
	r.server.Serve(r.sealed.HTTP, r.Handler())
	r.server.ServeTLS(r.sealed.HTTPS, r.Handler())
	r.sealed.Watch(r.recordAttempt)
	return nil
}

// settle brings the ledger up to date with what a sealed program tried and the front door never saw.
func (r *Rig) settle() {
	if r.sealed != nil {
		r.sealed.Settle()
	}
}

func (r *Rig) recordAttempt(attempt seal.Attempt) {
	host := attempt.Host
	if !attempt.Answered {
		host = net.JoinHostPort(host, strconv.Itoa(attempt.Port))
	} else if r.services.serving(host) != nil || r.hasStrayed(host) {
		return
	}
	r.ledger.Add(ledger.Entry{
		Call: ledger.Call{Service: ledger.Stray, Method: attempt.Protocol, Host: host},
		Note: ledger.Note{Rule: "unknown-host", Check: ledger.CheckStray, Hint: "no stub serves " + host},
	})
}

// hasStrayed reports whether a request has told of a host already, and in more detail.
func (r *Rig) hasStrayed(host string) bool {
	for e := range r.ledger.Find(ledger.Filter{Service: ledger.Stray}) {
		if name, _ := splitHost(e.Host); name == host || e.Host == host {
			return true
		}
	}
	return false
}

// Hints returns what may explain a failure, although it is no failure in itself. It says nothing of the
// ports at which the run's own programs were to listen.
func (r *Rig) Hints(ownPorts ...int) []string {
	if r.sealed == nil {
		return nil
	}
	r.settle()
	var hints []string
	ports := slices.DeleteFunc(slices.Clone(r.sealed.Refused()), func(port int) bool { return r.isWebhookPort(port) || slices.Contains(ownPorts, port) })
	for _, port := range ports[:min(len(ports), maxHints)] {
		hints = append(hints, fmt.Sprintf("hint: a connection to localhost:%d was refused. A sealed run has a loopback of its own: "+
			"to reach that port of the host, put `host_ports: [%[1]d]` in the world", port))
	}
	return hints
}
