package harness

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/forgerig/forgerig/internal/httpkit"
	"github.com/forgerig/forgerig/ledger"
)

// credentialHeaders are those in which one of the services takes a credential.
var credentialHeaders = []string{"authorization", "proxy-authorization", "x-api-key", "x-goog-api-key"}

// homeDomains has the model providers, which one stub serves but which must not get each other's keys.
// Any other credential for a model is Google's.
var homeDomains = map[string]string{"key:openai": "openai.com", "key:anthropic": "anthropic.com"}

// exchanges has, for each service, the paths that are documented to take one of its credentials as
// a parameter: to mint, check or revoke a token. Every path of the identity stub is of this kind.
var exchanges = map[string]*regexp.Regexp{
	ledger.GitHub: regexp.MustCompile(`^/(login/oauth/access_token|applications/[^/]+/(token|token/scoped|grant)|credentials/revoke)$`),
	ledger.Linear: regexp.MustCompile(`^/oauth/(token|revoke)$`),
}

// hookSettings matches the paths at which GitHub is told a webhook's secret.
var hookSettings = regexp.MustCompile(`^/(app/hook/config|(repos/[^/]+|orgs)/[^/]+/hooks(/\d+(/config)?)?)$`)

// leaks returns a finding for each secret that turned up where it does not belong.
func (r *Rig) leaks() []ledger.Finding {
	var findings []ledger.Finding
	for e, sent := range r.ledger.SentSecrets() {
		if e.Service == ledger.Webhook {
			continue // a payload repeats what the request that caused it has been blamed for
		}
		service := r.destination(&e)
		var messages []string
		for _, s := range sent {
			if s.Unsearched != nil {
				messages = append(messages, fmt.Sprintf("a body could not be searched, as %v: %s", s.Unsearched, e.Summary()))
			} else if place := wrongPlace(&e, service, s); place != "" {
				messages = append(messages, leakMessage(s.Sighting, place)+": "+e.Summary())
			}
		}
		slices.Sort(messages) // headers come in no order
		for _, message := range slices.Compact(messages) {
			findings = append(findings, ledger.Finding{Check: ledger.CheckLeak, Message: message, Seq: e.Seq})
		}
	}
	for _, message := range slices.Concat(r.leaksInGit(), r.leaksInArtifacts()) {
		findings = append(findings, ledger.Finding{Check: ledger.CheckLeak, Message: message})
	}
	return findings
}

func leakMessage(s ledger.Sighting, place string) string { return s.String() + " is in " + place }

// destination returns the service that a request was meant for, which at the gateway is the one behind it.
func (r *Rig) destination(e *ledger.Entry) string {
	if e.Service != ledger.Gateway {
		return e.Service
	}
	if target := r.services.serving(e.Host); target != nil {
		return target.name
	}
	if e.Host == "inference.local" {
		return ledger.Inference
	}
	return ledger.Stray
}

// wrongPlace says where a request carried a secret, unless it may be there.
func wrongPlace(e *ledger.Entry, service string, s ledger.Sent) string {
	switch {
	case !belongs(e, service, s):
		return placeOf(e, service, s)
	case e.Service == ledger.Gateway:
		return "a request from a sandbox, which should hold only a placeholder"
	case e.Rule == ruleHTTPSOnly:
		return "a request without TLS"
	}
	return ""
}

// belongs reports whether a request carried a secret in a way that its service documents.
func belongs(e *ledger.Entry, service string, s ledger.Sent) bool {
	// Google's tokens are inspected, revoked and exchanged at the identity stub, as are the gateway's.
	atIdentity := service == ledger.Identity && (isGoogleToken(s.Secret) || strings.HasPrefix(s.Name, "oidc-token:"))
	switch {
	case isPrivateKey(s.Secret): // a key signs, and never travels
		return false
	case s.Service == ledger.Webhook:
		return service == ledger.GitHub && s.Part == ledger.InBody && hookSettings.MatchString(e.Path)
	case s.Service != service && !atIdentity || service == ledger.Inference && !atHome(s.Secret, e.Host):
		return false
	case s.Part == ledger.InHeader:
		return slices.Contains(credentialHeaders, strings.ToLower(s.Field))
	case s.Part == ledger.InURL:
		return false
	case service == ledger.Inference:
		return s.Part == ledger.InQuery && (s.Field == "key" && s.Name == "key:gemini" || s.Field == "access_token" && isGoogleToken(s.Secret))
	}
	return service == ledger.Identity || exchanges[service] != nil && exchanges[service].MatchString(e.Path)
}

func isPrivateKey(s ledger.Secret) bool { return strings.HasPrefix(s.Value, "-----BEGIN") }

func isGoogleToken(s ledger.Secret) bool {
	return s.Service == ledger.Inference && !strings.HasPrefix(s.Name, "key:")
}

func atHome(s ledger.Secret, host string) bool {
	domain, known := homeDomains[s.Name]
	if !known {
		domain = "googleapis.com"
	}
	return strings.HasSuffix(host, "."+domain) || httpkit.IsLoopback(host) || host == "inference.local"
}

func placeOf(e *ledger.Entry, service string, s ledger.Sent) string {
	switch subject := strings.ToLower(e.Path[strings.LastIndex(e.Path, "/")+1:] + " " + e.Op); {
	case e.Op == ledger.OpSandboxEnv:
		return "a sandbox's environment"
	case s.Part == ledger.InURL || s.Part == ledger.InQuery:
		return "a URL"
	case s.Part == ledger.InHeader:
		return fmt.Sprintf("the %s header of a request to %s", s.Field, e.Host)
	case service == ledger.Inference:
		return "a model prompt"
	case strings.Contains(subject, "comment") || strings.Contains(subject, "review"):
		return "a comment"
	}
	return "the body of a request to " + e.Host
}

func (r *Rig) leaksInGit() []string {
	var messages []string
	err := r.services.github.Written(func(place string, data []byte) {
		found, err := r.ledger.Secrets.SearchData(data)
		for _, sighting := range found {
			messages = append(messages, leakMessage(sighting, "git: "+place))
		}
		if err != nil {
			messages = append(messages, fmt.Sprintf("git: %s could not be searched: %v", place, err))
		}
	})
	if err != nil {
		messages = append(messages, fmt.Sprintf("the repositories could not be searched: %v", err))
	}
	return messages
}
