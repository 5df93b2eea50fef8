package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/plainjson"
)

// The paths that inference.local serves by POST.
const (
	pathChat        = "/v1/chat/completions"
	pathCompletions = "/v1/completions"
	pathResponses   = "/v1/responses"
	pathEmbeddings  = "/v1/embeddings"
	pathMessages    = "/v1/messages"
	pathCountTokens = "/v1/messages/count_tokens"
)

const probeTokens = 32

// IsModelPath reports whether some route serves a POST to the path.
func IsModelPath(path string) bool {
	return slices.Contains([]string{pathChat, pathCompletions, pathResponses, pathEmbeddings, pathMessages, pathCountTokens}, path)
}

// Model is one model of one provider.
type Model struct {
	provider *Provider
	name     string
}

var modelName = regexp.MustCompile(`^\w[\w.@:-]*(/\w[\w.@:-]*)*$`)

// Model checks that the provider could serve a model of that name.
func (p *Provider) Model(name string) (Model, error) {
	switch m := (Model{p, name}); {
	case !p.ServesModels():
		return m, fmt.Errorf("the provider %q is of the type %s, which serves no models", p.Name, p.Type)
	case !modelName.MatchString(name):
		return m, fmt.Errorf("%q is not a model's name", name)
	default:
		return m, nil
	}
}

func (m Model) isVertex() bool { return m.provider.Type == control.Vertex }

// Protocol returns control.ProtocolChat or control.ProtocolMessages.
func (m Model) Protocol() string {
	if m.provider.Type == control.Anthropic || m.isVertex() && strings.HasPrefix(strings.TrimPrefix(m.name, "anthropic/"), "claude") {
		return control.ProtocolMessages
	}
	return control.ProtocolChat
}

// paths lists what the model serves, with its Protocol's path first.
func (m Model) paths() []string {
	switch {
	case m.provider.Type == control.OpenAI:
		return []string{pathChat, pathCompletions, pathResponses, pathEmbeddings}
	case m.provider.Type == control.Anthropic:
		return []string{pathMessages, pathCountTokens}
	case m.provider.Type == control.Gemini:
		return []string{pathChat, pathEmbeddings}
	case m.Protocol() == control.ProtocolMessages:
		return []string{pathMessages}
	}
	return []string{pathChat}
}

// Request turns a POST to inference.local into one to the provider, for this model and with this
// credential. Of the caller's headers it keeps only those that cannot hold a credential.
func (m Model) Request(ctx context.Context, credential, path string, header http.Header, body []byte) (*http.Request, error) {
	if !slices.Contains(m.paths(), path) {
		return nil, fmt.Errorf("the route to %s serves %s, and not %s", m.name, strings.Join(m.paths(), ", "), path)
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(body, &fields) != nil || fields == nil {
		return nil, errors.New("the body must be a JSON object")
	}
	maps.DeleteFunc(fields, func(key string, _ json.RawMessage) bool { return strings.EqualFold(key, "model") })
	target := *m.provider.base
	target.Path, target.RawPath = m.adapt(path, fields), ""

	var encoded bytes.Buffer
	if err := plainjson.NewEncoder(&encoded).Encode(fields); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), &encoded)
	if err != nil {
		return nil, err
	}
	request.Header = m.header(header, credential)
	return request, nil
}

// adapt puts the model where the provider wants it, and returns the provider's path.
func (m Model) adapt(path string, fields map[string]json.RawMessage) string {
	base, name := m.provider.base.Path, m.name
	switch {
	case !m.isVertex():
		path = base + strings.TrimPrefix(path, "/v1")
	case m.Protocol() == control.ProtocolMessages:
		delete(fields, "context_management")
		fields["anthropic_version"] = json.RawMessage(`"vertex-2023-10-16"`)
		verb := ":rawPredict"
		if string(fields["stream"]) == "true" {
			verb = ":streamRawPredict"
		}
		return "/v1" + base + "/publishers/anthropic/models/" + strings.TrimPrefix(name, "anthropic/") + verb
	default:
		path = "/v1beta1" + base + "/endpoints/openapi/chat/completions"
		if !strings.Contains(name, "/") {
			name = "google/" + name
		}
	}
	fields["model"] = json.RawMessage(`"` + name + `"`) // modelName admits nothing that needs escaping
	return path
}

func (m Model) header(caller http.Header, credential string) http.Header {
	header := http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + credential}}
	kept := []string{"Accept", "User-Agent"}
	switch {
	case m.provider.Type == control.Anthropic:
		header = http.Header{"Content-Type": {"application/json"}, "X-Api-Key": {credential}, "Anthropic-Version": {"2023-06-01"}}
		kept = append(kept, "Anthropic-Version", "Anthropic-Beta")
	case m.Protocol() == control.ProtocolMessages:
		kept = append(kept, "Anthropic-Beta")
	case m.provider.Type == control.OpenAI:
		kept = append(kept, "Openai-Organization")
	}
	for _, name := range kept {
		if values := caller[name]; values != nil {
			header[name] = values
		}
	}
	return header
}

// Probe returns the smallest request that shows whether the credential can use the model.
func (m Model) Probe(ctx context.Context, credential string) (*http.Request, error) {
	limit := "max_tokens"
	if m.provider.base.Host == "api.openai.com" { // its reasoning models refuse the older name
		limit = "max_completion_tokens"
	}
	body := fmt.Appendf(nil, `{"messages":[{"role":"user","content":"ping"}],%q:%d}`, limit, probeTokens)
	return m.Request(ctx, credential, m.paths()[0], http.Header{"User-Agent": {control.ProbeUserAgent}}, body)
}
