package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/forgerig/forgerig/internal/gateway/control"
	"github.com/forgerig/forgerig/internal/gateway/policy"
	"github.com/forgerig/forgerig/internal/plainjson"
)

const (
	mcpConnectTimeout = 30 * time.Second
	mcpCallTimeout    = 5 * time.Minute
	// maxMCPOutput is more than the built-in tools get, because a server's tool may offer no way to ask for less.
	maxMCPOutput = 1 << 20
)

// MCPServer is a server of tools that speaks MCP over HTTP. Requests go through the environment's proxy, which in
// a sandbox is the gateway.
type MCPServer struct {
	Name, URL string
	// Token is sent as a bearer token, if it is set. In a sandbox it is a placeholder.
	Token string
}

// ParseMCPServer reads NAME=URL. The token is that in the variable NAME_MCP_TOKEN.
func ParseMCPServer(text string, getenv func(string) string) (MCPServer, error) {
	name, address, _ := strings.Cut(text, "=")
	u, err := url.Parse(address)
	if !regexp.MustCompile(`^\w+$`).MatchString(name) || err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return MCPServer{}, fmt.Errorf("the MCP server %q is not NAME=URL, such as forge=http://127.0.0.1:8931/mcp", text)
	}
	s := MCPServer{Name: name, URL: address}
	s.Token = strings.TrimSpace(getenv(s.tokenVariable()))
	if s.Token != "" && u.Hostname() != policy.LoopbackHost && control.CheckURL(u.Scheme+"://"+u.Host) != nil {
		return MCPServer{}, fmt.Errorf("%s would cross the network in clear text: use https for %s", s.tokenVariable(), address)
	}
	return s, nil
}

func (s MCPServer) tokenVariable() string { return strings.ToUpper(s.Name) + "_MCP_TOKEN" }

// RoundTrip adds the token. The SDK follows no redirect to another origin.
func (s MCPServer) RoundTrip(req *http.Request) (*http.Response, error) {
	if s.Token != "" {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+s.Token)
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err == nil && resp.StatusCode == http.StatusUnauthorized {
		resp.Body.Close()
		return nil, fmt.Errorf("the server wants a valid token in %s", s.tokenVariable())
	}
	return resp, err
}

// addTo connects, and adds the server's tools and instructions to a run.
func (s MCPServer) addTo(ctx context.Context, config *Config) (*mcpLink, error) {
	ctx, cancel := context.WithTimeout(ctx, mcpConnectTimeout)
	defer cancel()
	link := &mcpLink{server: s}
	if err := link.connect(ctx); err != nil {
		return link, err
	}
	// Models take fewer characters in a name than MCP does.
	foreign := regexp.MustCompile(`[^\w-]`)
	for offered, err := range link.session.Tools(ctx, nil) {
		if err != nil {
			return link, fmt.Errorf("list the tools of the MCP server %s: %w", s.Name, err)
		}
		tool := Tool{Name: fmt.Sprintf("%.64s", foreign.ReplaceAllString(offered.Name, "_")), Description: offered.Description}
		if slices.ContainsFunc(config.Tools, func(other Tool) bool { return other.Name == tool.Name }) {
			return link, fmt.Errorf("the MCP server %s offers the tool %s, and the agent has one of that name already", s.Name, tool.Name)
		}
		if tool.Schema, err = json.Marshal(offered.InputSchema); err != nil {
			return link, err
		}
		tool.Run = func(ctx context.Context, arguments json.RawMessage) (Result, error) {
			return link.call(ctx, offered.Name, arguments)
		}
		config.Tools = append(slices.Clip(config.Tools), tool)
	}
	if instructions := link.session.InitializeResult().Instructions; instructions != "" {
		// They are the server's words, and so have no place among the trusted instructions.
		config.Prompt += fmt.Sprintf("\n\nThe MCP server %s says of its tools: %s", s.Name, instructions)
	}
	return link, nil
}

// mcpLink is a connection to one server, which is made again after a failure.
type mcpLink struct {
	server  MCPServer
	session *mcp.ClientSession
}

func (l *mcpLink) connect(ctx context.Context) (err error) {
	transport := &mcp.StreamableClientTransport{Endpoint: l.server.URL, HTTPClient: &http.Client{Transport: l.server}, DisableStandaloneSSE: true}
	if l.session, err = mcp.NewClient(&mcp.Implementation{Name: "forgerig-agent", Version: "1"}, nil).Connect(ctx, transport, nil); err != nil {
		return fmt.Errorf("connect to the MCP server %s: %w", l.server.Name, err)
	}
	return nil
}

func (l *mcpLink) close() {
	if l.session != nil {
		_ = l.session.Close() // the server ends an idle session by itself
		l.session = nil
	}
}

// call never repeats a call: whether that is safe is for the model to say.
func (l *mcpLink) call(ctx context.Context, name string, arguments json.RawMessage) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, mcpCallTimeout)
	defer cancel()
	if l.session == nil {
		if err := l.connect(ctx); err != nil {
			return Result{}, err
		}
	}
	answer, err := l.session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})
	if err != nil {
		// One refusal by the gateway would otherwise end the session for every later call.
		l.close()
		return Result{}, fmt.Errorf("the MCP server %s gave no result: %w", l.server.Name, err)
	}
	var texts []string
	for _, content := range answer.Content {
		text, isText := content.(*mcp.TextContent)
		if !isText {
			text = &mcp.TextContent{Text: "[content that is not text was left out]"}
		}
		texts = append(texts, text.Text)
	}
	var structured []byte
	if len(texts) == 0 && answer.StructuredContent != nil {
		structured, err = plainjson.Marshal(answer.StructuredContent)
	}
	return Result{Title: name, Output: cmp.Or(strings.Join(texts, "\n"), string(structured)), Failed: answer.IsError, Limit: maxMCPOutput}, err
}
