package forge

import (
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// MembershipChanged is a user's leaving an organisation.
type MembershipChanged struct {
	Change
	Org, Member *Account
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
