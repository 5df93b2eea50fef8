package identity

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/forgerig/forgerig/internal/httpkit"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
)

// refusal is an OAuth 2.0 error response.
type refusal struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`

	status            int
	rule, hint, check string
}

func (r *refusal) Error() string { return r.Code + ": " + r.Description }

func badRequest(rule, code, description string) *refusal {
	return &refusal{status: http.StatusBadRequest, rule: rule, Code: code, Description: description}
}

func badClient(description string) *refusal {
	return &refusal{status: http.StatusUnauthorized, rule: "bad-credential", Code: "invalid_client", Description: description}
}

func unmodelled(what string) *refusal {
	return &refusal{
		status: http.StatusNotImplemented, rule: "unmodelled", Code: "not_implemented", Description: "forgerig does not model " + what,
		check: ledger.CheckUnmodelled, hint: "the identity stub does not model " + what,
	}
}

func refuse(w http.ResponseWriter, r *http.Request, err error) {
	refused, ok := errors.AsType[*refusal](err)
	if !ok {
		refused = &refusal{status: http.StatusInternalServerError, Code: "server_error", Description: err.Error()}
	}
	note := &ledger.EntryOf(r.Context()).Note
	note.Rule, note.Hint, note.Check = refused.rule, refused.hint, refused.check
	writeUncached(w, refused.status, refused)
}

type tokenResponse struct {
	AccessToken string `json:"access_token"`
	ExpiresIn   int    `json:"expires_in"`
	TokenType   string `json:"token_type"`
	Scope       string `json:"scope,omitempty"`
}

// form returns the parameters of a request, which must be sent as a form.
func form(r *http.Request) url.Values {
	if httpkit.MediaType(r.Header) != "application/x-www-form-urlencoded" {
		return url.Values{}
	}
	values, _ := url.ParseQuery(string(stubs.Body(r))) // a malformed pair is then a missing parameter
	return values
}

// clientCredentials reads a client's id and secret from either place that RFC 6749, section 2.3.1, allows.
func clientCredentials(r *http.Request, params url.Values) (id, secret string) {
	id, secret, basic := r.BasicAuth()
	if !basic {
		return params.Get("client_id"), params.Get("client_secret")
	}
	id, _ = url.QueryUnescape(id) // what does not decode matches no client
	secret, _ = url.QueryUnescape(secret)
	return id, secret
}
