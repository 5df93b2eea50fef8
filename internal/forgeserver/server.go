// Package forgeserver serves forge tools over MCP. It alone holds the forges' credentials: it checks which caller
// may touch which repository, stamps and records what it writes, and writes nothing twice.
package forgeserver

import (
	"context"
	"crypto/sha256"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/forgerig/forgerig/internal/forgeserver/config"
	"github.com/forgerig/forgerig/internal/forgeserver/github"
	"github.com/forgerig/forgerig/internal/forgeserver/linear"
	"github.com/forgerig/forgerig/internal/forgeserver/provider"
	"github.com/forgerig/forgerig/internal/forgeserver/records"
	"github.com/forgerig/forgerig/internal/httpkit"
)

const (
	// Path is where the server speaks MCP.
	Path = "/mcp"

	maxRequest    = 4 << 20
	headerTimeout = 10 * time.Second
	// stopGrace is the time that running calls get at the end, and then the revoking of tokens.
	stopGrace = 10 * time.Second
)

// Server is a forge server.
type Server struct {
	log     *slog.Logger
	journal *records.Journal
	started time.Time
	// running maps the records.Key of each write in progress to a channel that is closed when it ends.
	running sync.Map
	// github and linear are nil where no caller may use them.
	github, linear provider.Provider
	// callers holds each one's handler by the hash of its token, so that the time of a look-up tells nothing.
	callers map[[sha256.Size]byte]http.Handler
}

// New opens the records. It touches no forge. The version is what clients are told.
func New(c *config.Config, version string, log *slog.Logger) (_ *Server, err error) {
	s := &Server{log: log, callers: map[[sha256.Size]byte]http.Handler{}}
	if c.GitHub != nil {
		if s.github, err = github.New(*c.GitHub); err != nil {
			return nil, err
		}
	}
	if c.Linear != nil {
		s.linear = linear.New(*c.Linear)
	}
	for _, caller := range c.Callers {
		s.callers[sha256.Sum256([]byte(caller.Token))] = s.serverFor(&caller, version)
	}
	if s.journal, err = records.Open(c.Records); err != nil {
		return nil, err
	}
	s.started = time.Now()
	return s, nil
}

func (s *Server) serverFor(caller *config.Caller, version string) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "forgerig-forge-server", Version: version}, &mcp.ServerOptions{
		Instructions: describeGrants(caller), Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	for _, t := range tools() {
		server.AddTool(t.Tool, s.handler(caller, t))
	}
	// Without sessions, a client carries on after a restart.
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, MaxRequestBodyBytes: maxRequest})
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	token := httpkit.Bearer(r)
	switch handler := s.callers[sha256.Sum256([]byte(token))]; {
	case r.URL.Path != Path:
		http.Error(w, "the forge server speaks MCP at "+Path, http.StatusNotFound)
	case handler == nil || token == "":
		s.log.Warn("refused a request without a caller's token")
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "send a caller's token as Authorization: Bearer TOKEN", http.StatusUnauthorized)
	default:
		handler.ServeHTTP(w, r)
	}
}

// Serve answers until the context ends, and then lets running calls finish.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	server := &http.Server{Handler: s, ReadHeaderTimeout: headerTimeout}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		s.log.Warn("stopped with calls still running; a retry will find what they wrote")
	}
	return nil
}

// Close revokes the tokens that the server minted, and gives the records up.
func (s *Server) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	var errs []error
	for _, p := range []provider.Provider{s.github, s.linear} {
		if p != nil {
			errs = append(errs, p.Close(ctx))
		}
	}
	return errors.Join(append(errs, s.journal.Close())...)
}
