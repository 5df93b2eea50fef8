package graph

import (
	"errors"
	"fmt"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
)

// payload is the result of any mutation.
type payload struct {
	clientMutationID *string
	subject          any
}

type payloadObject = graphql.Object[*session, payload]

type mutationArgs[I any] struct {
	Input struct {
		ClientMutationID *string
		Own              I `graphql:"inline"`
	}
}

// mutate registers a mutation, and the fields of its payload that hold what change returns.
func mutate[I, T any](r *graphql.Resolvers, name, fields string, change func(*session, I) (T, error)) payloadObject {
	title := strings.ToUpper(name[:1]) + name[1:]
	graphql.WithArgs(graphql.Define[*session, graphql.Root](r, "Mutation"), name, func(s *session, _ graphql.Root, a mutationArgs[I]) (any, error) {
		s.polls = nil
		subject, err := change(s, a.Input.Own)
		if refusal, ok := errors.AsType[*forge.Error](err); ok && refusal.Rule == "role" && refusal.Kind != forge.KindInvalid {
			message := fmt.Sprintf("%s does not have the correct permissions to execute `%s`", s.Caller.Login(), title)
			return nil, (&apiError{Type: "FORBIDDEN", Message: message}).because(err)
		}
		return payload{a.Input.ClientMutationID, subject}, err
	})
	o := graphql.Define[*session, payload](r, title+"Payload")
	o.Get("clientMutationId", func(p payload) any { return p.clientMutationID })
	for field := range strings.FieldsSeq(fields) {
		switch {
		case field == "actor":
			o.Ask(field, func(s *session, _ payload) any { return s.Caller.Account })
		case strings.HasSuffix(field, "Edge"):
			o.Get(field, func(p payload) any { return graphql.Edge{Node: p.subject, Cursor: postKey(p.subject)} })
		default:
			o.Get(field, func(p payload) any { return p.subject })
		}
	}
	return o
}

// on finds the node that a mutation is about, changes it and returns it.
func on[T any](s *session, typeName, id string, change func(T) error) (T, error) {
	node, err := nodeAs[T](s, typeName, id)
	if err != nil {
		return node, err
	}
	return node, change(node)
}

// within finds a node, and returns what a mutation makes in it.
func within[T, U any](s *session, typeName, id string, create func(T) (U, error)) (made U, _ error) {
	node, err := nodeAs[T](s, typeName, id)
	if err != nil {
		return made, err
	}
	return create(node)
}

func (s *session) onPull(id string, change func(*forge.Pull) error) (*forge.Issue, error) {
	return on(s, "PullRequest", id, func(i *forge.Issue) error { return change(i.Pull) })
}

// given leaves a field alone if the input is null or absent.
func given[T any](value *T) forge.Optional[T] {
	if value == nil {
		return forge.Optional[T]{}
	}
	return forge.Some(*value)
}

// restValue turns a value of one of GraphQL's enums into REST's.
func restValue(enum string) string { return strings.ToLower(enum) }
