package gateway

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheOfficialMCPClientWorksThroughTheGateway(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "tools"}, nil)
	called := make(chan string, 2)
	for _, name := range []string{"read", "merge"} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			called <- name
			return &mcp.CallToolResult{}, nil, nil
		})
	}
	host := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(host.Close)
	_, port, _ := net.SplitHostPort(host.Listener.Addr().String())

	for _, path := range []string{"/mcp", `""`} {
		g := newFixture(t).guest(fmt.Sprintf(`{version: 1, network_policies: {tools: {endpoints: [{host: host.openshell.internal, port: %s, path: %s,
  protocol: mcp, mcp: {allow_all_known_mcp_methods: true}, rules: [{allow: {tool: read}}]}]}}}`, port, path))
		transport := &mcp.StreamableClientTransport{Endpoint: "http://host.openshell.internal:" + port + "/mcp", HTTPClient: &http.Client{Transport: g.transport}}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(t.Context(), transport, nil)
		require.NoError(t, err)
		tools, err := session.ListTools(t.Context(), nil)
		require.NoError(t, err)
		assert.Len(t, tools.Tools, 2)
		_, err = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "read"})
		require.NoError(t, err)
		assert.Equal(t, "read", <-called)
		_, err = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "merge"})
		assert.ErrorContains(t, err, "Forbidden")
		assert.Empty(t, called)
		_ = session.Close() // the refusal may have ended it already
	}
}
