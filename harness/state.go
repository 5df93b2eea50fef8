package harness

import (
	"maps"
	"slices"

	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
)

// Facts describes what the forges hold now, in a form that can be compared between runs.
func (r *Rig) Facts() []stubs.Fact {
	var facts []stubs.Fact
	for _, s := range r.services.all {
		if stateful, ok := s.Service.(stubs.Stateful); ok {
			facts = append(facts, stateful.Facts()...)
		}
	}
	for i := range facts {
		facts[i].Text = r.ledger.Secrets.Redact(facts[i].Text)
	}
	return facts
}

// Created counts what has been created on the forges since the rig started, by place.
func (r *Rig) Created() map[string]int {
	created := map[string]int{}
	for _, s := range r.services.all {
		if stateful, ok := s.Service.(stubs.Stateful); ok {
			maps.Copy(created, stateful.Created())
		}
	}
	return created
}

// Suits reports whether a kind of fault can happen to a request like e.
func (r *Rig) Suits(kind string, e *ledger.Entry) bool {
	target := r.services.named(e.Service)
	return target != nil && (!slices.Contains(serviceFaults, kind) || target.Simulates(kind))
}
