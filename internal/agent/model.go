package agent

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/internal/agent/events"
	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/plainjson"
	"github.com/forgerig/forgerig/internal/retry"
	"github.com/forgerig/forgerig/internal/suggest"
)

// The protocols that the agent speaks to a model.
const (
	APIChat     = control.ProtocolChat     // OpenAI's chat completions, which Gemini serves too
	APIMessages = control.ProtocolMessages // Anthropic's messages
)

// DefaultBaseURL is the gateway's route to the workspace's model.
const DefaultBaseURL = "https://inference.local/v1"

const (
	modelTimeout = 10 * time.Minute
	maxReply     = 8 << 20
)

// Model says where the model is.
type Model struct {
	// API is APIChat, the default, or APIMessages.
	API string
	// BaseURL is DefaultBaseURL when empty.
	BaseURL string
	Name    string
	// Key may be empty behind the gateway, which adds the real one.
	Key string
	// Transport sends the requests. Nil means http.DefaultTransport.
	Transport http.RoundTripper
}

// conversation is the history of a run, in one protocol's own form.
type conversation interface {
	// ask sends the history, and adds the reply to it.
	ask(ctx context.Context) (reply, error)
	// answer adds the outcomes of the last reply's calls.
	answer(outcomes []outcome)
}

type reply struct {
	text   string
	calls  []call
	reason string
	tokens events.Tokens
}

type call struct{ id, tool, arguments string }

type outcome struct {
	callID, text string
	failed       bool
}

// Validate refuses an unknown protocol.
func (m Model) Validate() error {
	if m.API != "" && m.API != APIChat && m.API != APIMessages {
		return fmt.Errorf("unknown model API %q%s", m.API, suggest.Hint(m.API, []string{APIChat, APIMessages}))
	}
	return nil
}

func (m Model) start(system, prompt string, tools []Tool) (conversation, error) {
	if m.API == APIMessages {
		return newMessages(m, system, prompt, tools), nil
	}
	return newChat(m, system, prompt, tools), m.Validate()
}

func (m Model) post(ctx context.Context, path string, header http.Header, request, response any) error {
	payload, err := plainjson.Marshal(request)
	if err != nil {
		return err
	}
	address := strings.TrimRight(cmp.Or(m.BaseURL, DefaultBaseURL), "/") + path
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(payload))
	if err != nil {
		return err
	}
	req.Header = header
	req.Header.Set("Content-Type", "application/json")
	transport := &retry.Transport{Base: m.Transport, Timeout: modelTimeout, MaxWait: time.Minute, RepeatWrites: true}
	resp, body, err := exchange(transport, req, maxReply) //nolint:bodyclose // exchange closes it
	if err != nil {
		return fmt.Errorf("ask the model: %w", err)
	}
	if resp.StatusCode != http.StatusOK {
		message := fmt.Sprintf("the model answered %d: %.500s", resp.StatusCode, errorMessage(body))
		return &events.Failure{Name: "APIError", Data: events.FailureData{Message: message, StatusCode: resp.StatusCode}}
	}
	if err := json.Unmarshal(body, response); err != nil {
		return fmt.Errorf("read the model's reply: %w", err)
	}
	return nil
}

// exchange follows no redirect, so that a credential goes only where it was sent.
func exchange(transport http.RoundTripper, req *http.Request, limit int64) (*http.Response, []byte, error) {
	req.Header.Set("User-Agent", "forgerig-agent")
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, limit))
	return resp, body, err
}

// errorMessage finds the message in a provider's error. Vertex wraps its errors in a list.
func errorMessage(body []byte) string {
	return cmp.Or(gjson.GetBytes(body, "error.message").Str, gjson.GetBytes(body, "0.error.message").Str, string(bytes.TrimSpace(body)))
}
