// Package inference is the model stub. It speaks the dialects of OpenAI, Anthropic, Gemini and Vertex,
// refuses what they refuse, and answers the rest from the world's turns.
//
// Each dialect reads its requests into one conversation model and writes one kind of reply, so that
// the script of turns, the limits and the faults are the same in all of them.
package inference

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
	"github.com/forgerig/forgerig/stubs/identity"
)

// probeAgent is the User-Agent of the gateway's route probe.
const probeAgent = "forgerig-route-probe"

// Links connects the stub to what lives elsewhere. Any field can be left out.
type Links struct {
	// Head returns the commit at the head of a branch, for ${sha:REPO:BRANCH} in a turn.
	Head func(repo, branch string) (string, error)
	// GoogleToken looks up an access token that the identity stub may have minted.
	GoogleToken func(token string) (identity.GoogleToken, error)
	// Keys are those of another Stub, for one that answers in its place. Without them, New issues its own.
	Keys Keys
}

// Keys are the credentials that the stub accepts, besides minted Google tokens.
type Keys struct {
	OpenAI, Anthropic, Gemini, Vertex string
}

// Stub is a stubs.Service.
type Stub struct {
	links     Links
	keys      Keys
	now       func() time.Time
	world     *fixtures.World
	script    *script
	responses responseStore
	// expired holds the minted Google tokens that a fault has expired.
	expired sync.Map
}

var _ stubs.Service = (*Stub)(nil)

// New builds the stub.
func New(cfg stubs.Config, links Links) (*Stub, error) {
	s := &Stub{links: links, keys: links.Keys, now: cfg.Now, world: cfg.World, script: newScript(cfg.World.Model, links.Head)}
	if s.keys == (Keys{}) {
		s.keys = Keys{
			OpenAI:    cfg.Issue(ledger.Inference, "key:openai", "sk-proj-"),
			Anthropic: cfg.Issue(ledger.Inference, "key:anthropic", "sk-ant-api03-"),
			Gemini:    cfg.Issue(ledger.Inference, "key:gemini", "AIza"),
			Vertex:    cfg.Issue(ledger.Inference, "token:vertex", "ya29."),
		}
	}
	return s, nil
}

// Keys returns the stub's credentials, for the Links of one that answers in its place.
func (s *Stub) Keys() Keys { return s.keys }

// Unused returns a finding for each turn that never fired.
func (s *Stub) Unused() []ledger.Finding { return s.script.unused() }

// Env implements stubs.Service.
func (s *Stub) Env() ([]string, error) {
	project, region := s.world.Providers.ProjectID(), s.world.Providers.DefaultRegion()
	return []string{
		"OPENAI_API_KEY=" + s.keys.OpenAI,
		"ANTHROPIC_API_KEY=" + s.keys.Anthropic,
		"GEMINI_API_KEY=" + s.keys.Gemini,
		"GOOGLE_VERTEX_AI_TOKEN=" + s.keys.Vertex,
		"VERTEX_AI_PROJECT_ID=" + project,
		"VERTEX_AI_REGION=" + region,
		"GOOGLE_CLOUD_PROJECT=" + project,
		"GOOGLE_CLOUD_LOCATION=" + region,
		"ANTHROPIC_VERTEX_PROJECT_ID=" + project,
		"CLOUD_ML_REGION=" + region,
	}, nil
}

// Serves implements stubs.Service.
func (s *Stub) Serves(host string) bool { return providerAt(host) != anyProvider }

// Describe implements stubs.Service.
func (s *Stub) Describe(r *http.Request, call *ledger.Call) {
	q := s.newRequest(nil, r)
	call.Op = q.route.op
	call.Actor, _ = q.authenticate()
	if q.isProbe() {
		call.Origin = ledger.OriginProbe
	}
}

// ServeHTTP implements http.Handler.
func (s *Stub) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.ServeFault(w, r, stubs.Fault{}) }

// Simulates implements stubs.Service.
func (s *Stub) Simulates(kind string) bool { return slices.Contains(faultKinds, kind) }

// ServeFault implements stubs.Service.
func (s *Stub) ServeFault(w http.ResponseWriter, r *http.Request, fault stubs.Fault) {
	q := s.newRequest(w, r)
	q.fault = fault
	if refused := q.serve(); refused != nil {
		q.refuse(refused)
	}
}

// CheckFilter implements stubs.Service.
func (s *Stub) CheckFilter(f ledger.Filter) error {
	if err := checkRoute(f); err != nil {
		return err
	}
	for _, t := range f.Terms {
		if t.Key == "host" && t.Regexp == nil && !s.Serves(t.Value) && t.Value != "127.0.0.1" && t.Value != "localhost" {
			return fmt.Errorf("the model stub does not answer for the host %q", t.Value)
		}
	}
	var ops []string
	for _, r := range routes() {
		if r.op != "" && !slices.Contains(ops, r.op) {
			ops = append(ops, r.op)
		}
	}
	actors := append(s.world.Identity.GoogleAccounts(), openAI.String(), anthropic.String(), gemini.String())
	return stubs.CheckTerms(f, map[string][]string{"op": ops, "actor": actors})
}
