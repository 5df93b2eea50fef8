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

// Sighting is a secret that was found in a text.
type Sighting struct {
	Secret
	// Form is how it was written, such as FormBase64.
	Form string
}

// String returns the secret's name and its form, in angle brackets.
func (s Sighting) String() string {
	if s.Form == FormPlain || s.Form == FormEscaped {
		return "<" + s.Name + ">"
	}
	return "<" + s.Name + ", " + s.Form + ">"
}

// Secrets is the set of credentials that a rig has issued. The zero value is ready, and it is
// safe for concurrent use. A nil *Secrets discards what is added.
//
// A secret is recognised as it is, URL-encoded, JSON-escaped, and inside base64 or hex, across
// line breaks. The cost of a search depends on the text, and not on the number of secrets.
type Secrets struct {
	mu sync.RWMutex
	// pending holds what was added since the last search, so that issuing a token stays cheap.
	pending []Secret
	index   *index
}

// Add registers a secret. Entries that were recorded earlier are redacted too.
func (s *Secrets) Add(secret Secret) {
	if s == nil || secret.Value == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending = append(s.pending, secret)
}

// search returns the secrets in text, and those that are too short to be searched for.
func (s *Secrets) search(text string) (matches []match, short []Secret) {
	s.mu.RLock()
	if s.index == nil || len(s.pending) > 0 {
		s.mu.RUnlock()
		s.indexPending()
		s.mu.RLock()
	}
	defer s.mu.RUnlock()
	return s.index.search(text), s.index.short
}

func (s *Secrets) indexPending() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.index == nil {
		s.index = &index{anchors: map[uint64][]spelling{}, known: map[Secret]bool{}}
	}
	for _, secret := range s.pending {
		s.index.add(secret)
	}
	s.pending = nil
}

// Find returns each secret in text once, in the form in which it comes first.
func (s *Secrets) Find(text string) []Sighting {
	matches, _ := s.search(text)
	var found []Sighting
	seen := map[Secret]bool{}
	for _, m := range matches {
		if !seen[m.Secret] {
			seen[m.Secret] = true
			found = append(found, m.Sighting)
		}
	}
	return found
}

// Redact returns text with each secret, in any form, replaced by its name in angle brackets.
func (s *Secrets) Redact(text string) string {
	if text == "" {
		return ""
	}
	matches, short := s.search(text)
	if len(matches) > 0 {
		var out strings.Builder
		done := 0
		for i, m := range matches {
			// The pieces of a key overlap or touch, and share one name.
			if i == 0 || m.start > done || m.Secret != matches[i-1].Secret && m.end > done {
				out.WriteString(text[done:max(done, m.start)] + m.String())
			}
			done = max(done, m.end)
		}
		text = out.String() + text[done:]
	}
	for _, secret := range short {
		text = strings.ReplaceAll(text, secret.Value, "<"+secret.Name+">")
	}
	return text
}

func (s *Secrets) redactEntry(e *Entry) {
	for _, field := range []*string{&e.Method, &e.Host, &e.Path, &e.RawPath, &e.Query, &e.Op, &e.Actor, &e.Hint} {
		*field = s.Redact(*field)
	}
	e.Body, e.Response = Payload(s.Redact(string(e.Body))), Payload(s.Redact(string(e.Response)))
	for _, header := range []http.Header{e.Header, e.ResponseHeader} {
		for name, values := range header {
			for i, value := range values {
				values[i] = s.redactHeaderValue(name, value)
			}
			if matches, _ := s.search(name); len(matches) > 0 {
				delete(header, name)
				header[s.Redact(name)] = values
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
