package graph

import (
	"errors"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
)

const maxSearchResults = 1000

type searchArgs struct {
	graphql.Page
	Query, Type string
}

type searchPage struct {
	*graphql.Connection
	IssueCount int
}

// search finds nothing where REST would refuse the query, as GitHub does.
func (s *session) search(_ graphql.Root, a searchArgs) (any, error) {
	if a.Type != "ISSUE" && a.Type != "ISSUE_ADVANCED" {
		return nil, graphql.Unmodelled("a search of the type " + a.Type)
	}
	found, err := s.Forge.SearchIssues(s.Caller, a.Query, "", false)
	if refusal, ok := errors.AsType[*forge.Error](err); ok && refusal.Kind == forge.KindInvalid {
		s.dropped = err
	} else if err != nil {
		return nil, err
	}
	// gh asks for the last n, and expects the start of the results.
	if a.Last != nil && a.Before == nil {
		a.First, a.Last = a.Last, nil
	}
	page, err := graphql.Paginate(found[:min(len(found), maxSearchResults)], a.Page)
	return searchPage{page, len(found)}, err
}

func defineSearch(r *graphql.Resolvers) {
	graphql.WithArgs(graphql.Define[*session, graphql.Root](r, "Query"), "search", (*session).search)
}
