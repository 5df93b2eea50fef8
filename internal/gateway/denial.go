package gateway

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/forgerig/forgerig/internal/gateway/policy"
	"github.com/forgerig/forgerig/internal/httpkit"
	"github.com/forgerig/forgerig/ledger"
)

// denial is OpenShell's body for a refusal.
type denial struct {
	Error   string `json:"error"`
	Detail  string `json:"detail,omitempty"`
	Message string `json:"message,omitempty"`
	Hint    string `json:"hint,omitempty"`
}

// ruleDenial is OpenShell's body for a request that an entry's rules refused.
type ruleDenial struct {
	denial
	Policy   string `json:"policy"`
	Rule     string `json:"rule"`
	Protocol string `json:"protocol"`
	deniedRequest
	RuleMissing missingRule `json:"rule_missing"`
	NextSteps   []string    `json:"next_steps"`
}

type deniedRequest struct {
	Layer  string `json:"layer"`
	Method string `json:"method"`
	Path   string `json:"path"`
	Host   string `json:"host"`
	Port   int    `json:"port"`
	Binary string `json:"binary"` // known only when the policy lists binaries
}

type missingRule struct {
	Type string `json:"type"`
	deniedRequest
}

func writeRefusal(x *ledger.Exchange, sent *http.Request, r *policy.Request, refusal *policy.Refusal) {
	x.Entry.Rule, x.Entry.Hint = refusal.Rule, refusal.Hint
	if sent.ProtoMajor == 1 { // in HTTP/2 it becomes a GOAWAY, at which a curl that is still sending drops the answer
		x.Header().Set("Connection", "close")
	}
	body := denial{Error: refusal.Code, Detail: refusal.Detail}
	switch {
	case refusal.Entry != "":
		x.Header().Set("X-OpenShell-Policy", refusal.Entry)
		request := deniedRequest{Layer: "l7", Method: r.Method, Path: r.Path.Escaped, Host: r.Host, Port: r.Port, Binary: cmp.Or(r.Programs...)}
		httpkit.WriteJSON(x, refusal.Status, ruleDenial{
			denial: body, Policy: refusal.Entry, Rule: r.Method + " " + r.Path.Escaped, Protocol: policy.REST,
			deniedRequest: request, RuleMissing: missingRule{"rest_allow", request}, NextSteps: []string{},
		})
		return
	case strings.HasPrefix(refusal.Code, "credential_"):
		body.Detail, body.Message = "", refusal.Detail
	case refusal.Status == http.StatusServiceUnavailable:
		body.Detail, body.Hint = "", refusal.Detail
	}
	httpkit.WriteJSON(x, refusal.Status, body)
}
