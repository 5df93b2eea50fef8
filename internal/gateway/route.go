package gateway

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/gateway/credential"
	"github.com/forgerig/forgerig/internal/gateway/policy"
	"github.com/forgerig/forgerig/internal/gateway/provider"
	"github.com/forgerig/forgerig/internal/textutil"
)

const (
	maxRouteTimeoutSeconds = 24 * 60 * 60
	maxQuotedBytes         = 600
)

// route is where a workspace's inference.local leads. It never changes.
type route struct {
	control.Route
	model provider.Model
}

func (r *route) timeout() time.Duration { return time.Duration(r.TimeoutSeconds) * time.Second }

// providerReach lets an admin's BASE_URL be a server on a private network.
var providerReach = policy.Reach{Private: true}

func getRoute(c *call) (any, error) {
	if c.workspace.route == nil {
		return nil, refuse(http.StatusNotFound, "the workspace %q has no inference route", c.workspace.name)
	}
	return c.workspace.route.Route, nil
}

func deleteRoute(c *call) (any, error) {
	_, err := getRoute(c)
	c.workspace.route = nil
	return nil, err
}

// setRoute keeps the old route until the new one has answered.
func (g *Gateway) setRoute(c *call) (any, error) {
	wanted, err := decode[control.Route](c)
	if err != nil {
		return nil, err
	}
	var through credential.Credential
	if _, err := g.as(control.RoleAdmin, c, func(c *call) (_ any, err error) {
		through, err = c.workspace.provider(wanted.Provider)
		return nil, err
	}); err != nil {
		return nil, err
	}
	next, err := newRoute(wanted, through.Provider)
	if err != nil {
		return nil, err
	}
	if !wanted.NoVerify {
		if err := g.probe(c.Context(), next, through.Secret); err != nil {
			return nil, err
		}
	}
	return g.as(control.RoleAdmin, c, func(c *call) (any, error) {
		if c.workspace.providers[wanted.Provider].Provider != through.Provider {
			return nil, refuse(http.StatusConflict, "the provider %q was deleted while its route was being tried", wanted.Provider)
		}
		c.workspace.route = next
		return nil, nil
	})
}

func newRoute(wanted control.Route, through *provider.Provider) (*route, error) {
	if wanted.TimeoutSeconds < 0 || wanted.TimeoutSeconds > maxRouteTimeoutSeconds {
		return nil, fmt.Errorf("a route's timeout must be between 0 and %d seconds", maxRouteTimeoutSeconds)
	}
	model, err := through.Model(wanted.Model)
	wanted.TimeoutSeconds, wanted.Protocol = cmp.Or(wanted.TimeoutSeconds, control.DefaultTimeoutSeconds), model.Protocol()
	return &route{wanted, model}, err
}

func (g *Gateway) probe(ctx context.Context, r *route, secret *credential.Secret) error {
	ctx, cancel := context.WithTimeout(ctx, r.timeout())
	defer cancel()
	mask := &credential.Mask{}
	mask.Add(secret, hiddenCredential)
	failure := func(upstreamStatus int, reason string) error {
		reason = mask.Text(reason)
		return &control.Error{
			Status: http.StatusBadGateway, UpstreamStatus: upstreamStatus,
			Message: fmt.Sprintf("the route to %s on %q does not work: %s", r.Model, r.Provider, textutil.Head(reason, maxQuotedBytes)),
		}
	}
	request, err := r.model.Probe(ctx, secret.Reveal())
	if err != nil {
		return err
	}
	response, err := g.egress.Send(request, providerReach)
	if err != nil {
		return failure(0, err.Error())
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	switch status := response.StatusCode; {
	case err != nil:
		return failure(0, err.Error())
	case status != http.StatusOK:
		said := cmp.Or(gjson.GetBytes(body, "error.message").Str, gjson.GetBytes(body, "0.error.message").Str, strings.TrimSpace(string(body)))
		return failure(status, fmt.Sprintf("%s (%d): %s", meaningOf(status), status, said))
	case !gjson.GetBytes(body, "choices").Exists() && !gjson.GetBytes(body, "content").Exists() && !gjson.GetBytes(body, "usage").Exists():
		return failure(status, "the answer is not a model's")
	}
	return nil
}

func meaningOf(status int) string {
	switch status {
	case http.StatusUnauthorized:
		return "the credential was refused"
	case http.StatusForbidden:
		return "the credential has no permission to use the model"
	case http.StatusNotFound:
		return "the model is not available"
	}
	return "the service refused the probe"
}
