package forge

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/internal/suggest"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// What an App needs for a repository's hooks.
const (
	NeedHooksRead  Need = "repository_hooks=read"
	NeedHooksWrite Need = "repository_hooks=write"
)

const (
	maxHooksOfEvent = 20
	// minHiddenSecret keeps a secret such as "development" from being redacted out of ordinary text.
	minHiddenSecret = 16
)

// Hook is where the events of a repository, or else of an App, are sent.
type Hook struct {
	Node
	HookSettings
	Repo                 *Repo
	App                  *App
	CreatedAt, UpdatedAt time.Time
	// Deliveries holds those that have ended, oldest first.
	Deliveries []*Delivery
}

// HookSettings is what can be changed about a hook.
type HookSettings struct {
	URL, Secret string
	// ContentType is json or form.
	ContentType string
	InsecureSSL bool
	Events      []string
	Active      bool
}

// Subscribes reports whether the hook asks for an event.
func (s HookSettings) Subscribes(event string) bool {
	return slices.Contains(s.Events, event) || slices.Contains(s.Events, contract.AnyEvent)
}

// AddHook stores a hook of a repository or of an App, whose secret has the given name. It checks nothing.
func (f *Forge) AddHook(hook *Hook, name string) {
	hook.Node, hook.CreatedAt, hook.UpdatedAt = f.newNode("HOOK", hook), f.Now(), f.Now()
	f.Hooks = append(f.Hooks, hook)
	if hook.App != nil {
		hook.App.Events = hook.Events
	}
	f.hideSecret(hook.Secret, name)
}

func (f *Forge) hideSecret(secret, name string) {
	if secrets := f.config.Secrets; secrets != nil && len(secret) >= minHiddenSecret && secrets.Find(secret) == nil {
		secrets.Add(ledger.Secret{Name: "webhook-secret:" + name, Value: secret, Service: ledger.Webhook})
	}
}

// requireHooks refuses all but an administrator. GitHub hides hooks from other users.
func (c *Caller) requireHooks(repo *Repo, need Need) error {
	if c.Account != nil && c.Installation() == nil && repo.RoleOf(c.Account) < RoleAdmin {
		return Refuse(KindNotFound, "role", "Not Found").Because("hooks take the role admin in %s, and %s has %s", repo.FullName(), c.Login(), repo.RoleOf(c.Account))
	}
	return c.Require(repo, need, RoleAdmin)
}

// RepoHooks returns a repository's hooks to a caller who meets the need.
func (f *Forge) RepoHooks(c *Caller, repo *Repo, need Need) ([]*Hook, error) {
	return lists.Where(f.Hooks, func(h *Hook) bool { return h.Repo == repo }), c.requireHooks(repo, need)
}

// AppHook returns an App's hook.
func (f *Forge) AppHook(app *App) (*Hook, error) {
	if hook := lists.First(f.Hooks, func(h *Hook) bool { return h.App == app }); hook != nil {
		return hook, nil
	}
	return nil, NotFound("the App %s has no webhook in the world", app.Slug)
}

// CreateHook adds a hook to a repository, and pings it.
func (f *Forge) CreateHook(c *Caller, repo *Repo, settings HookSettings) (*Hook, error) {
	hook := &Hook{Repo: repo, HookSettings: settings}
	if err := cmp.Or(c.requireHooks(repo, NeedHooksWrite), f.checkHook(hook, settings)); err != nil {
		return nil, err
	}
	if f.AddHook(hook, repo.FullName()); hook.Active {
		f.ProbeHook(c, hook, "ping")
	}
	return hook, nil
}

// EditHook replaces the settings of a hook that the caller got for writing.
func (f *Forge) EditHook(hook *Hook, settings HookSettings) error {
	if err := f.checkHook(hook, settings); err != nil {
		return err
	}
	hook.HookSettings, hook.UpdatedAt = settings, f.Now()
	if hook.App != nil {
		f.hideSecret(hook.Secret, hook.App.Slug)
	} else {
		f.hideSecret(hook.Secret, hook.Repo.FullName())
	}
	return nil
}

func (f *Forge) checkHook(hook *Hook, settings HookSettings) error {
	invalid := func(message string) *Error {
		return Invalid("hook-invalid", FieldError{Resource: "Hook", Code: "custom", Message: message})
	}
	if u, err := url.Parse(settings.URL); settings.URL == "" {
		return invalid("Config must contain URL")
	} else if err != nil || !isWebURL(settings.URL) || u.Hostname() == "" {
		return invalid("Config url must be a valid http or https URL")
	}
	if hook.App != nil {
		return nil
	}
	known := slices.Concat(contract.Subscribable(false), strings.Fields(contract.UnsentEvents), []string{"ping", contract.AnyEvent})
	for _, event := range settings.Events {
		rivals := lists.Where(f.Hooks, func(h *Hook) bool {
			return h != hook && h.Repo == hook.Repo && (h.Subscribes(event) || event == contract.AnyEvent)
		})
		switch {
		case !slices.Contains(known, event):
			return invalid("Invalid event: "+event).Because("a repository's hook has no event %q%s", event, suggest.Hint(event, known))
		case slices.ContainsFunc(rivals, func(h *Hook) bool { return h.URL == settings.URL }):
			return invalid("Hook already exists on this repository")
		case len(rivals) >= maxHooksOfEvent:
			return invalid(`The "` + event + `" event cannot have more than 20 hooks`)
		}
	}
	return nil
}

// DeleteHook removes a hook that the caller got for writing.
func (f *Forge) DeleteHook(hook *Hook) {
	f.Hooks = lists.Without(f.Hooks, hook)
	f.forget(hook.Node)
}
