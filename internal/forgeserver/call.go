package forgeserver

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/forgerig/forgerig/internal/forgeserver/config"
	"github.com/forgerig/forgerig/internal/forgeserver/provider"
	"github.com/forgerig/forgerig/internal/plainjson"
)

// callTimeout bounds one call, with its retries.
const callTimeout = 2 * time.Minute

// call is one use of a tool.
type call struct {
	server *Server
	caller *config.Caller
	tool   string
	// repo is set once the arguments have been read.
	repo string
}

// failure is the result of a call that failed.
type failure struct {
	Error struct {
		Code         provider.Code `json:"code"`
		Message      string        `json:"message"`
		RetryAfterMS int64         `json:"retry_after_ms"`
	} `json:"error"`
}

// handler gives every failure back in band, where the model can read it.
func (s *Server) handler(caller *config.Caller, t tool) mcp.ToolHandler {
	return func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		c := &call{server: s, caller: caller, tool: t.Name}
		result, err := t.run(ctx, c, req.Params.Arguments)
		log := s.log.With("caller", caller.Name, "tool", t.Name, "repo", c.repo)
		if err == nil {
			log.Info("call")
			text := asJSON(result)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, StructuredContent: json.RawMessage(text)}, nil
		}
		e := provider.AsError(err)
		log.Warn("call failed", "code", e.Code, "message", e.Message)
		var f failure
		f.Error.Code, f.Error.Message, f.Error.RetryAfterMS = e.Code, e.Message, e.RetryAfter.Milliseconds()
		return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: asJSON(f)}}}, nil
	}
}

// asJSON leaves <, > and & as they are, for a model to read.
func asJSON(value any) string {
	text, _ := plainjson.Marshal(value) // arguments and results are plain data
	return string(text)
}

// authorise makes the place canonical, so that the forge is asked for just what was checked, and returns its provider.
func (c *call) authorise(place *provider.Place, write bool) (provider.Provider, error) {
	var err error
	if c.repo, err = config.Canonical(place.Repo); err != nil {
		return nil, provider.Errorf(provider.InvalidArgument, "%v", err)
	}
	if place.Repo = c.repo; !c.caller.May(write, c.repo) {
		return nil, provider.Errorf(provider.PermissionDenied, "%s is not open to this call. %s", c.repo, describeGrants(c.caller))
	}
	if config.IsGitHub(c.repo) {
		return c.server.github, nil
	}
	return c.server.linear, nil
}

func describeGrants(caller *config.Caller) string {
	list := func(write bool) string { return cmp.Or(strings.Join(caller.Grants(write), ", "), "nothing") }
	return "You may read " + list(false) + ", and write to " + list(true) + "."
}
