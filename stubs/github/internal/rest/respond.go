package rest

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"net/http"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/forgerig/forgerig/internal/httpkit"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
)

// errorBody is GitHub's envelope. Errors is a list of objects, a list of strings, one string, or absent.
type errorBody struct {
	Message string `json:"message"`
	Errors  any    `json:"errors,omitempty"`
	Docs    string `json:"documentation_url"`
	Status  string `json:"status"`
}

// WriteError answers with a refusal, and explains it in the ledger. Docs is the address to give
// if the refusal has none of its own.
func WriteError(w http.ResponseWriter, r *http.Request, err error, docs string) {
	refusal := Explain(r, err)
	body := errorBody{Message: refusal.Message, Docs: cmp.Or(refusal.Docs, docs, forge.GeneralDocs), Status: itoa(int(refusal.Kind))}
	switch {
	case refusal.Fields != nil:
		body.Errors = refusal.Fields
	case refusal.Reasons != nil:
		body.Errors = refusal.Reasons
	case refusal.Detail != "":
		body.Errors = refusal.Detail
	}
	httpkit.WriteJSON(w, int(refusal.Kind), body)
}

// Explain notes an error in the ledger, and returns it as a refusal. One that is no refusal is a
// failure of the stub, which must not pass for GitHub's answer, and so fails a closing check.
func Explain(r *http.Request, err error) *forge.Error {
	refusal, ok := errors.AsType[*forge.Error](err)
	if !ok {
		refusal = forge.Refuse(http.StatusInternalServerError, "stub-failure", "Server Error").Because("the GitHub stub failed: %v", err)
	}
	entry := ledger.EntryOf(r.Context())
	entry.Rule = refusal.Rule
	if refusal.Hint != "" {
		entry.Hint = refusal.Hint
	} else {
		// Many clients drop the body of an error, and with it the cause.
		entry.Hint = strings.TrimSuffix(strings.TrimSuffix(refusal.Error(), ".")+"; "+entry.Hint, "; ")
	}
	if !ok || refusal.Kind == forge.KindUnmodelled {
		entry.Check = ledger.CheckUnmodelled
	}
	return refusal
}

// write sends the call's reply, or 304 if the client has it already.
func (s *Server) write(w http.ResponseWriter, c *call) {
	header, reply := w.Header(), &c.reply
	set := func(name, value string) {
		if value != "" {
			header[name] = []string{value}
		}
	}
	set("Link", reply.link)
	set("Location", reply.location)
	if reply.etag != "" {
		set("Etag", reply.etag)
		set("Cache-Control", "private, max-age=60, s-maxage=60")
		set("Vary", "Accept, Authorization")
		if !reply.modified.IsZero() {
			set("Last-Modified", reply.modified.UTC().Format(http.TimeFormat))
		}
		if reply.isKnownTo(c.request.Header) {
			if c.Caller.Token != nil {
				_ = s.charge(w, c, -1) // giving back cannot fail
			}
			w.WriteHeader(http.StatusNotModified)
			return
		}
	}
	if len(reply.body) > 0 {
		set("Content-Type", reply.contentType)
	}
	w.WriteHeader(reply.status)
	_, _ = w.Write(reply.body) // nothing can be done for a client that has left
}

// etag depends on the token as well as the answer, as GitHub's does. SHA-256 only gives it GitHub's
// form: over the whole body, it would take a tenth of a request's time.
func (c *call) etag() string {
	parts := binary.BigEndian.AppendUint64(nil, xxhash.Sum64(c.reply.body))
	if c.Caller.Token != nil {
		parts = append(parts, itoa(c.Caller.Token.Serial)...)
	}
	tag := sha256.Sum256(parts)
	return `W/"` + hex.EncodeToString(tag[:]) + `"`
}

// isKnownTo judges a conditional request, in which a tag takes precedence over a time.
func (r *reply) isKnownTo(request http.Header) bool {
	tags, date := request.Get("If-None-Match"), request.Get("If-Modified-Since")
	if tags != "" || date == "" {
		return hasETag(tags, r.etag)
	}
	since, err := http.ParseTime(date)
	return err == nil && !r.modified.IsZero() && r.modified.Unix() <= since.Unix()
}

func hasETag(list, etag string) bool {
	for candidate := range strings.SplitSeq(list, ",") {
		if candidate = strings.TrimSpace(candidate); candidate == "*" || strings.TrimPrefix(candidate, "W/") == strings.TrimPrefix(etag, "W/") {
			return true
		}
	}
	return false
}
