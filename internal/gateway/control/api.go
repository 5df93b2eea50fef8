// Package control is the gateway's control API: its messages, and a client for it.
package control

import (
	"errors"
	"net/http"
	"time"
)

// ProbeUserAgent marks the request with which the gateway tries a route.
const ProbeUserAgent = "forgerig-route-probe"

// DefaultWorkspace always exists. An empty workspace name means this one.
const DefaultWorkspace = "default"

// TunnelProtocol is the Upgrade token with which a control connection becomes one to the proxy.
const TunnelProtocol = "forgerig-proxy"

// The roles of a workspace's members.
const (
	RoleAdmin = "admin" // manages providers, the route, and members with the user role
	RoleUser  = "user"  // runs sandboxes, and reads providers and the route
)

// The types of provider.
const (
	GitHub    = "github"
	OpenAI    = "openai"
	Anthropic = "anthropic"
	Gemini    = "gemini"
	Vertex    = "google-vertex-ai"
	Generic   = "generic"
)

// Keys of Provider.Config.
const (
	VertexProject = "VERTEX_AI_PROJECT_ID"
	VertexRegion  = "VERTEX_AI_REGION" // "global" if absent
	// BaseURL points an openai, anthropic or gemini provider at a compatible service.
	BaseURL = "BASE_URL"
)

// Info describes the gateway, and the caller as the gateway sees it.
type Info struct {
	// Hermetic is set by a rig's gateway, which forwards to stubs and nowhere else.
	Hermetic bool `json:"hermetic"`
	// Subject is empty for a caller with the gateway's own token.
	Subject       string `json:"subject"`
	PlatformAdmin bool   `json:"platform_admin"`
}

// Workspace owns providers, sandboxes, members and one inference route.
type Workspace struct {
	Name string `json:"name"`
}

// Member gives the subject of an OIDC token a role in a workspace.
type Member struct {
	Subject string `json:"subject"`
	Role    string `json:"role"`
}

// Provider is a credential, and where it may be sent.
type Provider struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Credential is the real value. The gateway never returns it.
	Credential string `json:"credential,omitempty"`
	// Env lists the variables that hold the placeholder in a sandbox. Every type but Generic has a default.
	Env    []string          `json:"env,omitempty"`
	Config map[string]string `json:"config,omitempty"`
	// Endpoints lists where the credential may go, each as HOST[:PORT][/PATH-GLOB], with port 443 if absent.
	// Every type but Generic has a default. With none, the policy's credential_binding alone decides.
	Endpoints []string `json:"endpoints,omitempty"`
}

// Route says where inference.local leads.
type Route struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	// TimeoutSeconds bounds the wait for a response to start. Zero means DefaultTimeoutSeconds.
	TimeoutSeconds int `json:"timeout_seconds,omitempty"`
	// NoVerify sets the route without probing it.
	NoVerify bool `json:"no_verify,omitempty"`
	// Protocol is set by the gateway: ProtocolChat or ProtocolMessages.
	Protocol string `json:"protocol,omitempty"`
}

// What a route speaks at inference.local.
const (
	ProtocolChat     = "chat"     // POST /v1/chat/completions
	ProtocolMessages = "messages" // POST /v1/messages
)

// DefaultTimeoutSeconds is the timeout of a route that names none.
const DefaultTimeoutSeconds = 60

// SandboxRequest asks for a sandbox's way through the gateway.
type SandboxRequest struct {
	Name string `json:"name"`
	// Policy is the YAML text. Empty denies everything but inference.local.
	Policy    string   `json:"policy,omitempty"`
	Providers []string `json:"providers,omitempty"`
	// Env holds the NAME=VALUE variables that the caller adds. The gateway only records them.
	Env []string `json:"env,omitempty"`
}

// Sandbox is the gateway's side of a sandbox. The caller runs the program itself.
type Sandbox struct {
	Name      string    `json:"name"`
	Owner     string    `json:"owner"`
	Providers []string  `json:"providers,omitempty"`
	Expires   time.Time `json:"expires"`
	// Access is returned once, to the creator.
	Access *Access `json:"access,omitempty"`
}

// Access is what a program needs to use the gateway.
type Access struct {
	// Token is the password for the proxy.
	Token string `json:"token"`
	// CA is the PEM certificate that signs what the proxy presents.
	CA string `json:"ca"`
	// Env holds a NAME=PLACEHOLDER for each variable of each provider.
	Env []string `json:"env,omitempty"`
}

// Error is a refusal by the control API.
type Error struct {
	Status  int    `json:"-"`
	Message string `json:"message"`
	// UpstreamStatus is what the model's service answered to a route probe that failed.
	UpstreamStatus int `json:"upstream_status,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// StatusOf returns the HTTP status of the refusal in err, or 0 if the gateway gave none.
func StatusOf(err error) int {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Status
	}
	return 0
}

// IsNotFound reports whether err says that the thing asked for does not exist.
func IsNotFound(err error) bool { return StatusOf(err) == http.StatusNotFound }
