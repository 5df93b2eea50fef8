package rest

import (
	"slices"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func accountOperations(t table) {
	t.add("users/get-authenticated", userOnly, getOwnProfile)
	t.add("users/get-by-username", anyone, on(userInPath, getProfile))
	t.add("users/get-by-id", anyone, on(userByID, getProfile))
	t.add("users/list-emails-for-authenticated-user", userOnly, listOwnEmails)
	t.add("orgs/get", anyone, on(orgInPath, getOrg))
	t.add("orgs/list-for-authenticated-user", userOnly, func(c *call) error { return list(c, c.ownOrgs(), c.Org) })
	t.add("orgs/list-memberships-for-authenticated-user", userOnly, listOwnMemberships)
	t.add("orgs/get-membership-for-authenticated-user", userOnly, on(orgInPath, func(c *call, org *forge.Account) error {
		return c.answerMembership(org, c.Caller.Account)
	}))
	t.add("orgs/list-members", forge.NeedMembersRead, on(orgInPath, listMembers))
	t.add("orgs/check-membership-for-user", forge.NeedMembersRead, on(orgInPath, checkMember))
	t.add("orgs/get-membership-for-user", forge.NeedMembersRead, on(orgInPath, getMembership))
	t.add("orgs/remove-member", forge.NeedMembersWrite, on(orgInPath, removeMember))
	t.add("orgs/remove-membership-for-user", forge.NeedMembersWrite, on(orgInPath, removeMember))
	t.add("orgs/list-public-members", anyone, on(orgInPath, func(c *call, org *forge.Account) error { return list(c, org.PublicMembers, c.User) }))
	t.add("orgs/list-for-user", anyone, on(userInPath, func(c *call, user *forge.Account) error {
		return list(c, lists.Where(c.Forge.Accounts, func(org *forge.Account) bool { return slices.Contains(org.PublicMembers, user) }), c.Org)
	}))
	t.add("orgs/check-public-membership-for-user", anyone, on(orgInPath, func(c *call, org *forge.Account) error {
		return c.check(slices.Contains(org.PublicMembers, c.Forge.Account(c.param("username"))))
	}))
	t.add("orgs/set-public-membership-for-authenticated-user", userOnly, on(orgInPath, publicize(true)))
	t.add("orgs/remove-public-membership-for-authenticated-user", userOnly, on(orgInPath, publicize(false)))
}

func userInPath(c *call) (*forge.Account, error) {
	if account := c.Forge.Account(c.param("username")); account != nil {
		return account, nil
	}
	return nil, forge.NotFound("no account has the login %q", c.param("username"))
}

func userByID(c *call) (*forge.Account, error) {
	if found := lists.Where(c.Forge.Accounts, func(a *forge.Account) bool { return a.ID == c.id("account_id") }); found != nil {
		return found[0], nil
	}
	return nil, forge.NotFound("no account has that id")
}

func orgInPath(c *call) (*forge.Account, error) {
	if account := c.Forge.Account(c.param("org")); account != nil && account.Type == forge.TypeOrg {
		return account, nil
	}
	return nil, forge.NotFound("no organisation has the login %q", c.param("org"))
}

// profileFields are what users and organisations both show by themselves.
type profileFields struct {
	PublicRepos int  `json:"public_repos"`
	PublicGists int  `json:"public_gists"`
	Followers   int  `json:"followers"`
	Following   int  `json:"following"`
	CreatedAt   Time `json:"created_at"`
	UpdatedAt   Time `json:"updated_at"`
}

type profile struct {
	*User
	Name     *string `json:"name"`
	Company  *string `json:"company"`
	Blog     string  `json:"blog"`
	Location *string `json:"location"`
	Email    *string `json:"email"`
	Hireable *bool   `json:"hireable"`
	Bio      *string `json:"bio"`
	profileFields
}

func (c *call) countRepos(owner *forge.Account, private bool) int {
	return len(lists.Where(c.Forge.Repos, func(r *forge.Repo) bool { return r.Owner == owner && r.Private == private }))
}

func (c *call) profileFields(a *forge.Account) profileFields {
	return profileFields{PublicRepos: c.countRepos(a, false), CreatedAt: Time(a.CreatedAt), UpdatedAt: Time(a.CreatedAt)}
}

func (c *call) profile(a *forge.Account) profile {
	return profile{User: c.User(a), profileFields: c.profileFields(a)}
}

func getProfile(c *call, account *forge.Account) error { return c.ok(c.profile(account)) }

func getOwnProfile(c *call) error {
	me, private := c.profile(c.Caller.Account), c.countRepos(c.Caller.Account, true)
	me.UserViewType = "private"
	return c.ok(struct {
		profile
		TotalPrivateRepos int  `json:"total_private_repos"`
		OwnedPrivateRepos int  `json:"owned_private_repos"`
		PrivateGists      int  `json:"private_gists"`
		DiskUsage         int  `json:"disk_usage"`
		Collaborators     int  `json:"collaborators"`
		TwoFactor         bool `json:"two_factor_authentication"`
	}{profile: me, TotalPrivateRepos: private, OwnedPrivateRepos: private, TwoFactor: true})
}

func listOwnEmails(c *call) error {
	return list(c, []*forge.Account{c.Caller.Account}, func(a *forge.Account) any {
		return struct {
			Email      string `json:"email"`
			Primary    bool   `json:"primary"`
			Verified   bool   `json:"verified"`
			Visibility string `json:"visibility"`
		}{a.Email(), true, true, "private"}
	})
}

func getOrg(c *call, org *forge.Account) error { return c.ok(c.fullOrg(org)) }

func (c *call) fullOrg(org *forge.Account) any {
	return struct {
		*Org
		profileFields
		HTMLURL     string `json:"html_url"`
		Type        string `json:"type"`
		ArchivedAt  Time   `json:"archived_at"`
		OrgProjects bool   `json:"has_organization_projects"`
		OwnProjects bool   `json:"has_repository_projects"`
	}{c.Org(org), c.profileFields(org), c.Site.Web + "/" + org.Login, org.Type, Time{}, true, true}
}

func (c *call) ownOrgs() []*forge.Account {
	return lists.Where(c.Forge.Accounts, func(org *forge.Account) bool { return org.HasMember(c.Caller.Account) })
}
