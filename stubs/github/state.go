package github

import "github.com/forgerig/forgerig/stubs"

// Facts implements stubs.Stateful.
func (s *Stub) Facts() (facts []stubs.Fact) {
	_ = s.forge.Read(func() error { facts = s.forge.Facts(); return nil })
	return facts
}

// Created implements stubs.Stateful.
func (s *Stub) Created() (created map[string]int) {
	_ = s.forge.Read(func() error { created = s.forge.Created(); return nil })
	return created
}
