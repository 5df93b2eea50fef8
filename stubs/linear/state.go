package linear

import (
	"fmt"
	"slices"

	"github.com/forgerig/forgerig/stubs"
)

// Facts implements stubs.Stateful.
func (s *Stub) Facts() []stubs.Fact {
	var facts []stubs.Fact
	s.eachFact(func(r *record, fact stubs.Fact) {
		if !r.archived() {
			facts = append(facts, fact)
		}
	})
	return facts
}

// Created implements stubs.Stateful.
func (s *Stub) Created() map[string]int {
	created := map[string]int{}
	s.eachFact(func(_ *record, fact stubs.Fact) { created[fact.Place]++ })
	return created
}

func (s *Stub) eachFact(visit func(*record, stubs.Fact)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.workspace.labels {
		visit(&l.record, stubs.Fact{Place: "a label in Linear", Text: l.name})
	}
	for _, i := range s.workspace.issues {
		visit(&i.record, stubs.Fact{Place: "an issue of " + i.team.key, Text: i.describe()})
	}
	for _, c := range s.workspace.comments {
		visit(&c.record, stubs.Fact{Place: "a comment on " + c.issue.identifier(), Text: c.body})
	}
}

func (i *issue) describe() string {
	var tags []string
	for _, l := range i.labels {
		tags = append(tags, l.name)
	}
	slices.Sort(tags)
	if i.assignee != nil {
		tags = append(tags, "@"+i.assignee.name)
	}
	text := fmt.Sprintf("%s, priority %d %v: %s", i.state.name, i.priority, tags, i.title)
	if i.description != nil {
		text += ": " + *i.description
	}
	return text
}
