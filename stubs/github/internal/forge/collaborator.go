package forge

import (
	"cmp"
	"time"

	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// Invitation asks a user to become a collaborator. It gives no access until it is accepted.
type Invitation struct {
	Node
	Repo             *Repo
	Invitee, Inviter *Account
	Role             Role
	CreatedAt        time.Time
}

// CollaboratorChanged is a user's joining or leaving a repository, or a change of their role.
type CollaboratorChanged struct {
	Change
	Member *Account
}

// MembershipChanged is a user's leaving an organisation.
type MembershipChanged struct {
	Change
	Org, Member *Account
}

// AddCollaborator gives a role to a member or a collaborator at once. Anybody else gets an invitation.
func (f *Forge) AddCollaborator(c *Caller, repo *Repo, user *Account, roleName string) (*Invitation, error) {
	if err := c.Require(repo, NeedAdminWrite, RoleAdmin); err != nil {
		return nil, err
	}
	refuse := func(message string) (*Invitation, error) {
		return nil, Invalid("collaborator-invalid", FieldError{Resource: "Repository", Code: "custom", Message: message})
	}
	role := ParseRole(cmp.Or(roleName, "push"))
	if repo.Owner.Type == TypeUser && role != RoleNone {
		role = RoleWrite // a user's repository has no other role to give
	}
	switch {
	case role == RoleNone:
		return refuse("Role `" + roleName + "` not found")
	case user == repo.Owner:
		return refuse("Repository owner cannot be a collaborator")
	case user.Type != TypeUser:
		return refuse("Only users can be collaborators")
	case repo.Owner.HasMember(user) && role < RoleWrite:
		return refuse("Cannot assign " + user.Login + " permission of " + role.String())
	case repo.IsCollaborator(user):
		f.setRole(c, repo, user, role)
		return nil, nil
	}
	invitation := lists.First(f.Invitations, func(i *Invitation) bool { return i.Repo == repo && i.Invitee == user })
	if invitation == nil {
		invitation = &Invitation{Repo: repo, Invitee: user, Inviter: c.Account, CreatedAt: f.Now()}
		invitation.Node = f.newNode("RI", invitation)
		f.Invitations = append(f.Invitations, invitation)
	}
	invitation.Role = role
	return invitation, nil
}

// setRole changes a user's direct role, and takes their issues from them if they lose all access.
func (f *Forge) setRole(c *Caller, repo *Repo, user *Account, role Role) {
	was, action := repo.Collaborators[user], "edited"
	if repo.Collaborators[user] = role; role == RoleNone {
		delete(repo.Collaborators, user)
		action = "removed"
	} else if was == RoleNone {
		action = "added"
	}
	if was != role {
		f.emit(CollaboratorChanged{c.change(repo, action), user})
	}
	if !repo.IsCollaborator(user) {
		for _, issue := range repo.Issues {
			f.setAssignees(c, issue, lists.Without(issue.Assignees, user))
		}
	}
}

// RemoveCollaborator takes away a direct role. Users may always remove themselves.
func (f *Forge) RemoveCollaborator(c *Caller, repo *Repo, user *Account) error {
	if c.Account != user {
		if err := c.Require(repo, NeedAdminWrite, RoleAdmin); err != nil {
			return err
		}
	}
	f.Invitations = lists.Where(f.Invitations, func(i *Invitation) bool { return i.Repo != repo || i.Invitee != user && i.Inviter != user })
	f.setRole(c, repo, user, RoleNone)
	return nil
}

// AnswerInvitation accepts or declines one of the caller's invitations.
func (f *Forge) AnswerInvitation(c *Caller, id int64, accept bool) error {
	invitation, ok := byID(f.Invitations, id)
	if !ok || invitation.Invitee != c.Account || invitation.Repo.Deleted {
		return NotFound("%s has no invitation %d", c.Login(), id)
	}
	if f.Invitations = lists.Without(f.Invitations, invitation); accept {
		f.setRole(c, invitation.Repo, c.Account, invitation.Role)
	}
	return nil
}

// SeesMembers reports whether the caller may know who belongs to an organisation, beyond its PublicMembers.
func (c *Caller) SeesMembers(org *Account) bool {
	c.note(NeedMembersRead)
	if installation := c.Installation(); installation != nil {
		return installation.Account == org && c.Token.Permissions.Allow(NeedMembersRead)
	}
	return org.HasMember(c.Account)
}

// RequireMember refuses a caller for whom SeesMembers is false.
func (c *Caller) RequireMember(org *Account) error {
	switch {
	case c.SeesMembers(org):
		return nil
	case c.Account == nil:
		return ErrAnonymous()
	case c.Installation() != nil:
		return c.lacks(NeedMembersRead)
	}
	return Refuse(KindForbidden, "role", "You must be a member of "+org.Login+" to see membership information.")
}

// RemoveMember takes a user out of an organisation and its repositories.
func (f *Forge) RemoveMember(c *Caller, org, user *Account) error {
	c.note(NeedMembersWrite)
	switch installation := c.Installation(); {
	case c.Account == nil:
		return ErrAnonymous()
	case installation != nil && (installation.Account != org || !c.Token.Permissions.Allow(NeedMembersWrite)):
		return c.lacks(NeedMembersWrite)
	case installation == nil && !org.OwnedBy(c.Account):
		return Refuse(KindForbidden, "role", "You must be an admin to remove an organization member.")
	case !org.HasMember(user):
		return NotFound("%s is no member of %s", user.Login, org.Login)
	case org.OwnedBy(user) && len(org.Owners) == 1:
		return Refuse(KindForbidden, "last-owner", "You cannot remove the last owner of an organization.")
	}
	org.Members, org.Owners = lists.Without(org.Members, user), lists.Without(org.Owners, user)
	org.PublicMembers = lists.Without(org.PublicMembers, user)
	for _, team := range org.Teams {
		team.Members = lists.Without(team.Members, user)
	}
	f.emit(MembershipChanged{c.change(nil, "member_removed"), org, user})
	for _, repo := range lists.Where(f.Repos, func(r *Repo) bool { return r.Owner == org }) {
		f.setRole(c, repo, user, RoleNone)
	}
	return nil
}

// Publicize shows the caller's own membership to outsiders, or conceals it again.
func (f *Forge) Publicize(c *Caller, org, user *Account, public bool) error {
	if user != c.Account || !org.HasMember(user) {
		return Refuse(KindForbidden, "role", "You can only publicize or conceal your own membership.")
	}
	if org.PublicMembers = lists.Without(org.PublicMembers, user); public {
		org.PublicMembers = append(org.PublicMembers, user)
	}
	return nil
}
