package github

import (
	"context"

	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs/github/internal/hooks"
)

type (
	// Selector picks a webhook event.
	Selector = hooks.Selector
	// Job is a job of a GitHub Actions workflow.
	Job = hooks.Job
)

// SendEvent delivers a past event to the hooks that get it, as a new one.
func (s *Stub) SendEvent(selector Selector) error { return s.hooks.Send(selector) }

// Redeliver sends again the delivery whose ledger entry has the given sequence number.
func (s *Stub) Redeliver(seq int) error { return s.hooks.Redeliver(seq) }

// AwaitDeliveries returns once no delivery is queued or in flight.
func (s *Stub) AwaitDeliveries(ctx context.Context) error { return s.hooks.Await(ctx) }

// StartJob writes the files of a job, and returns its NAME=VALUE variables.
func (s *Stub) StartJob(job Job) ([]string, error) { return s.hooks.StartJob(job) }

// CheckDeliveryFilter is CheckFilter for the ledger's webhook entries.
func (s *Stub) CheckDeliveryFilter(f ledger.Filter) error {
	if err := s.checkActors(f); err != nil {
		return err
	}
	return s.hooks.CheckFilter(f)
}
