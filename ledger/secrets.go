package ledger

import (
	"encoding/base64"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Secret is a credential that the rig issued.
type Secret struct {
	// Name stands for the value wherever it is shown, as in <token:alice>.
	Name  string
	Value string
	// Service is the service that the secret authenticates to.
	Service string
}

// Secrets is the set of credentials that a rig has issued. The zero value is ready, and it is
// safe for concurrent use. A nil *Secrets discards what is added.
type Secrets struct {
	mu       sync.Mutex
	all      []Secret
	replacer *strings.Replacer // nil after an Add
}

// Add registers a secret. Entries that were recorded earlier are redacted too.
func (s *Secrets) Add(secret Secret) {
	if s == nil || secret.Value == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = append(s.all, secret)
	s.replacer = nil
}

// Redact returns text with each secret replaced by its name in angle brackets.
func (s *Secrets) Redact(text string) string {
	s.mu.Lock()
	if s.replacer == nil {
		var pairs []string
		for _, secret := range s.all {
			pairs = append(pairs, secret.Value, "<"+secret.Name+">")
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	replacer := s.replacer
	s.mu.Unlock()
	return replacer.Replace(text)
}

func (s *Secrets) redactEntry(e *Entry) {
	e.Host, e.Path, e.Query, e.Hint = s.Redact(e.Host), s.Redact(e.Path), s.Redact(e.Query), s.Redact(e.Hint)
	e.Body, e.Response = Payload(s.Redact(string(e.Body))), Payload(s.Redact(string(e.Response)))
	for _, header := range []http.Header{e.Header, e.ResponseHeader} {
		for name, values := range header {
			for i, value := range values {
				values[i] = s.redactHeaderValue(name, value)
			}
		}
	}
}

var (
	credentialHeaders = []string{"authorization", "proxy-authorization", "x-api-key", "x-goog-api-key", "api-key", "cookie"}
	// harmless matches a secret's name, and a gateway placeholder.
	harmless = regexp.MustCompile(`^(<[^<>]+>|openshell:resolve:env:\w+)?$`)
)

// redactHeaderValue also hides credentials that the rig did not issue, since they may be real ones.
func (s *Secrets) redactHeaderValue(name, value string) string {
	if !slices.Contains(credentialHeaders, strings.ToLower(name)) {
		return s.Redact(value)
	}
	scheme, credential, _ := strings.Cut(value, " ")
	switch strings.ToLower(scheme) {
	case "bearer", "token":
		return scheme + " " + s.nameOf(credential)
	case "basic":
		pair, err := base64.StdEncoding.DecodeString(credential)
		if err != nil {
			return scheme + " " + s.nameOf(credential)
		}
		user, password, _ := strings.Cut(string(pair), ":")
		if password == "" || password == "x-oauth-basic" {
			return scheme + " " + s.nameOf(user) + ":" + password
		}
		return scheme + " " + s.Redact(user) + ":" + s.nameOf(password)
	}
	return s.nameOf(value)
}

func (s *Secrets) nameOf(credential string) string {
	switch redacted := s.Redact(credential); {
	case harmless.MatchString(redacted):
		return redacted
	case strings.HasPrefix(credential, "eyJ"):
		return "<jwt>"
	}
	return "<unknown credential>"
}
