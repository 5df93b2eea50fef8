package agent

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseMCPServer(t *testing.T) {
	getenv := func(name string) string { return map[string]string{"TEAM_MCP_TOKEN": "hush\n"}[name] }
	for text, want := range map[string]string{
		"team=https://tools.invalid/mcp?a=b":        "hush",
		"team=http://host.openshell.internal:1/mcp": "hush",
		"other=http://tools.invalid/mcp":            "",
		"team=http://tools.invalid/mcp":             "TEAM_MCP_TOKEN would cross the network in clear text: use https for http://tools.invalid/mcp",
		"http://localhost/mcp":                      `the MCP server "http://localhost/mcp" is not NAME=URL, such as forge=http://127.0.0.1:8931/mcp`,
	} {
		server, err := ParseMCPServer(text, getenv)
		if err != nil {
			server.Token = err.Error()
		}
		assert.Equal(t, want, server.Token, text)
	}
}

// The forge server has no sessions and answers in JSON. This one has sessions, and answers in a stream.
func TestMCPServer_AddsAnotherServersTools(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "other"}, nil)
	server.AddTool(&mcp.Tool{Name: "text.echo", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{
				&mcp.TextContent{Text: string(req.Params.Arguments)}, &mcp.ImageContent{Data: []byte{1}, MIMEType: "image/png"},
			}}, nil
		})
	host := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	defer host.Close()

	var config Config
	link, err := MCPServer{Name: "other", URL: host.URL}.addTo(t.Context(), &config)
	require.NoError(t, err)
	defer link.close()
	result, err := runTool(t.Context(), config.Tools, "text_echo", json.RawMessage(`{"n":9007199254740993}`))
	require.NoError(t, err)
	assert.Equal(t, "{\"n\":9007199254740993}\n[content that is not text was left out]", result.Output)
	assert.True(t, result.Failed)

	again, err := MCPServer{Name: "twin", URL: host.URL}.addTo(t.Context(), &config)
	defer again.close()
	assert.EqualError(t, err, "the MCP server twin offers the tool text_echo, and the agent has one of that name already")
}
