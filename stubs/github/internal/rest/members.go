package rest

import (
	"net/http"
	"net/url"
	"slices"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func publicize(public bool) func(*call, *forge.Account) error {
	return func(c *call, org *forge.Account) error {
		return c.done(c.Forge.Publicize(c.Caller, org, c.Forge.Account(c.param("username")), public))
	}
}

// Membership is a user's place in an organisation.
type Membership struct {
	URL             string `json:"url"`
	State           string `json:"state"`
	Role            string `json:"role"`
	OrganizationURL string `json:"organization_url"`
	Organization    *Org   `json:"organization"`
	User            *User  `json:"user"`
}

func memberRole(org, user *forge.Account) string {
	if slices.Contains(org.Owners, user) {
		return "admin"
	}
	return "member"
}

// Membership renders a member's place.
func (v View) Membership(org, user *forge.Account) Membership {
	wire := v.Org(org)
	return Membership{wire.URL + "/memberships/" + user.Login, "active", memberRole(org, user), wire.URL, wire, v.User(user)}
}

func (c *call) answerMembership(org, user *forge.Account) error {
	if !org.HasMember(user) {
		return forge.NotFound("the user is no member of %s", org.Login)
	}
	return c.ok(c.Membership(org, user))
}

func listOwnMemberships(c *call) error {
	orgs := lists.Where(c.ownOrgs(), func(*forge.Account) bool { return c.arg("state") != "pending" })
	return list(c, orgs, func(org *forge.Account) Membership { return c.Membership(org, c.Caller.Account) })
}

func listMembers(c *call, org *forge.Account) error {
	members := org.Members
	if !c.Caller.SeesMembers(org) {
		members, c.reply.hint = org.PublicMembers, "outsiders, and an App that lacks members=read, see only public members"
	}
	return list(c, lists.Where(members, func(user *forge.Account) bool {
		return c.arg("filter") == "all" && (c.arg("role") == "all" || c.arg("role") == memberRole(org, user))
	}), c.User)
}

func checkMember(c *call, org *forge.Account) error {
	if !c.Caller.SeesMembers(org) {
		c.reply.hint = "outsiders, and an App that lacks members=read, can ask only about public members"
		return c.redirect(http.StatusFound, c.Org(org).URL+"/public_members/"+url.PathEscape(c.param("username")))
	}
	return c.check(org.HasMember(c.Forge.Account(c.param("username"))))
}

func getMembership(c *call, org *forge.Account) error {
	if err := c.Caller.RequireMember(org); err != nil {
		return err
	}
	return c.answerMembership(org, c.Forge.Account(c.param("username")))
}

func removeMember(c *call, org *forge.Account) error {
	user, err := userInPath(c)
	if err != nil {
		return err
	}
	return c.done(c.Forge.RemoveMember(c.Caller, org, user))
}
