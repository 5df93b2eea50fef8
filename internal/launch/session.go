package launch

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/forgerig/forgerig/internal/gateway"
	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/retry"
	"github.com/forgerig/forgerig/internal/sandbox"
)

const (
	// StepTimeout bounds each step of set-up and teardown.
	StepTimeout  = 30 * time.Second
	probeTimeout = 2 * time.Minute
)

// Session is a workspace with a route to a model, ready for an agent.
type Session struct {
	plan      *Plan
	client    *control.Client
	runner    sandbox.Runner
	workspace string
	route     control.Route
	undo      []func() error
}

// With sets a session up, calls work, and then removes what was set up, even if the context has ended.
// A removal that fails is an error.
func (p *Plan) With(ctx context.Context, work func(*Session) error) (err error) {
	s := &Session{plan: p, workspace: p.Workspace}
	defer func() {
		for _, undo := range slices.Backward(s.undo) {
			err = errors.Join(err, undo())
		}
	}()
	if err := s.connect(); err != nil {
		return err
	}
	if err := s.chooseSandbox(ctx); err != nil {
		return err
	}
	if !p.configured() {
		if err := s.createWorkspace(ctx); err != nil {
			return err
		}
	}
	if err := s.readRoute(ctx); err != nil {
		return err
	}
	return work(s)
}

// String says what runs where.
func (s *Session) String() string {
	return fmt.Sprintf("%s agent, %s, %s sandbox", s.plan.Agent, s.route.Model, s.runner.Kind())
}

func (s *Session) connect() (err error) {
	if s.plan.target == nil {
		local, err := gateway.StartLocal(gateway.Config{})
		if err != nil {
			return fmt.Errorf("start a gateway: %w", err)
		}
		s.client, s.undo = local.Client, append(s.undo, local.Close)
		return nil
	}
	if s.client, err = control.New(*s.plan.target, nil); err != nil {
		return err
	}
	s.undo = append(s.undo, func() error {
		s.client.Close()
		return nil
	})
	return nil
}

// chooseSandbox runs before any credential is handed to the gateway.
func (s *Session) chooseSandbox(ctx context.Context) (err error) {
	kind := s.plan.Sandbox
	if s.plan.Agent == OpenCode && kind != sandbox.Container {
		switch live, err := s.isLive(ctx); {
		case err != nil:
			return err
		case live && kind != "":
			return fmt.Errorf("OpenCode has a shell, and a %s sandbox may let it reach live credentials: use --sandbox container", kind)
		case live:
			kind = sandbox.Container
		}
	}
	if s.runner, err = sandbox.New(kind); err != nil && kind == "" {
		// There are no namespaces here. The agent has no shell, or only stubs within its reach.
		s.runner, err = sandbox.New(sandbox.Process)
	}
	return err
}

// isLive reports whether real services are behind the gateway, and not a rig's stubs.
func (s *Session) isLive(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, StepTimeout)
	defer cancel()
	info, err := s.client.Info(ctx)
	return !info.Hermetic, err
}

func (s *Session) readRoute(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, StepTimeout)
	defer cancel()
	route, err := s.client.Route(ctx, s.workspace)
	if err != nil {
		return fmt.Errorf("read the route of the workspace %q: %w", s.workspace, err)
	}
	if wanted := s.plan.Model; wanted != "" && wanted != route.Model {
		return fmt.Errorf("the workspace %q routes to %s, not %s; its admin sets the route", s.workspace, route.Model, wanted)
	}
	s.route = route
	return nil
}

func (s *Session) createWorkspace(ctx context.Context) error {
	provider := *s.plan.provider
	s.workspace = s.plan.purpose + "-" + strings.ToLower(rand.Text()[:12])
	err := s.create(ctx, "the workspace "+s.workspace,
		func(ctx context.Context) error { return s.client.CreateWorkspace(ctx, s.workspace) },
		func(ctx context.Context) error { return s.client.DeleteWorkspace(ctx, s.workspace) })
	if err != nil {
		return err
	}
	if err := s.createProvider(ctx, provider); err != nil {
		return err
	}
	return s.setRoute(ctx, provider.Name)
}

func (s *Session) createProvider(ctx context.Context, provider control.Provider) error {
	return s.create(ctx, "the provider "+provider.Name,
		func(ctx context.Context) error { return s.client.CreateProvider(ctx, s.workspace, provider) },
		func(ctx context.Context) error { return s.client.DeleteProvider(ctx, s.workspace, provider.Name) })
}

// setRoute probes the model. The route needs no removal of its own: it goes with its provider.
func (s *Session) setRoute(ctx context.Context, provider string) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	// A model that thinks may take most of the run to start its answer.
	timeout := max(control.DefaultTimeoutSeconds, int(s.plan.Timeout.Seconds()))
	for attempt := 1; ; attempt++ {
		err := s.client.SetRoute(ctx, s.workspace, control.Route{Provider: provider, Model: s.plan.Model, TimeoutSeconds: timeout})
		refusal, refused := errors.AsType[*control.Error](err)
		if !refused || attempt == retry.Attempts {
			return err
		}
		wait := retry.Backoff(attempt)
		if status := cmp.Or(refusal.UpstreamStatus, refusal.Status); status == http.StatusTooManyRequests {
			wait = retry.LimitBackoff(attempt)
		} else if !retry.ServerError(status) {
			return err
		}
		if err := retry.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// create makes one thing and notes how to remove it. A signal does not cut either short,
// or the thing might exist without our knowing.
func (s *Session) create(ctx context.Context, what string, add, remove func(context.Context) error) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	err := Steadily(ctx, add)
	// With no refusal, it may have been made.
	if control.StatusOf(err) == 0 {
		s.undo = append(s.undo, func() error {
			if err := Steadily(ctx, remove); err != nil && !control.IsNotFound(err) {
				return fmt.Errorf("remove %s: %w", what, err)
			}
			return nil
		})
	}
	if err != nil {
		return fmt.Errorf("create %s: %w", what, err)
	}
	return nil
}

// Steadily runs a step for up to StepTimeout, whether or not the context has ended.
func Steadily(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), StepTimeout)
	defer cancel()
	return step(ctx)
}
