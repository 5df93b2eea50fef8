package rest

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

func hookOperations(t table) {
	read, write := forge.NeedHooksRead, forge.NeedHooksWrite
	t.add("repos/list-webhooks", read, listHooks)
	t.add("repos/create-webhook", write, createHook)
	t.add("repos/get-webhook", read, on(repoHook, func(c *call, h *forge.Hook) error { return c.ok(c.Hook(h)) }))
	t.add("repos/update-webhook", write, on(repoHook, updateHook))
	t.add("repos/delete-webhook", write, on(repoHook, func(c *call, h *forge.Hook) error { c.Forge.DeleteHook(h); return c.noContent() }))
	t.add("repos/ping-webhook", read, on(repoHook, probeHook("ping")))
	t.add("repos/test-push-webhook", read, on(repoHook, probeHook("push")))
	t.add("repos/get-webhook-config-for-repo", read, on(repoHook, getHookConfig))
	t.add("repos/update-webhook-config-for-repo", write, on(repoHook, updateHookConfig))
	t.add("repos/list-webhook-deliveries", read, on(repoHook, listDeliveries))
	t.add("repos/get-webhook-delivery", read, on(deliveryOf(repoHook), getDelivery))
	t.add("repos/redeliver-webhook-delivery", write, on(deliveryOf(repoHook), redeliver))

	t.add("apps/get-webhook-config-for-app", appJWT, on(appHook, getHookConfig))
	t.add("apps/update-webhook-config-for-app", appJWT, on(appHook, updateHookConfig))
	t.add("apps/list-webhook-deliveries", appJWT, on(appHook, listDeliveries))
	t.add("apps/get-webhook-delivery", appJWT, on(deliveryOf(appHook), getDelivery))
	t.add("apps/redeliver-webhook-delivery", appJWT, on(deliveryOf(appHook), redeliver))
}

// Hook is a repository's hook or, in a ping, an App's.
type Hook struct {
	Type          string        `json:"type"`
	ID            int64         `json:"id"`
	Name          string        `json:"name"`
	Active        bool          `json:"active"`
	Events        []string      `json:"events"`
	Config        HookConfig    `json:"config"`
	UpdatedAt     Time          `json:"updated_at"`
	CreatedAt     Time          `json:"created_at"`
	AppID         int64         `json:"app_id,omitempty"`
	URL           string        `json:"url,omitempty"`
	TestURL       string        `json:"test_url,omitempty"`
	PingURL       string        `json:"ping_url,omitempty"`
	DeliveriesURL string        `json:"deliveries_url"`
	LastResponse  *HookResponse `json:"last_response,omitempty"`
}

// HookConfig says where and how a hook delivers. Its secret is masked.
type HookConfig struct {
	ContentType string `json:"content_type"`
	InsecureSSL string `json:"insecure_ssl"`
	Secret      string `json:"secret,omitempty"`
	URL         string `json:"url"`
}

// HookResponse is how a hook's last delivery went.
type HookResponse struct {
	Code    *int    `json:"code"`
	Status  string  `json:"status"`
	Message *string `json:"message"`
}

// Hook renders a hook.
func (v View) Hook(h *forge.Hook) Hook {
	wire := Hook{
		Type: "App", ID: h.ID, Name: "web", Active: h.Active, Events: append([]string{}, h.Events...),
		Config: hookConfig(h), UpdatedAt: Time(h.UpdatedAt), CreatedAt: Time(h.CreatedAt),
	}
	if h.App != nil {
		wire.AppID, wire.DeliveriesURL = h.App.ID, v.Site.API+"/app/hook/deliveries"
		return wire
	}
	self := v.RepoURL(h.Repo) + "/hooks/" + itoa(h.ID)
	wire.Type, wire.URL, wire.TestURL, wire.PingURL, wire.DeliveriesURL = "Repository", self, self+"/test", self+"/pings", self+"/deliveries"
	wire.LastResponse = &HookResponse{Status: "unused"}
	if n := len(h.Deliveries); n > 0 {
		last := h.Deliveries[n-1]
		wire.LastResponse = &HookResponse{new(statusCode(last)), "active", &last.Outcome}
		if last.Status == 0 {
			wire.LastResponse.Status = "connection_error"
		} else if last.Status/100 != 2 {
			wire.LastResponse.Status = "misconfigured"
		}
	}
	return wire
}

func hookConfig(h *forge.Hook) HookConfig {
	config := HookConfig{ContentType: h.ContentType, InsecureSSL: "0", URL: h.URL}
	if h.InsecureSSL {
		config.InsecureSSL = "1"
	}
	if h.Secret != "" {
		config.Secret = "********"
	}
	return config
}

// hookConfigEdit is a config as clients send it. InsecureSSL is a string or a number.
type hookConfigEdit struct {
	URL         forge.Optional[string] `json:"url"`
	Secret      forge.Optional[string] `json:"secret"`
	ContentType string                 `json:"content_type"`
	InsecureSSL json.RawMessage        `json:"insecure_ssl"`
}

func (edit *hookConfigEdit) applyTo(s *forge.HookSettings) {
	s.URL, s.Secret, s.ContentType = edit.URL.Or(s.URL), edit.Secret.Or(s.Secret), cmp.Or(edit.ContentType, s.ContentType, "form")
	if edit.InsecureSSL != nil {
		s.InsecureSSL = strings.Trim(string(edit.InsecureSSL), `"`) == "1"
	}
}

// editedSettings applies the body to a hook's settings. A config replaces the whole of the old one, secret included.
func (c *call) editedSettings(old forge.HookSettings) (forge.HookSettings, error) {
	var in struct {
		Name         string                   `json:"name"`
		Config       *hookConfigEdit          `json:"config"`
		Events       forge.Optional[[]string] `json:"events"`
		AddEvents    []string                 `json:"add_events"`
		RemoveEvents []string                 `json:"remove_events"`
		Active       forge.Optional[bool]     `json:"active"`
	}
	if err := c.decode(&in); err != nil {
		return old, err
	}
	if cmp.Or(in.Name, "web") != "web" {
		return old, forge.Invalid("hook-invalid", forge.FieldError{Resource: "Hook", Code: "invalid", Field: "name"}).Because("the only name is web")
	}
	settings := old
	if in.Config != nil {
		settings = forge.HookSettings{}
		in.Config.applyTo(&settings)
	}
	events := lists.Where(slices.Concat(in.Events.Or(old.Events), in.AddEvents), func(event string) bool { return !slices.Contains(in.RemoveEvents, event) })
	slices.Sort(events)
	settings.Events, settings.Active = slices.Compact(events), in.Active.Or(old.Active)
	return settings, nil
}

func repoHook(c *call) (*forge.Hook, error) {
	hooks, err := c.Forge.RepoHooks(c.Caller, c.repo, c.op.accepts)
	if err != nil {
		return nil, err
	}
	if found := lists.Where(hooks, func(h *forge.Hook) bool { return h.ID == c.id("hook_id") }); found != nil {
		return found[0], nil
	}
	return nil, forge.NotFound("%s has no hook %s", c.repo.FullName(), c.param("hook_id"))
}

func appHook(c *call) (*forge.Hook, error) { return c.Forge.AppHook(c.Caller.App) }

func listHooks(c *call) error {
	hooks, err := c.Forge.RepoHooks(c.Caller, c.repo, forge.NeedHooksRead)
	if err != nil {
		return err
	}
	return list(c, hooks, c.Hook)
}

func createHook(c *call) error {
	settings, err := c.editedSettings(forge.HookSettings{Events: []string{"push"}, Active: true})
	if err != nil {
		return err
	}
	hook, err := c.Forge.CreateHook(c.Caller, c.repo, settings)
	if err != nil {
		return err
	}
	wire := c.Hook(hook)
	return c.createdAt(wire.URL, wire)
}

func updateHook(c *call, hook *forge.Hook) error {
	settings, err := c.editedSettings(hook.HookSettings)
	if err == nil {
		err = c.Forge.EditHook(hook, settings)
	}
	if err != nil {
		return err
	}
	return c.ok(c.Hook(hook))
}

func probeHook(event string) func(*call, *forge.Hook) error {
	return func(c *call, hook *forge.Hook) error {
		c.Forge.ProbeHook(c.Caller, hook, event)
		return c.noContent()
	}
}

func getHookConfig(c *call, hook *forge.Hook) error { return c.ok(hookConfig(hook)) }

func updateHookConfig(c *call, hook *forge.Hook) error {
	var in hookConfigEdit
	if err := c.decode(&in); err != nil {
		return err
	}
	settings := hook.HookSettings
	in.applyTo(&settings)
	if err := c.Forge.EditHook(hook, settings); err != nil {
		return err
	}
	return getHookConfig(c, hook)
}
