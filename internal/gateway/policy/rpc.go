package policy

import (
	"errors"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"
)

const toolsCall = "tools/call"

// mcpMethods holds what an MCP client may send, other than toolsCall.
var mcpMethods = []string{
	"initialize", "ping", "server/discover", "subscriptions/listen", "tools/list", "completion/complete", "logging/setLevel",
	"resources/*", "prompts/*", "tasks/*", "notifications/*",
}

var toolName = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)

const maxToolName = 128

// rpcCalls returns the JSON-RPC calls in a request. An answer to one of the server's own is not among them.
func rpcCalls(r *Request, e *Endpoint) ([]call, error) {
	messages, err := envelopes(r, "jsonrpc", "id", "method", "params", "result", "error")
	if err != nil {
		return nil, err
	}
	var calls []call
	for _, message := range messages {
		method := message.Get("method")
		if e.Protocol == MCP && !method.Exists() && (message.Get("result").Exists() || message.Get("error").Exists()) {
			continue
		} else if method.Type != gjson.String {
			return nil, errors.New("a call needs a method")
		}
		c := call{Request: r, rpcMethod: method.Str, message: message}
		if e.Protocol == MCP && c.rpcMethod == toolsCall {
			c.tool.read(message, []string{"params", "name"})
			if c.tool.missing || len(c.tool.values) != 1 {
				return nil, errors.New("tools/call needs one tool name")
			}
			if strict := e.MCP.StrictToolNames; (strict == nil || *strict) && (!toolName.MatchString(c.tool.values[0]) || len(c.tool.values[0]) > maxToolName) {
				return nil, errors.New("a tool name is up to 128 letters, digits, dots, dashes and underscores")
			}
		}
		calls = append(calls, c)
	}
	return calls, nil
}

// mcpProfile returns the rules that allow_all_known_mcp_methods stands for.
func mcpProfile(e *Endpoint) []Match {
	var profile []Match
	for _, method := range mcpMethods {
		profile = append(profile, Match{Method: method})
	}
	if !slices.ContainsFunc(e.Rules, func(r Rule) bool { return r.Allow.tool() != nil || r.Allow.Method == toolsCall }) {
		profile = append(profile, Match{Method: toolsCall})
	}
	return profile
}

func (m *Match) tool() *Matcher {
	if m.Tool != nil {
		return m.Tool
	}
	return m.Params.Name
}
