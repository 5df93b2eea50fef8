package forge

import (
	"cmp"
	"fmt"
	"strings"
)

// Kind is the sort of a refusal. Its value is the status that REST gives it.
type Kind int

// The kinds of refusal.
const (
	KindBadRequest    Kind = 400
	KindUnauthorized  Kind = 401
	KindForbidden     Kind = 403
	KindNotFound      Kind = 404
	KindNotAllowed    Kind = 405
	KindNotAcceptable Kind = 406
	KindConflict      Kind = 409
	KindGone          Kind = 410
	KindTooLarge      Kind = 413
	KindInvalid       Kind = 422
	// KindUnmodelled is the stub's own: GitHub would have answered, and the stub cannot.
	KindUnmodelled Kind = 501
)

// Error is a refusal in GitHub's words. Any other error is a failure of the stub.
type Error struct {
	Kind    Kind
	Message string
	// Fields, Reasons and Detail are the three forms of the errors key. At most one is set.
	Fields  []FieldError
	Reasons []string
	Detail  string
	// Docs replaces the address of the operation's documentation.
	Docs string
	// Rule and Hint go to the ledger, and not to the client.
	Rule string
	Hint string
}

// FieldError is one item of a failed validation.
type FieldError struct {
	Value    string `json:"value,omitempty"`
	Resource string `json:"resource,omitempty"`
	Code     string `json:"code,omitempty"`
	Field    string `json:"field,omitempty"`
	Message  string `json:"message,omitempty"`
}

func (e *Error) Error() string {
	text := e.Message
	for _, field := range e.Fields {
		text += ": " + cmp.Or(field.Message, field.Field+" "+field.Code)
	}
	for _, reason := range e.Reasons {
		text += ": " + reason
	}
	if e.Detail != "" {
		text += ": " + e.Detail
	}
	if e.Hint != "" {
		text += " (" + e.Hint + ")"
	}
	return text
}

// Because sets the explanation that the ledger shows.
func (e *Error) Because(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// Refuse returns a refusal that has only a message. The rule names it in the ledger.
func Refuse(kind Kind, rule, message string) *Error {
	return &Error{Kind: kind, Rule: rule, Message: message}
}

// NotFound is GitHub's answer for what is absent or hidden. The arguments explain it in the ledger.
func NotFound(format string, args ...any) *Error {
	return Refuse(KindNotFound, "not-found", "Not Found").Because(format, args...)
}

// Invalid is "Validation Failed", with a list of objects.
func Invalid(rule string, fields ...FieldError) *Error {
	return &Error{Kind: KindInvalid, Rule: rule, Message: "Validation Failed", Fields: fields}
}

// Unprocessable is "Unprocessable Entity", with a list of strings.
func Unprocessable(rule string, reasons ...string) *Error {
	return &Error{Kind: KindInvalid, Rule: rule, Message: "Unprocessable Entity", Reasons: reasons}
}

// InvalidRequest is the refusal of a body that does not fit the operation's schema.
func InvalidRequest(rule string, lines ...string) *Error {
	return Refuse(KindInvalid, rule, "Invalid request.\n\n"+strings.Join(lines, "\n"))
}

// Unmodelled refuses what GitHub can do and the stub cannot, and fails the closing check of that name.
func Unmodelled(format string, args ...any) *Error {
	what := fmt.Sprintf(format, args...)
	return Refuse(KindUnmodelled, "unmodelled", "forgerig does not model "+what).Because("the GitHub stub does not model %s", what)
}

// TooLarge refuses a request that is past one of the rig's own limits, which the cause names.
func TooLarge(cause error) *Error {
	return Refuse(KindTooLarge, "request-too-large", "forgerig: "+cause.Error()).Because("%v", cause)
}
