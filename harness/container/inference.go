package container

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/internal/tunnel"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
	"github.com/forgerig/forgerig/stubs/identity"
	"github.com/forgerig/forgerig/stubs/inference"
)

// What a rig asks of the inference container.
const (
	startInference tunnel.Func[inferenceSetup, tunnel.None]   = "start"
	describe       tunnel.Func[request, ledger.Call]          = "describe"
	unused         tunnel.Func[tunnel.None, []ledger.Finding] = "unused"
	streamRequest                                             = "request"
)

// What the container asks of the rig.
const (
	head        tunnel.Func[[2]string, string]            = "head"
	googleToken tunnel.Func[string, identity.GoogleToken] = "google-token"
)

type inferenceSetup struct {
	// World is JSON, which unlike gob tells an empty value from none.
	World []byte
	Keys  inference.Keys
}

// remoteStub is the model stub in its container. A stub on the host, which serves nothing, issues
// the keys and answers the questions that depend on no state.
type remoteStub struct {
	*inference.Stub
	container *tunnel.Tunnel
}

// Inference implements harness.Site.
func (s shared) Inference(config stubs.Config, links inference.Links) (harness.ModelStub, func() error, error) {
	local, err := inference.New(config, links)
	if err != nil {
		return nil, nil, err
	}
	var world bytes.Buffer
	encoder := plainjson.NewEncoder(&world) // a tool call's arguments must keep their very bytes
	w := config.World
	if err := encoder.Encode(fixtures.World{Inference: w.Inference, Identity: w.Identity, RateLimit: w.RateLimit}); err != nil {
		return nil, nil, err
	}
	t, err := s.connect(roleInference, config.Now)
	if err != nil {
		return nil, nil, err
	}
	head.Handle(t, func(branch [2]string) (string, error) { return links.Head(branch[0], branch[1]) })
	googleToken.Handle(t, links.GoogleToken)
	if _, err := startInference.Call(t, inferenceSetup{world.Bytes(), local.Keys()}); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("start the model stub in its container: %w", err), t.Close())
	}
	return remoteStub{local, t}, t.Close, nil
}

func (s remoteStub) Describe(r *http.Request, call *ledger.Call) {
	// If the container has gone, serving the request says so.
	if described, err := describe.Call(s.container, newRequest(r, *call, stubs.Fault{})); err == nil {
		*call = described
	}
}

func (s remoteStub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.ServeFault(w, r, stubs.Fault{})
}

func (s remoteStub) ServeFault(w http.ResponseWriter, r *http.Request, fault stubs.Fault) {
	conn, err := s.container.Open(streamRequest)
	if err == nil {
		err = forward(conn, w, r, fault)
	}
	if err != nil && r.Context().Err() == nil {
		panic(fmt.Errorf("the inference container failed: %w", err)) // which the front door makes a failed check
	}
}

func (s remoteStub) Unused() []ledger.Finding {
	findings, err := unused.Call(s.container, true)
	if err != nil {
		return []ledger.Finding{{Check: ledger.CheckUnmodelled, Message: "the inference container failed: " + err.Error()}}
	}
	return findings
}

// serveInference is one rig's model stub, in the container.
func serveInference(rig *tunnel.Tunnel) {
	startInference.Handle(rig, func(setup inferenceSetup) (tunnel.None, error) {
		var world fixtures.World
		if err := json.Unmarshal(setup.World, &world); err != nil {
			return false, err
		}
		stub, err := inference.New(stubs.Config{World: &world, Now: rigClock(rig)}, inference.Links{
			Keys:        setup.Keys,
			Head:        func(repo, branch string) (string, error) { return head.Call(rig, [2]string{repo, branch}) },
			GoogleToken: func(token string) (identity.GoogleToken, error) { return googleToken.Call(rig, token) },
		})
		if err != nil {
			return false, err
		}
		unused.Handle(rig, func(tunnel.None) ([]ledger.Finding, error) { return stub.Unused(), nil })
		describe.Handle(rig, func(r request) (ledger.Call, error) {
			stub.Describe(r.toHTTP(rig.Context()), &r.Call)
			return r.Call, nil
		})
		rig.Serve(streamRequest, func(conn net.Conn) { answer(rig.Context(), conn, stub) })
		return true, nil
	})
}
