package gateway

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/forgerig/forgerig/internal/gateway/policy"
	"github.com/forgerig/forgerig/internal/gateway/provider"
	"github.com/forgerig/forgerig/internal/httpkit"
)

const (
	maxPromptBytes = 10 << 20
	// streamIdleLimit is the longest silence in a model's response, unless the route's timeout is longer.
	streamIdleLimit = 2 * time.Minute
)

// infer serves inference.local.
func (p *passage) infer(ctx context.Context) *policy.Refusal {
	r := &p.request
	path := r.Path.Decoded
	listing := r.Method == http.MethodGet && (path == "/v1/models" || strings.HasPrefix(path, "/v1/models/"))
	switch {
	case !p.secure || r.Port != 443 || !listing && (r.Method != http.MethodPost || !provider.IsModelPath(path)):
		refusal := policy.Refuse(http.StatusForbidden, "connection not allowed by policy", "not-inference", "")
		refusal.Hint = "inference.local serves model calls over HTTPS, such as POST /v1/chat/completions and POST /v1/messages"
		return refusal
	case p.route == nil:
		return policy.Refuse(http.StatusServiceUnavailable, "inference is not configured", "no-route", "the workspace has no route; set one with `forgerig gateway inference set`")
	case listing:
		p.listModels(path)
		return nil
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	out, err := p.route.model.Request(ctx, p.routeSecret.Reveal(), path, r.Header, r.Body)
	if err != nil {
		return policy.Refuse(http.StatusBadRequest, "the request does not fit the route", "route-mismatch", err.Error())
	}
	silence := time.AfterFunc(p.route.timeout(), func() { cancel(errors.New("the model was silent past the route's timeout")) })
	defer silence.Stop()
	response, err := p.gateway.egress.Send(out, providerReach)
	if err != nil {
		return p.unreachable(http.StatusServiceUnavailable, cmp.Or(context.Cause(ctx), err))
	}
	defer response.Body.Close()
	progress := func() { silence.Reset(max(streamIdleLimit, p.route.timeout())) }
	progress()
	return p.respond(response, progress)
}

// listModels names the route's model, which is the only one there is, in a shape that both SDKs read.
func (p *passage) listModels(path string) {
	type model struct {
		ID      string `json:"id"`
		Object  string `json:"object"`
		Type    string `json:"type"`
		Name    string `json:"display_name"`
		Created int    `json:"created"`
		OwnedBy string `json:"owned_by"`
	}
	only := model{ID: p.route.Model, Object: "model", Type: "model", Name: p.route.Model, OwnedBy: p.route.Provider}
	if path != "/v1/models" {
		httpkit.WriteJSON(p.exchange, http.StatusOK, only)
		return
	}
	httpkit.WriteJSON(p.exchange, http.StatusOK, struct {
		Object  string  `json:"object"`
		Data    []model `json:"data"`
		HasMore bool    `json:"has_more"`
	}{Object: "list", Data: []model{only}})
}
