package rest

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
)

const noUserAgent = "\r\nRequest forbidden by administrative rules. Please make sure your request has a User-Agent header " +
	"(https://docs.github.com/en/rest/overview/resources-in-the-rest-api#user-agent-required). " +
	"Check https://developer.github.com for other possible causes.\r\n"

// userScopes are those of every user's token.
const userScopes = "admin:org, admin:repo_hook, delete_repo, gist, read:org, repo, user, workflow"

// Admit does what comes first for REST and GraphQL alike: it checks the User-Agent, the API
// version and the credential. If it returns false, it has answered.
func (s *Server) Admit(w http.ResponseWriter, r *http.Request) (*forge.Caller, bool) {
	header := w.Header()
	if r.UserAgent() == "" {
		entry := ledger.EntryOf(r.Context())
		entry.Rule, entry.Hint = "no-user-agent", "GitHub refuses a request that has no User-Agent header"
		header.Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(http.StatusForbidden)
		_, _ = w.Write([]byte(noUserAgent)) // nothing can be done for a client that has left
		return nil, false
	}
	header["Date"] = []string{s.forge.Now().Format(http.TimeFormat)}
	header["X-Github-Request-Id"] = []string{s.requestID()}
	version := apiVersion(r)
	if version != contract.DefaultVersion && version != contract.LatestVersion {
		WriteError(w, r, errVersion(version), forge.GeneralDocs)
		return nil, false
	}
	header["X-Github-Api-Version-Selected"] = []string{version}
	caller, err := s.forge.Authenticate(r.Header.Get("Authorization"))
	if err != nil {
		quota, _ := s.forge.Spend(&forge.Caller{}, forge.ResourceCore, 0)
		SetQuota(header, quota)
		WriteError(w, r, err, forge.GeneralDocs)
		return nil, false
	}
	if caller.Token != nil && caller.Installation() == nil {
		header["X-Oauth-Scopes"] = []string{userScopes}
	}
	return caller, true
}

func (s *Server) requestID() string {
	return "C0DE:F0E6:" + strings.ToUpper(strconv.FormatUint(0x100000+s.requests.Add(1), 16))
}

func errVersion(version string) error {
	err := forge.Refuse(forge.KindBadRequest, "api-version", "Bad Request")
	err.Detail = fmt.Sprintf(`The version you specified in the "X-GitHub-API-Version" request header, "%s", is not a supported version. `+
		`The following versions are currently supported: %q (most recent) and %q.`, version, contract.LatestVersion, contract.DefaultVersion)
	return err
}

// charge spends the caller's rate limit. An App's JWT and the question about the limit are free.
func (s *Server) charge(w http.ResponseWriter, c *call, cost int) error {
	if c.Caller.App != nil {
		return nil
	}
	if c.match.Op.ID == "rate-limit/get" {
		cost = 0
	}
	quota, ok := s.forge.Spend(c.Caller, resourceOf(c.match.Path), cost)
	if SetQuota(w.Header(), quota); !ok {
		return ErrRateLimit(c.Caller, w.Header()).
			Because("all %d requests of the %s limit are spent; advance the clock, or set rate_limit in the world", quota.Limit, quota.Resource)
	}
	return nil
}

func resourceOf(path string) string {
	switch {
	case strings.HasPrefix(path, "/search/"):
		return forge.ResourceSearch
	case path == "/graphql":
		return forge.ResourceGraphQL
	}
	return forge.ResourceCore
}

// SetQuota writes the headers that describe a rate limit.
func SetQuota(header http.Header, quota forge.Quota) {
	values := []string{itoa(quota.Limit), itoa(quota.Remaining()), itoa(quota.Reset.Unix()), itoa(quota.Used), quota.Resource}
	for i, name := range [...]string{"X-Ratelimit-Limit", "X-Ratelimit-Remaining", "X-Ratelimit-Reset", "X-Ratelimit-Used", "X-Ratelimit-Resource"} {
		header[name] = values[i : i+1 : i+1]
	}
}

// ErrRateLimit is the refusal of a caller whose limit is spent. The header is the response's.
func ErrRateLimit(c *forge.Caller, header http.Header) *forge.Error {
	const support = ". If you reach out to GitHub Support for help, please include the request ID "
	who := "127.0.0.1. (But here's the good news: Authenticated requests get a higher rate limit. Check out the documentation for more details.)"
	if id := header.Get("X-Github-Request-Id"); c.Installation() != nil {
		who = "installation ID " + itoa(c.Installation().ID) + support + id + "."
	} else if c.Account != nil {
		who = "user ID " + itoa(c.Account.ID) + support + id + "."
	}
	err := forge.Refuse(forge.KindForbidden, "rate-limit", "API rate limit exceeded for "+who)
	err.Docs = contract.DocsRoot + "rest/overview/rate-limits-for-the-rest-api"
	return err
}
