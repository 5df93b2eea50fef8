package rest

import (
	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
)

// enterpriseVersion is the release of GitHub Enterprise Server that the stub says it is.
const enterpriseVersion = "3.19.0"

func metaOperations(t table) {
	t.add("meta/root", anyone, getRoot)
	t.add("meta/get", anyone, getMeta)
	t.add("meta/get-all-versions", anyone, func(c *call) error { return c.ok([]string{contract.LatestVersion, contract.DefaultVersion}) })
	t.add("meta/get-zen", anyone, func(c *call) error { return c.raw(textType, []byte("A pass must mean something.")) })
	t.add("rate-limit/get", anyone, getRateLimit)
}

func getRoot(c *call) error {
	const search, listing = "?q={query}{&page,per_page,sort,order}", "/repos{?type,page,per_page,sort}"
	links := map[string]string{"current_user_authorizations_html_url": c.Site.Web + "/settings/connections/applications{/client_id}"}
	for name, path := range map[string]string{
		"current_user": "/user", "authorizations": "/authorizations", "emails": "/user/emails", "emojis": "/emojis", "events": "/events",
		"feeds": "/feeds", "followers": "/user/followers", "following": "/user/following{/target}", "gists": "/gists{/gist_id}",
		"issues": "/issues", "keys": "/user/keys", "notifications": "/notifications", "public_gists": "/gists/public",
		"rate_limit": "/rate_limit", "repository": "/repos/{owner}/{repo}", "starred": "/user/starred{/owner}{/repo}",
		"starred_gists": "/gists/starred", "user": "/users/{user}", "user_organizations": "/user/orgs",
		"organization": "/orgs/{org}", "organization_teams": "/orgs/{org}/teams", "organization_repositories": "/orgs/{org}" + listing,
		"current_user_repositories": "/user" + listing, "user_repositories": "/users/{user}" + listing,
		"code_search": "/search/code" + search, "commit_search": "/search/commits" + search, "issue_search": "/search/issues" + search,
		"repository_search": "/search/repositories" + search, "user_search": "/search/users" + search,
		"label_search": "/search/labels?q={query}&repository_id={repository_id}{&page,per_page}",
	} {
		links[name+"_url"] = c.Site.API + path
	}
	return c.ok(links)
}

// getMeta gives loopback as the source of everything, which is where the rig's webhooks come from.
func getMeta(c *call) error {
	loopback := []string{"127.0.0.0/8", "::1/128"}
	meta := struct {
		Passwords bool     `json:"verifiable_password_authentication"`
		Hooks     []string `json:"hooks"`
		Web       []string `json:"web"`
		API       []string `json:"api"`
		Git       []string `json:"git"`
		Version   string   `json:"installed_version,omitempty"`
	}{Hooks: loopback, Web: loopback, API: loopback, Git: loopback}
	if c.Site.Enterprise {
		meta.Version = enterpriseVersion
	}
	return c.ok(meta)
}

type rateLimit struct {
	Limit     int   `json:"limit"`
	Used      int   `json:"used"`
	Remaining int   `json:"remaining"`
	Reset     int64 `json:"reset"`
}

func getRateLimit(c *call) error {
	c.reply.volatile = true
	resources := map[string]rateLimit{}
	for _, name := range []string{forge.ResourceCore, forge.ResourceSearch, forge.ResourceGraphQL} {
		quota, _ := c.Forge.Spend(c.Caller, name, 0)
		resources[name] = rateLimit{quota.Limit, quota.Used, quota.Remaining(), quota.Reset.Unix()}
	}
	return c.ok(struct {
		Resources map[string]rateLimit `json:"resources"`
		Rate      rateLimit            `json:"rate"`
	}{resources, resources[forge.ResourceCore]})
}
