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
