package rest

import (
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func collaboratorOperations(t table) {
	t.add("repos/list-collaborators", forge.NeedMetadata, withPushAccess(listCollaborators))
	t.add("repos/check-collaborator", forge.NeedMetadata, withPushAccess(on(userInPath, func(c *call, user *forge.Account) error {
		return c.check(c.repo.IsCollaborator(user))
	})))
	t.add("repos/get-collaborator-permission-level", forge.NeedMetadata, withPushAccess(getPermissionLevel))
	t.add("repos/add-collaborator", forge.NeedAdminWrite, on(userInPath, addCollaborator))
	t.add("repos/remove-collaborator", forge.NeedAdminWrite, on(userInPath, func(c *call, user *forge.Account) error {
		return c.done(c.Forge.RemoveCollaborator(c.Caller, c.repo, user))
	}))
	t.add("repos/list-invitations", forge.NeedAdminRead, listRepoInvitations)
	t.add("repos/list-invitations-for-authenticated-user", userOnly, func(c *call) error {
		return c.listInvitations(func(i *forge.Invitation) bool { return i.Invitee == c.Caller.Account })
	})
	t.add("repos/accept-invitation-for-authenticated-user", userOnly, answerInvitation(true))
	t.add("repos/decline-invitation-for-authenticated-user", userOnly, answerInvitation(false))
}

// withPushAccess keeps who can do what from those who can only read.
func withPushAccess(next handler) handler {
	return func(c *call) error {
		switch err := c.Caller.Require(c.repo, forge.NeedMetadata, forge.RoleWrite); {
		case err == nil:
			return next(c)
		case c.Caller.RequireUser() == nil:
			return forge.Refuse(forge.KindForbidden, "role", "Must have push access to view repository collaborators.")
		default:
			return err
		}
	}
}

type collaborator struct {
	*User
	Permissions *RolePermissions `json:"permissions"`
	RoleName    string           `json:"role_name"`
}

func (c *call) collaborator(user *forge.Account) collaborator {
	role := c.repo.RoleOf(user)
	if user.Type == forge.TypeBot {
		role = forge.RoleNone // an App's access is no role
	}
	wire := collaborator{c.User(user), rolePermissions(role), role.String()}
	if role == forge.RoleNone {
		wire.RoleName = ""
	}
	return wire
}

func listCollaborators(c *call) error {
	least := forge.ParseRole(c.arg("permission"))
	return list(c, lists.Where(c.Forge.Accounts, func(user *forge.Account) bool {
		direct := c.repo.Collaborators[user] > forge.RoleNone
		fits := map[string]bool{"all": true, "direct": direct || user == c.repo.Owner, "outside": direct && !c.repo.Owner.HasMember(user)}
		return c.repo.IsCollaborator(user) && c.repo.RoleOf(user) >= least && fits[c.arg("affiliation")]
	}), c.collaborator)
}

func getPermissionLevel(c *call) error {
	user := c.Forge.Account(c.param("username"))
	if user == nil || user.Type == forge.TypeOrg {
		return forge.Refuse(forge.KindNotFound, "not-found", c.param("username")+" is not a user")
	}
	wire := c.collaborator(user)
	legacy := map[string]string{"": "none", "read": "read", "triage": "read", "write": "write", "maintain": "write", "admin": "admin"}
	return c.ok(struct {
		Permission string       `json:"permission"`
		RoleName   string       `json:"role_name"`
		User       collaborator `json:"user"`
	}{legacy[wire.RoleName], wire.RoleName, wire})
}

type invitation struct {
	ID          int64  `json:"id"`
	NodeID      string `json:"node_id"`
	Repository  *Repo  `json:"repository"`
	Invitee     *User  `json:"invitee"`
	Inviter     *User  `json:"inviter"`
	Permissions string `json:"permissions"`
	CreatedAt   Time   `json:"created_at"`
	URL         string `json:"url"`
	HTMLURL     string `json:"html_url"`
}

func (v View) invitation(i *forge.Invitation) invitation {
	return invitation{
		i.ID, i.NodeID, v.Repo(i.Repo), v.User(i.Invitee), v.User(i.Inviter), i.Role.String(), Time(i.CreatedAt),
		v.Site.API + "/user/repository_invitations/" + itoa(i.ID), v.RepoPage(i.Repo) + "/invitations",
	}
}

func addCollaborator(c *call, user *forge.Account) error {
	var in struct {
		Permission string `json:"permission"`
	}
	if err := c.decode(&in); err != nil {
		return err
	}
	invited, err := c.Forge.AddCollaborator(c.Caller, c.repo, user, in.Permission)
	if invited == nil {
		return c.done(err)
	}
	return c.created(c.invitation(invited))
}

func (c *call) listInvitations(keep func(*forge.Invitation) bool) error {
	return list(c, lists.Where(c.Forge.Invitations, func(i *forge.Invitation) bool { return !i.Repo.Deleted && keep(i) }), c.invitation)
}

func listRepoInvitations(c *call) error {
	if err := c.Caller.Require(c.repo, forge.NeedAdminRead, forge.RoleAdmin); err != nil {
		return err
	}
	return c.listInvitations(func(i *forge.Invitation) bool { return i.Repo == c.repo })
}

func answerInvitation(accept bool) handler {
	return func(c *call) error { return c.done(c.Forge.AnswerInvitation(c.Caller, c.id("invitation_id"), accept)) }
}
