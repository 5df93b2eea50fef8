package gateway

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/forgerig/forgerig/internal/gateway/control"
)

func listMembers(c *call) (any, error) {
	return describeAll(c.workspace.members, func(subject, role string) control.Member { return control.Member{Subject: subject, Role: role} }), nil
}

var errAdminRole = refuse(http.StatusForbidden, "only a platform admin gives or takes the admin role")

func setMember(c *call) (any, error) {
	member, err := decode[control.Member](c)
	switch {
	case err != nil:
		return nil, err
	case member.Subject == "":
		return nil, errors.New("a member needs a subject")
	case member.Role != control.RoleAdmin && member.Role != control.RoleUser:
		return nil, fmt.Errorf("the role must be %s or %s, not %q", control.RoleAdmin, control.RoleUser, member.Role)
	case !c.platformAdmin && (member.Role == control.RoleAdmin || c.workspace.members[member.Subject] == control.RoleAdmin):
		return nil, errAdminRole
	}
	c.workspace.members[member.Subject] = member.Role
	return nil, nil
}

func removeMember(c *call) (any, error) {
	w, subject := c.workspace, c.PathValue("name")
	if role := w.members[subject]; role == "" {
		return nil, notFound("member", subject, w.members)
	} else if role == control.RoleAdmin && !c.platformAdmin {
		return nil, errAdminRole
	}
	delete(w.members, subject)
	w.endSandboxes(func(s *sandbox) bool { return s.Owner == subject })
	return nil, nil
}
