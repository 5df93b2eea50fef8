package linear

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/forgerig/forgerig/internal/httpkit"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
)

// The rules that a ledger entry can name.
const (
	ruleBadRequest      = "graphql-bad-request"
	ruleValidation      = "graphql-validation"
	ruleUnauthenticated = "unauthenticated"
	ruleKeyAsBearer     = "api-key-as-bearer"
	ruleScope           = "missing-scope"
	ruleForbidden       = "forbidden"
	ruleRateLimit       = "rate-limit"
	ruleTooComplex      = "query-too-complex"
	ruleNotFound        = "entity-not-found"
	ruleArgument        = "argument-validation"
	ruleDuplicateID     = "duplicate-id"
	ruleInvalidInput    = "invalid-input"
	ruleOAuth           = "oauth-refused"
)

// apiError is one item of a response's errors.
type apiError struct {
	Message    string             `json:"message"`
	Path       []any              `json:"path,omitempty"`
	Locations  []graphql.Location `json:"locations,omitempty"`
	Extensions extensions         `json:"extensions"`

	rule string
	// status is the response's. Zero leaves it 200, as most errors of a resolver do.
	status int
}

type extensions struct {
	Type                   string            `json:"type,omitempty"`
	Code                   string            `json:"code"`
	StatusCode             int               `json:"statusCode,omitempty"`
	UserError              bool              `json:"userError"`
	UserPresentableMessage string            `json:"userPresentableMessage,omitempty"`
	ValidationErrors       []validationError `json:"validationErrors,omitempty"`
	Meta                   any               `json:"meta,omitempty"`
	HTTP                   *httpExtension    `json:"http,omitempty"`
}

type validationError struct {
	Property    string            `json:"property"`
	Constraints map[string]string `json:"constraints"`
}

type httpExtension struct {
	Headers struct{} `json:"headers"`
	Status  int      `json:"status"`
}

func (e *apiError) Error() string { return e.Message }

func (e *apiError) withStatus(status int) *apiError {
	e.status = status
	return e
}

func userError(rule, kind, code string, statusCode int, message, presentable string) *apiError {
	return &apiError{Message: message, rule: rule, Extensions: extensions{
		Type: kind, Code: code, StatusCode: statusCode, UserError: true, UserPresentableMessage: presentable,
	}}
}

func inputError(rule, message, presentable string) *apiError {
	return userError(rule, "invalid input", "INPUT_ERROR", http.StatusBadRequest, message, presentable)
}

func notFound(kind string) *apiError {
	return inputError(ruleNotFound, "Entity not found: "+kind, "Could not find referenced "+kind+".")
}

// badArgument is the refusal of an input that has the right type and breaks a constraint.
func badArgument(property, constraint, must string) *apiError {
	e := userError(ruleArgument, "invalid input", "INVALID_INPUT", 0, "Argument Validation Error", property+" "+must+".")
	e.Extensions.ValidationErrors = []validationError{{property, map[string]string{constraint: property + " " + must}}}
	return e
}

func forbidden(rule, message string) *apiError {
	return userError(rule, "forbidden", "FORBIDDEN", http.StatusForbidden, message, message)
}

func unauthenticated() *apiError {
	return userError(ruleUnauthenticated, "authentication error", "AUTHENTICATION_ERROR", http.StatusUnauthorized,
		"Authentication required, not authenticated", "You need to authenticate to access this operation.").withStatus(http.StatusUnauthorized)
}

// graphqlError refuses a request that never reaches a resolver.
func graphqlError(rule, code, message string) *apiError {
	return userError(rule, "graphql error", code, 0, message, "").withStatus(http.StatusBadRequest)
}

func unmodelled(message string) *apiError {
	return &apiError{Message: "forgerig: " + message, Extensions: extensions{Code: "UNMODELLED"}, status: http.StatusNotImplemented}
}

func statusError(status int) *apiError {
	switch {
	case status == http.StatusUnauthorized:
		return unauthenticated()
	case status == http.StatusForbidden:
		return forbidden("", "Forbidden").withStatus(status)
	case status < http.StatusInternalServerError:
		return inputError("", http.StatusText(status), "").withStatus(status)
	}
	return &apiError{Message: http.StatusText(status), status: status, Extensions: extensions{
		Type: "internal error", Code: "INTERNAL_SERVER_ERROR", StatusCode: status,
	}}
}

func fieldError(failure graphql.FieldError) *apiError {
	e := inputError(ruleInvalidInput, failure.Err.Error(), "")
	errors.As(failure.Err, &e)
	e.Path, e.Locations = failure.Path, failure.Locations
	return e
}

// refuse answers with errors alone.
func refuse(w http.ResponseWriter, r *http.Request, errs ...*apiError) {
	respond(w, r, nil, errs)
}

func respond(w http.ResponseWriter, r *http.Request, data []byte, errs []*apiError) {
	status := http.StatusOK
	if len(errs) > 0 {
		first, entry := errs[0], ledger.EntryOf(r.Context())
		status, entry.Rule, entry.Hint = cmp.Or(first.status, status), first.rule, cmp.Or(first.Extensions.UserPresentableMessage, first.Message)
		if first.Extensions.Code == "UNMODELLED" {
			entry.Check = ledger.CheckUnmodelled
		} else if first.status != 0 {
			first.Extensions.HTTP = &httpExtension{Status: status}
		}
	}
	httpkit.WriteEncoded(w, status, append(graphql.Envelope(data, errs), '\n'))
}
