package credential

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/gateway/policy"
	"github.com/forgerig/forgerig/internal/gateway/provider"
	"github.com/forgerig/forgerig/internal/httpkit"
)

// Prefix starts every placeholder.
const Prefix = "openshell:resolve:env:"

// maxRewrittenBody is the largest body in which placeholders are replaced.
const maxRewrittenBody = 256 << 10

var placeholder = regexp.MustCompile(`openshell(?::|%3[Aa])resolve(?::|%3[Aa])env(?::|%3[Aa])(\w+)`)

// Credential is a provider with its secret of the moment.
type Credential struct {
	*provider.Provider
	Secret *Secret
}

// Wallet holds the credentials of one sandbox.
type Wallet struct {
	// Handle makes the placeholders this sandbox's own. It is lower-case letters and digits.
	Handle      string
	Credentials []Credential
}

func (w Wallet) placeholder(variable string) string { return Prefix + "s" + w.Handle + "_" + variable }

// Env returns NAME=PLACEHOLDER for every variable of every provider.
func (w Wallet) Env() []string {
	var env []string
	for _, c := range w.Credentials {
		for _, variable := range c.Env {
			env = append(env, variable+"="+w.placeholder(variable))
		}
	}
	return env
}

// Mask returns a mask that shows each secret as its placeholder.
func (w Wallet) Mask() *Mask {
	mask := &Mask{}
	for _, c := range w.Credentials {
		mask.Add(c.Secret, w.placeholder(c.Env[0]))
	}
	return mask
}

// find also knows a placeholder without the handle, so that a fixed file or script can name one.
func (w Wallet) find(key string) (Credential, bool) {
	variable := strings.TrimPrefix(key, "s"+w.Handle+"_")
	i := slices.IndexFunc(w.Credentials, func(c Credential) bool { return slices.Contains(c.Env, variable) })
	if i < 0 {
		return Credential{}, false
	}
	return w.Credentials[i], true
}

// Swap replaces the placeholders in out, which is the request about to be forwarded, and returns its body.
// A placeholder that is anywhere but where its credential belongs refuses the request.
func (w Wallet) Swap(out *http.Request, request *policy.Request, decision *policy.Decision) ([]byte, *policy.Refusal) {
	s := &swap{Wallet: w, request: request, decision: decision}
	s.private = out.URL.Scheme == "https" || request.Host == policy.LoopbackHost
	for name, values := range out.Header {
		for i, value := range values {
			values[i] = s.header(name, value)
		}
	}
	pairs := strings.Split(out.URL.RawQuery, "&")
	for i, pair := range pairs {
		name, _, _ := strings.Cut(pair, "=")
		pairs[i] = s.replace(pair, "the query", func(c Credential) bool { return c.TakesParameter(name) }, url.QueryEscape)
	}
	out.URL.RawQuery = strings.Join(pairs, "&")
	out.URL.RawPath = s.replace(out.URL.RawPath, "the path", Credential.TakesAnywhere, url.PathEscape)
	out.URL.Path, _ = url.PathUnescape(out.URL.RawPath) // both parts are well formed
	body := s.body()
	return body, s.refusal
}

// swap is the work on one request. The first refusal stands.
type swap struct {
	Wallet
	request  *policy.Request
	decision *policy.Decision
	private  bool // the request does not cross a network in the clear
	refusal  *policy.Refusal
}

func verbatim(text string) string { return text }

func (s *swap) header(name, value string) string {
	place, belongs := "the header "+name, func(c Credential) bool { return c.TakesHeader(name) }
	scheme, encoded, _ := strings.Cut(value, " ")
	if strings.EqualFold(scheme, "Basic") {
		if pair, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded)); err == nil && placeholder.Match(pair) {
			swapped := s.replace(string(pair), place, belongs, verbatim)
			if !strings.Contains(swapped, ":") { // https://PLACEHOLDER@host, split at the placeholder's own colon
				swapped += ":"
			}
			return scheme + " " + base64.StdEncoding.EncodeToString([]byte(swapped))
		}
	}
	return s.replace(value, place, belongs, verbatim)
}

func (s *swap) replace(text, place string, belongs func(Credential) bool, escape func(string) string) string {
	if !strings.Contains(text, "openshell") {
		return text
	}
	return placeholder.ReplaceAllStringFunc(text, func(found string) string {
		c, known := s.find(placeholder.FindStringSubmatch(found)[1])
		if !known && place == theBody {
			return found // text that only speaks of placeholders
		}
		if refusal := s.check(c, known, place, belongs); refusal != nil {
			s.refusal = cmp.Or(s.refusal, refusal)
			return found
		}
		return escape(c.Secret.Reveal())
	})
}

func (s *swap) check(c Credential, known bool, place string, belongs func(Credential) bool) *policy.Refusal {
	var reason string
	target := fmt.Sprintf("%s:%d%s", s.request.Host, s.request.Port, s.request.Path.Escaped)
	switch {
	case !known:
		return policy.Refuse(http.StatusInternalServerError, "credential_unavailable", "credential-unavailable", "the placeholder in "+place+" is not one of this sandbox's")
	case !c.Covers(s.request):
		reason = "is for " + strings.Join(c.Endpoints, ", ") + ", and not for " + target
	case !s.decision.Carries(c.Name, len(c.Endpoints) > 0):
		reason = "is not bound to " + target + " by the policy; the endpoint needs a protocol and a credential_binding"
	case !s.private:
		reason = "is never sent without TLS"
	case !belongs(c):
		reason = "does not belong in " + place
	default:
		return nil
	}
	return policy.Refuse(http.StatusForbidden, "credential_endpoint_mismatch", "credential-mismatch", fmt.Sprintf("the credential of %q %s", c.Name, reason))
}

const theBody = "the body"

func (s *swap) body() []byte {
	body := s.request.Body
	if !bytes.Contains(body, []byte("openshell")) || s.isPrompt() {
		return body
	}
	var escape func(string) string
	switch mediaType := httpkit.MediaType(s.request.Header); {
	case !s.decision.RewritesBody() || len(body) > maxRewrittenBody:
	case mediaType == "application/json":
		escape = inJSON
	case mediaType == "application/x-www-form-urlencoded":
		escape = url.QueryEscape
	case strings.HasPrefix(mediaType, "text/"):
		escape = verbatim
	}
	return []byte(s.replace(string(body), theBody, func(c Credential) bool { return escape != nil && c.TakesAnywhere() }, escape))
}

// isPrompt reports whether the request is for a model. An agent that has listed its environment
// repeats its placeholders in every prompt from then on, so there they pass as the text that they are.
func (s *swap) isPrompt() bool {
	return slices.ContainsFunc(s.Credentials, func(c Credential) bool { return c.ServesModels() && c.Covers(s.request) })
}
