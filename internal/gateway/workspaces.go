package gateway

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/gateway/credential"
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
