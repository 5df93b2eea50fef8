package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/internal/freeport"
	"github.com/forgerig/forgerig/internal/textutil"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
)

// Dispatcher sends a forge's events to its hooks. It is safe for concurrent use.
type Dispatcher struct {
	*courier
	// Env holds the variables of the world's hooks.
	Env   []string
	ports []io.Closer
	// runs counts the jobs, under the forge's lock.
	runs int
	// payloads holds each payload as of its change, under the forge's lock.
	payloads map[addressed][]byte
}

// addressed is an event of the history, as one hook gets it.
type addressed struct {
	place int
	op    string
	hook  *forge.Hook
}

// New adds the world's hooks to the forge, and delivers every later change. The caller must Close it.
func New(f *forge.Forge, config stubs.Config) (*Dispatcher, error) {
	d := &Dispatcher{courier: newCourier(f, config), payloads: map[addressed][]byte{}}
	err := f.Write(func() error {
		f.Subscribe(d.changed)
		return d.seed()
	})
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// Close abandons the deliveries in flight, and frees the hooks' ports.
func (d *Dispatcher) Close() (err error) {
	d.stop()
	for _, port := range d.ports {
		err = errors.Join(err, port.Close())
	}
	return err
}

func (d *Dispatcher) seed() (err error) {
	for _, app := range d.config.World.Apps {
		if app.Webhook != nil {
			err = errors.Join(err, d.seedHook(&forge.Hook{App: d.forge.AppBySlug(app.Slug)}, app.Slug, *app.Webhook))
		}
	}
	for _, repo := range d.config.World.Repos {
		for _, hook := range repo.Webhooks {
			err = errors.Join(err, d.seedHook(&forge.Hook{Repo: d.forge.RepoNamed(repo.FullName)}, hook.Name, hook.Webhook))
		}
	}
	return err
}

func (d *Dispatcher) seedHook(hook *forge.Hook, name string, from fixtures.Webhook) error {
	if strings.HasPrefix(from.URL, "/") {
		port, lock, err := freeport.Reserve()
		if err != nil {
			return fmt.Errorf("webhook %s: %w", name, err)
		}
		d.ports, from.URL = append(d.ports, lock), "http://localhost:"+port+from.URL
	}
	if from.Secret == "" {
		from.Secret = d.config.Issue(ledger.Webhook, "webhook-secret:"+name, "")
	}
	hook.HookSettings = forge.HookSettings{URL: from.URL, Secret: from.Secret, ContentType: from.ContentType, Events: from.Events, Active: true}
	d.forge.AddHook(hook, name)

	target, _ := url.Parse(from.URL) // the world's loader has checked it
	port := cmp.Or(target.Port(), map[string]string{"http": "80", "https": "443"}[target.Scheme])
	for _, variable := range [][2]string{{"URL", from.URL}, {"PORT", port}, {"SECRET", from.Secret}} {
		if len(d.forge.Hooks) == 1 {
			d.Env = append(d.Env, "GITHUB_WEBHOOK_"+variable[0]+"="+variable[1])
		}
		d.Env = append(d.Env, "FORGERIG_WEBHOOK_"+variable[0]+"_"+textutil.EnvName(name)+"="+variable[1])
	}
	return nil
}

// changed runs inside the write that made the change, so a payload shows the state of that moment.
func (d *Dispatcher) changed(change forge.Event) {
	if len(d.forge.Hooks) == 0 {
		return
	}
	switch c := change.(type) {
	case forge.RedeliveryAsked:
		d.post(c.Delivery.Hook, c.Delivery.Message, true)
	case forge.HookProbed:
		if c.Action == "ping" {
			d.send(pingEvent(c.Hook, c.Sender), c.Hook, nil, uuid.NewString())
		} else if e, err := d.find(Selector{Event: "push", Repo: c.Repo.FullName()}, nil); err == nil && c.Hook.Subscribes("push") {
			d.send(e, c.Hook, nil, uuid.NewString())
		}
	default:
		for _, e := range eventsOf(d.forge, change) {
			e.place = len(d.forge.History)
			for hook, through := range d.recipients(e) {
				d.payloads[addressed{e.place, e.op(), hook}], _ = viewOf(d.forge).payload(e, through) // send reports a failure
			}
			d.dispatch(e)
		}
	}
}

// dispatch sends an event to each hook that gets it, and reports whether there was one.
func (d *Dispatcher) dispatch(e event) (sent bool) {
	guid := uuid.NewString()
	for hook, through := range d.recipients(e) {
		d.send(e, hook, through, guid)
		sent = true
	}
	return sent
}

// recipients yields each hook that gets an event, with its installation if it is an App's.
func (d *Dispatcher) recipients(e event) iter.Seq2[*forge.Hook, *forge.Installation] {
	return func(yield func(*forge.Hook, *forge.Installation) bool) {
		for _, hook := range d.forge.Hooks {
			if through, ok := d.route(e, hook); ok && !yield(hook, through) {
				return
			}
		}
	}
}

// payload returns what the hook got when the change happened or, if it got nothing then, the event as it looks now.
func (d *Dispatcher) payload(e event, hook *forge.Hook, through *forge.Installation) ([]byte, error) {
	if first := d.payloads[addressed{e.place, e.op(), hook}]; first != nil {
		return first, nil
	}
	return viewOf(d.forge).payload(e, through)
}

// route reports whether a hook gets an event and, for an App's, through which installation.
func (d *Dispatcher) route(e event, hook *forge.Hook) (through *forge.Installation, ok bool) {
	kind, _ := contract.EventNamed(e.name)
	switch {
	case !hook.Active || e.only != nil && e.only != hook.App:
		return nil, false
	case hook.App == nil:
		return nil, hook.Repo == e.Repo && !kind.AppsOnly && hook.Subscribes(e.name)
	case e.installation != nil:
		return e.installation, e.name == "installation" || e.installation.SuspendedAt().IsZero()
	}
	granted := hook.App.Permissions
	subscribed := hook.Subscribes(e.name) || kind.Permissions == "checks" && granted.Allow(forge.NeedChecksWrite)
	// Issues opens the subscription to comments, but not the comments on a pull request.
	hidden := e.issue != nil && e.issue.Pull != nil && !granted.Allow(forge.NeedPullsRead)
	through = d.forge.InstallationOn(hook.App, e.Repo.Owner)
	return through, subscribed && !hidden && through != nil && through.Covers(e.Repo) && through.SuspendedAt().IsZero()
}

func (d *Dispatcher) send(e event, hook *forge.Hook, through *forge.Installation, guid string) {
	payload, err := d.payload(e, hook, through)
	if err != nil {
		d.sink.Begin(&ledger.Entry{
			Call: ledger.Call{Service: ledger.Webhook, Op: e.op()},
			Note: ledger.Note{Rule: "stub-failure", Check: ledger.CheckUnmodelled, Hint: "the GitHub stub failed: " + err.Error()},
		})
		return
	}
	message := forge.Message{GUID: guid, Event: e.name, Action: e.Action, Payload: payload}
	if e.Sender != nil {
		message.Sender = e.Sender.Login
	}
	if e.Repo != nil {
		message.RepoID = e.Repo.ID
	}
	if through != nil {
		message.InstallationID = through.ID
	}
	d.post(hook, message, false)
}

// Send delivers the event of a past change, or of something that the world starts with, as a new one.
func (d *Dispatcher) Send(selector Selector) error {
	return d.forge.Write(func() error {
		if len(d.forge.Hooks) == 0 {
			return errors.New("there is no hook: give an App a webhook, or a repository webhooks, in the world")
		}
		if selector == (Selector{Event: "ping"}) {
			for _, hook := range d.forge.Hooks {
				d.send(pingEvent(hook, d.forge.Accounts[0]), hook, nil, uuid.NewString())
			}
			return nil
		}
		routed := func(e event) bool {
			return slices.ContainsFunc(d.forge.Hooks, func(hook *forge.Hook) bool { _, ok := d.route(e, hook); return ok })
		}
		e, err := d.find(selector, func(e event) bool { return e.only == nil || routed(e) })
		if err != nil {
			return err
		}
		for hook := range d.recipients(e) {
			if err := e.checkCurrent(); err != nil && d.payloads[addressed{e.place, e.op(), hook}] == nil {
				return err
			}
		}
		if !d.dispatch(e) {
			return fmt.Errorf("no hook gets this %s: one must list %s among its events and, if it is an App's, be installed on the repository", e.op(), e.name)
		}
		return nil
	})
}

// Redeliver sends the delivery that has a ledger entry again.
func (d *Dispatcher) Redeliver(seq int) error {
	return d.forge.Write(func() error {
		delivery := d.bySeq[seq]
		if delivery == nil || !slices.Contains(d.forge.Hooks, delivery.Hook) {
			return fmt.Errorf("the ledger's entry %d is no delivery to a hook that still exists", seq)
		}
		d.forge.Redeliver(delivery)
		return nil
	})
}
