package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs/github"
)

const (
	selectorUsage = "[--repo OWNER/NAME] [--number N] [--ref NAME] EVENT[.ACTION]"
	webhookUsage  = "send " + selectorUsage + " | redeliver [FILTER]"
	eventUsage    = "[--permissions NAME=LEVEL,...] " + selectorUsage
)

// Selector picks the latest webhook event that fits, among the changes so far and what the world starts with.
type Selector = github.Selector

// Job is a job of a GitHub Actions workflow.
type Job = github.Job

// SendWebhook delivers a past event to the hooks that get it, as a new one.
func (r *Rig) SendWebhook(selector Selector) error { return r.services.github.SendEvent(selector) }

// Redeliver sends the latest delivery that matches the filter again, under the same id.
func (r *Rig) Redeliver(filter ...string) error {
	if len(filter) == 0 || filter[0] != ledger.Webhook {
		filter = append([]string{ledger.Webhook}, filter...)
	}
	f, err := r.Filter(filter...)
	if err != nil {
		return err
	}
	seq := 0
	for e := range r.ledger.Find(f) {
		seq = e.Seq
	}
	if seq == 0 {
		return r.ledger.Missf(f, "no delivery to send again matches %s", f)
	}
	return r.services.github.Redeliver(seq)
}

// AwaitDeliveries returns once every delivery has ended, those that the server's own work leads to
// included. While a pause is in force it returns at once, as a server may be waiting for that.
func (r *Rig) AwaitDeliveries(ctx context.Context) error {
	if r.isPaused() {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, defaultWait, fmt.Errorf("after %s", defaultWait))
	defer cancel()
	if err := r.services.github.AwaitDeliveries(ctx); err != nil {
		return r.ledger.Failf("webhooks were still being delivered (%v): does the server answer the events that it causes itself?", err)
	}
	return nil
}

func (r *Rig) isWebhookPort(port int) bool {
	env, _ := r.env() // with none, no program has run
	return slices.ContainsFunc(env, func(variable string) bool {
		return strings.HasPrefix(variable, "FORGERIG_WEBHOOK_PORT_") && strings.HasSuffix(variable, fmt.Sprint("=", port))
	})
}

// Event writes an event as GitHub Actions does for a job, and returns the NAME=VALUE variables to
// put after Environ. The leak check searches the job's summary.
func (r *Rig) Event(job Job) ([]string, error) {
	env, err := r.services.github.StartJob(job)
	for _, variable := range env {
		if path, ok := strings.CutPrefix(variable, "GITHUB_STEP_SUMMARY="); ok {
			r.Artifacts(path)
		}
	}
	return env, err
}

// ExportLines returns NAME=VALUE variables as lines for a shell to load.
func ExportLines(env []string) string {
	var lines strings.Builder
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		fmt.Fprintf(&lines, "export %s='%s'\n", name, strings.ReplaceAll(value, "'", `'\''`))
	}
	return lines.String()
}

// parseSelector takes all of the arguments, with any further flags.
func (c *call) parseSelector(s *Selector, define func(*pflag.FlagSet)) error {
	err := c.parseFlags(func(flags *pflag.FlagSet) {
		flags.StringVar(&s.Repo, "repo", "", "")
		flags.StringVar(&s.Ref, "ref", "", "")
		flags.Func("number", "", func(value string) (err error) {
			s.Number, err = parseCount(value, 1)
			return err
		})
		define(flags)
	})
	if err != nil {
		return err
	} else if len(c.Args) != 1 {
		return errUsage
	}
	s.Event = c.Args[0]
	return nil
}

func runWebhook(ctx context.Context, c call) error {
	if len(c.Args) == 0 {
		return errUsage
	}
	verb := c.Args[0]
	switch c.Args = c.Args[1:]; verb {
	case "send":
		var selector Selector
		if err := c.parseSelector(&selector, func(*pflag.FlagSet) {}); err != nil {
			return err
		}
		return c.rig.SendWebhook(selector)
	case "redeliver":
		if err := c.rig.AwaitDeliveries(ctx); err != nil {
			return err
		}
		return c.rig.Redeliver(c.Args...)
	}
	return errUsage
}

func runEvent(_ context.Context, c call) error {
	job := Job{Workspace: c.Dir}
	err := c.parseSelector(&job.Selector, func(flags *pflag.FlagSet) { flags.StringToStringVar(&job.Permissions, "permissions", nil, "") })
	if err != nil {
		return err
	}
	env, err := c.rig.Event(job)
	if c.Setenv == nil {
		_, printErr := fmt.Fprint(c.out, ExportLines(env))
		return errors.Join(err, printErr)
	}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		c.Setenv(name, value)
	}
	return err
}
