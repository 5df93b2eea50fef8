package graph

import (
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func combinedSlug(t *forge.Team) string { return t.Org.Login + "/" + t.Slug }

// team returns the team, null for a user outside its organisation, or the refusal of an App that cannot read members.
func (s *session) team(t *forge.Team) any {
	if t == nil || s.Caller.Installation() == nil && !s.Caller.SeesMembers(t.Org) {
		return nil
	}
	return orError(t, s.Caller.RequireMember(t.Org))
}

type teamsArgs struct {
	graphql.Page
	Query   string
	OrderBy orderBy
	// No team is inside another.
	RootTeamsOnly graphql.Ignored
}

func (s *session) teams(org *forge.Account, a teamsArgs) (any, error) {
	if len(org.Teams) == 0 || s.team(org.Teams[0]) == nil {
		return nothing, nil
	}
	if err := s.Caller.RequireMember(org); err != nil {
		return nil, err
	}
	found := lists.Where(org.Teams, func(t *forge.Team) bool { return containsFold(t.Slug, a.Query) })
	return sortedPage(found, a.OrderBy, a.Page, func(t *forge.Team) graphql.Key { return graphql.Key{Text: t.Slug} })
}

func defineTeams(r *graphql.Resolvers) {
	org := graphql.Define[*session, *forge.Account](r, "Organization")
	graphql.WithArgs(org, "teams", (*session).teams)
	graphql.WithArgs(org, "team", func(s *session, org *forge.Account, a struct{ Slug string }) (any, error) {
		return s.team(org.TeamNamed(a.Slug)), nil
	})

	o := graphql.Define[*session, *forge.Team](r, "Team")
	identify(o, func(t *forge.Team) forge.Node { return t.Node })
	locate(o, func(t *forge.Team) string { return "/orgs/" + t.Org.Login + "/teams/" + t.Slug })
	o.Get("name slug", func(t *forge.Team) any { return t.Slug })
	o.Get("combinedSlug", func(t *forge.Team) any { return combinedSlug(t) })
	o.Get("organization", func(t *forge.Team) any { return t.Org })
	o.Always(nil, "description parentTeam")
	graphql.WithArgs(o, "members", func(s *session, t *forge.Team, a struct {
		graphql.Page
		Query, Membership string
	}) (any, error) {
		return s.people(peopleArgs{Page: a.Page, Query: a.Query}, func(user *forge.Account) bool { return a.Membership != "CHILD_TEAM" && t.HasMember(user) })
	})
}
