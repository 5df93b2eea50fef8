package gateway

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/gateway/credential"
	"github.com/forgerig/forgerig/internal/gateway/provider"
)

// workspace is guarded by Gateway.mu.
type workspace struct {
	name      string
	members   map[string]string // subject to role
	providers map[string]credential.Credential
	sandboxes map[string]*sandbox
	route     *route
}

func newWorkspace(name string) *workspace {
	return &workspace{name: name, members: map[string]string{}, providers: map[string]credential.Credential{}, sandboxes: map[string]*sandbox{}}
}

func (g *Gateway) listWorkspaces(c *call) (any, error) {
	visible := maps.Clone(g.workspaces)
	maps.DeleteFunc(visible, func(_ string, w *workspace) bool { return !c.platformAdmin && w.members[c.subject] == "" })
	return describeAll(visible, func(name string, _ *workspace) control.Workspace { return control.Workspace{Name: name} }), nil
}

func (g *Gateway) createWorkspace(c *call) (any, error) {
	message, err := decode[control.Workspace](c)
	if err != nil {
		return nil, err
	}
	if err := checkNew("workspace", message.Name, g.workspaces); err != nil {
		return nil, err
	}
	g.workspaces[message.Name] = newWorkspace(message.Name)
	return nil, nil
}

func (g *Gateway) deleteWorkspace(c *call) (any, error) {
	w := c.workspace
	if w.name == control.DefaultWorkspace {
		return nil, refuse(http.StatusConflict, "the default workspace cannot be deleted")
	}
	if held := slices.Concat(slices.Sorted(maps.Keys(w.sandboxes)), slices.Sorted(maps.Keys(w.providers))); len(held) > 0 {
		return nil, refuse(http.StatusConflict, "the workspace %q still has sandboxes or providers: %s", w.name, strings.Join(held, ", "))
	}
	delete(g.workspaces, w.name)
	return nil, nil
}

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

func (w *workspace) provider(name string) (credential.Credential, error) {
	found, ok := w.providers[name]
	if !ok {
		return found, notFound("provider", name, w.providers)
	}
	return found, nil
}

func listProviders(c *call) (any, error) {
	return describeAll(c.workspace.providers, func(_ string, p credential.Credential) control.Provider { return p.Provider.Provider }), nil
}

func getProvider(c *call) (any, error) {
	found, err := c.workspace.provider(c.PathValue("name"))
	if err != nil {
		return nil, err
	}
	return found.Provider.Provider, nil
}

func createProvider(c *call) (any, error) {
	settings, err := decode[control.Provider](c)
	if err != nil {
		return nil, err
	}
	if err := checkNew("provider", settings.Name, c.workspace.providers); err != nil {
		return nil, err
	}
	created, badSettings := provider.New(settings)
	secret, badSecret := credential.NewSecret(settings.Credential, nil)
	if err := errors.Join(badSettings, badSecret); err != nil {
		return nil, fmt.Errorf("the provider %q: %w", settings.Name, err)
	}
	c.workspace.providers[settings.Name] = credential.Credential{Provider: created, Secret: secret}
	return nil, nil
}

func rotateCredential(c *call) (any, error) {
	message, err := decode[control.Provider](c)
	if err != nil {
		return nil, err
	}
	found, err := c.workspace.provider(c.PathValue("name"))
	if err != nil {
		return nil, err
	}
	if found.Secret, err = credential.NewSecret(message.Credential, found.Secret); err != nil {
		return nil, err
	}
	c.workspace.providers[found.Name] = found
	return nil, nil
}

func deleteProvider(c *call) (any, error) {
	w := c.workspace
	found, err := w.provider(c.PathValue("name"))
	if err != nil {
		return nil, err
	}
	for _, s := range w.sandboxes {
		if slices.Contains(s.Providers, found.Name) {
			return nil, refuse(http.StatusConflict, "the sandbox %q uses the provider %q", s.Name, found.Name)
		}
	}
	if w.route != nil && w.route.Provider == found.Name {
		w.route = nil
	}
	delete(w.providers, found.Name)
	return nil, nil
}
