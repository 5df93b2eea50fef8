package rest

import (
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func teamOperations(t table) {
	t.add("teams/list", forge.NeedMembersRead, on(orgInPath, listTeams))
	t.add("teams/list-for-authenticated-user", userOnly, listOwnTeams)
	t.add("teams/get-by-name", forge.NeedMembersRead, on(teamInPath, func(c *call, team *forge.Team) error { return c.ok(c.fullTeam(team)) }))
	t.add("teams/list-members-in-org", forge.NeedMembersRead, on(teamInPath, listTeamMembers))
	t.add("teams/get-membership-for-user-in-org", forge.NeedMembersRead, on(teamInPath, getTeamMembership))
}

// teamInPath hides a team from whoever cannot see the members of its organisation.
func teamInPath(c *call) (*forge.Team, error) {
	org, err := orgInPath(c)
	if err != nil {
		return nil, err
	}
	if !c.Caller.SeesMembers(org) {
		return nil, forge.NotFound("only a member of %s, or an App with %s, can see its teams", org.Login, forge.NeedMembersRead)
	}
	if team := org.TeamNamed(c.param("team_slug")); team != nil {
		return team, nil
	}
	return nil, forge.NotFound("%s has no team with the slug %q", org.Login, c.param("team_slug"))
}

// Team is a team of an organisation.
type Team struct {
	Name            string  `json:"name"`
	ID              int64   `json:"id"`
	NodeID          string  `json:"node_id"`
	Slug            string  `json:"slug"`
	Description     *string `json:"description"`
	Privacy         string  `json:"privacy"`
	URL             string  `json:"url"`
	HTMLURL         string  `json:"html_url"`
	MembersURL      string  `json:"members_url"`
	RepositoriesURL string  `json:"repositories_url"`
	Type            string  `json:"type"`
	Permission      string  `json:"permission"`
	Parent          *Team   `json:"parent"`
}

// Team renders a team, or nil.
func (v View) Team(t *forge.Team) *Team {
	if t == nil {
		return nil
	}
	path := "/orgs/" + t.Org.Login + "/teams/" + t.Slug
	self := v.Site.API + path
	return &Team{
		Name: t.Slug, ID: t.ID, NodeID: t.NodeID, Slug: t.Slug, Privacy: "closed", Type: "organization", Permission: "push",
		URL: self, HTMLURL: v.Site.Web + path, MembersURL: self + "/members{/member}", RepositoriesURL: self + "/repos",
	}
}

func (c *call) fullTeam(t *forge.Team) any {
	return struct {
		*Team
		CreatedAt Time `json:"created_at"`
		UpdatedAt Time `json:"updated_at"`
		Members   int  `json:"members_count"`
		Repos     int  `json:"repos_count"`
		Org       any  `json:"organization"`
	}{c.Team(t), Time(t.Org.CreatedAt), Time(t.Org.CreatedAt), len(t.Members), c.countRepos(t.Org, true) + c.countRepos(t.Org, false), c.fullOrg(t.Org)}
}

func listTeams(c *call, org *forge.Account) error {
	if err := c.Caller.RequireMember(org); err != nil {
		return err
	}
	return list(c, lists.Where(org.Teams, func(*forge.Team) bool { return c.arg("team_type") != "enterprise" }), c.Team)
}

func listOwnTeams(c *call) error {
	var teams []*forge.Team
	for _, org := range c.ownOrgs() {
		teams = append(teams, lists.Where(org.Teams, func(t *forge.Team) bool { return t.HasMember(c.Caller.Account) })...)
	}
	return list(c, teams, c.fullTeam)
}

// teamRole makes an organisation's owners the maintainers of their teams, as GitHub does.
func teamRole(team *forge.Team, user *forge.Account) string {
	if team.Org.OwnedBy(user) {
		return "maintainer"
	}
	return "member"
}

func listTeamMembers(c *call, team *forge.Team) error {
	return list(c, lists.Where(team.Members, func(user *forge.Account) bool { return c.arg("role") == "all" || c.arg("role") == teamRole(team, user) }), c.User)
}

func getTeamMembership(c *call, team *forge.Team) error {
	user := c.Forge.Account(c.param("username"))
	if !team.HasMember(user) {
		return forge.NotFound("the user is not in the team %s", team.Slug)
	}
	return c.ok(struct {
		State string `json:"state"`
		Role  string `json:"role"`
		URL   string `json:"url"`
	}{"active", teamRole(team, user), c.Team(team).URL + "/memberships/" + user.Login})
}
