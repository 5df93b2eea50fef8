package graph

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/rest"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
)

const (
	docs           = "https://docs.github.com/graphql"
	ruleValidation = "graphql-validation"
	rulePaging     = "graphql-pagination"
)

// apiError is one item of a response's errors. Whatever it is, the status is 200.
type apiError struct {
	Type       string             `json:"type,omitempty"`
	Path       []any              `json:"path,omitempty"`
	Extensions any                `json:"extensions,omitempty"`
	Locations  []graphql.Location `json:"locations,omitempty"`
	Message    string             `json:"message"`

	rule, hint string
}

func (e *apiError) Error() string { return e.Message }

func notFound(format string, args ...any) *apiError {
	return &apiError{Type: "NOT_FOUND", Message: fmt.Sprintf(format, args...), rule: "not-found"}
}

// because takes the ledger's explanation from the refusal that REST would have given.
func (e *apiError) because(err error) *apiError {
	if refusal, ok := errors.AsType[*forge.Error](err); ok {
		e.rule, e.hint = refusal.Rule, refusal.Hint
	}
	return e
}

func unprocessable(rule, message string) *apiError {
	return &apiError{Type: "UNPROCESSABLE", Message: message, rule: rule}
}

// fieldError words a resolver's error. It returns nil for one that is no refusal of GitHub's.
func fieldError(failure graphql.FieldError) *apiError {
	e, ok := errors.AsType[*apiError](failure.Err)
	if refusal, is := errors.AsType[*forge.Error](failure.Err); is && refusal.Kind != forge.KindUnmodelled {
		e = fromREST(refusal)
	} else if cursor, is := errors.AsType[graphql.BadCursor](failure.Err); is {
		e = &apiError{Type: "INVALID_CURSOR_ARGUMENTS", Message: "`" + string(cursor) + "` does not appear to be a valid cursor.", rule: rulePaging}
	} else if bad, is := errors.AsType[*graphql.BadValue](failure.Err); is {
		e = &apiError{Message: explain(bad), rule: ruleValidation}
	} else if !ok {
		return nil
	}
	e.Path, e.Locations = failure.Path, failure.Locations
	return e
}

// ownWords holds, by rule, the refusals that GraphQL words otherwise than REST.
var ownWords = map[string]string{
	"title-blank":       "Title can't be blank",
	"pull-head-invalid": "Head sha can't be blank, Base sha can't be blank, Head ref must be a branch",
}

func fromREST(refusal *forge.Error) *apiError {
	parts := refusal.Reasons
	for _, field := range refusal.Fields {
		parts = append(parts, cmp.Or(field.Message, field.Field+" is "+strings.ReplaceAll(field.Code, "_", " ")))
	}
	e := unprocessable("", cmp.Or(ownWords[refusal.Rule], strings.Join(parts, ", "), refusal.Message)).because(refusal)
	switch {
	case refusal.Rule == "role" && refusal.Kind != forge.KindInvalid:
		e.Type, e.Message = "FORBIDDEN", "You do not have permission to view this."
	case refusal.Rule == forge.RuleStaleHead:
		e.Type = "STALE_DATA"
	case refusal.Kind == forge.KindForbidden:
		e.Type = "FORBIDDEN"
	case refusal.Kind == forge.KindNotFound:
		e.Type = "NOT_FOUND"
	}
	return e
}

func respond(w http.ResponseWriter, r *http.Request, data []byte, errs []*apiError) {
	if len(errs) > 0 {
		entry := ledger.EntryOf(r.Context())
		entry.Rule, entry.Hint = errs[0].rule, cmp.Or(errs[0].hint, errs[0].Message)
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.Header().Set("X-Github-Media-Type", "github.v4; format=json")
	_, _ = w.Write(graphql.Envelope(data, errs)) // nothing can be done for a client that has left
}

func respondUnmodelled(w http.ResponseWriter, r *http.Request, err error) {
	what, _ := errors.AsType[graphql.Unmodelled](err)
	rest.WriteError(w, r, forge.Unmodelled("%s", string(what)), docs)
}
