package apitest

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-github/v62/github"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/ledger"
)

const tracker = `users: [alice, bob]
orgs: {acme: [alice, bob]}
repos:
  acme/shop:
    issues: [{title: Long, comments: [{body: Again, times: 131}]}]
`

func (c client) goGitHub() *github.Client {
	return github.NewClient(c.rig.Client()).WithAuthToken(c.token)
}

func TestPaging(t *testing.T) {
	r := start(t, tracker)
	const comments = api + "/repositories/700000001/issues/1/comments"
	first := r.alice.get("/issues/1/comments").is(200, "#", 30, "0.id", 3400000001)
	assert.Equal(t, `<`+comments+`?page=2>; rel="next", <`+comments+`?page=5>; rel="last"`, first.header.Get("Link"))
	last := r.alice.get(comments+"?page=2&per_page=500").is(200, "#", 31)
	assert.Equal(t, `<`+comments+`?per_page=500&page=1>; rel="prev", <`+comments+`?per_page=500&page=1>; rel="first"`, last.header.Get("Link"))
	r.alice.get(comments+"?page=9").is(200, "#", 0)
	r.alice.get(comments+"?page=0&per_page=x").is(200, "#", 30)
	assert.Empty(t, r.alice.get("/issues").header.Get("Link"))

	client, err := r.alice.goGitHub().WithEnterpriseURLs(r.GitHubURL, r.GitHubURL)
	require.NoError(t, err)
	ids := map[int64]bool{}
	for options := (github.IssueListCommentsOptions{ListOptions: github.ListOptions{Page: 1}}); options.Page != 0; {
		page, response, err := client.Issues.ListComments(t.Context(), "acme", "shop", 1, &options)
		require.NoError(t, err)
		for _, comment := range page {
			ids[comment.GetID()] = true
			require.True(t, strings.HasPrefix(comment.GetURL(), r.GitHubURL+"/api/v3/repos/acme/shop/"), comment.GetURL())
		}
		options.Page = response.NextPage
	}
	assert.Len(t, ids, 131)
	r.RequireCount(9, "github", "GET", "/repos/acme/shop/issues/1/comments")
}

func TestETags(t *testing.T) {
	r := shop{app: "issues: read"}.start(t)
	token := r.app()
	first := token.get("/issues/1").is(200)
	etag := first.header.Get("ETag")
	again := token.with("If-None-Match", etag).get("/issues/1").is(304)
	assert.Equal(t, first.header.Get("X-RateLimit-Remaining"), again.header.Get("X-RateLimit-Remaining"))
	assert.NotEqual(t, etag, r.app().with("If-None-Match", etag).get("/issues/1").is(200).header.Get("ETag"))

	r.alice.post("/labels", `{"name":"unrelated"}`).is(201)
	token.with("If-None-Match", etag).get("/issues/1").is(304)
	r.alice.post("/issues/1/comments", `{"body":"x"}`).is(201)
	token.with("If-None-Match", etag).get("/issues/1").is(200, "comments", 1)
}

func TestRateLimit(t *testing.T) {
	r := start(t, tracker+"rate_limit: 3\napps: {helper: {repos: [acme/shop]}}")
	for remaining := 2; remaining >= 0; remaining-- {
		assert.Equal(t, fmt.Sprint(remaining), r.app().get("/issues").is(200).header.Get("X-RateLimit-Remaining"), "a new token does not reset it")
	}
	token := r.app()
	assert.Regexp(t, `^API rate limit exceeded for installation ID 40000001\. If you reach out to GitHub Support for help, please include the request ID \S+\.$`,
		token.get("/issues").is(403).at("message"))
	token.get(api+"/rate_limit").is(200, "resources.core.remaining", 0, "rate.used", 3, "resources.search.remaining", 30)
	_, _, err := token.goGitHub().Issues.Get(t.Context(), "acme", "shop", 1)
	var limited *github.RateLimitError
	require.ErrorAs(t, err, &limited)
	assert.WithinDuration(t, time.Now().Add(time.Hour), limited.Rate.Reset.Time, time.Minute)
	r.alice.get("/issues").is(200)
	r.Do("clock", "advance", "1h")
	r.app().get("/issues").is(200)

	r = start(t, tracker)
	assert.Equal(t, "5000", r.alice.get("/issues").header.Get("X-RateLimit-Limit"))
	for range 60 {
		r.nobody.get("/issues").is(200)
	}
	r.nobody.get("/issues").is(403)
}

func TestFaults(t *testing.T) {
	r := start(t, tracker)
	comment := func() error {
		_, _, err := r.alice.goGitHub().Issues.CreateComment(t.Context(), "acme", "shop", 1, &github.IssueComment{Body: github.String("x")})
		return err
	}
	r.Do("clock", "advance", "5h")
	r.Do("fault", "rate-limit", "--wait", "2s", "github", "POST")
	var primary *github.RateLimitError
	require.ErrorAs(t, comment(), &primary)
	assert.WithinDuration(t, time.Now(), primary.Rate.Reset.Time, time.Minute, "the wait is by the client's clock")

	r.Do("fault", "secondary-limit", "github", "POST")
	var secondary *github.AbuseRateLimitError
	require.ErrorAs(t, comment(), &secondary)
	assert.Equal(t, time.Minute, secondary.GetRetryAfter())
	assert.Equal(t, "You have exceeded a secondary rate limit and have been temporarily blocked from content creation. Please retry your request again later.", secondary.Message)

	r.Do("fault", "502", "github", "POST")
	assert.ErrorContains(t, comment(), "502 Server Error")
	r.alice.get("/issues/1").is(200, "comments", 131)
}

func TestRequestBasics(t *testing.T) {
	r := shop{}.start(t)
	r.alice.with("X-GitHub-Api-Version", "v3").get("/issues").is(400, "message", "Bad Request", "errors",
		`The version you specified in the "X-GitHub-API-Version" request header, "v3", is not a supported version. `+
			`The following versions are currently supported: "2026-03-10" (most recent) and "2022-11-28".`)
	r.alice.with("X-GitHub-Api-Version", "2022-11-28").get("/pulls/1").is(200, "assignee", "null", "base.repo.has_downloads", true)
	r.alice.with("X-GitHub-Api-Version", "2026-03-10").get("/pulls/1").is(200, "assignee", absent, "merge_commit_sha", absent, "base.repo.has_downloads", absent, "id", 2600000001)

	anonymous := r.alice.with("User-Agent", "").get("/issues").is(403)
	assert.Contains(t, anonymous.header.Get("Content-Type"), "text/html")
	assert.True(t, strings.HasPrefix(anonymous.body, "\r\nRequest forbidden by administrative rules. Please make sure your request has a User-Agent header"))

	r.alice.post("/issues/1/comments", "{\"body\":\"a\nb\"}").is(400,
		"message", "Problems parsing JSON", "documentation_url", "https://docs.github.com/rest/issues/comments#create-an-issue-comment", "status", "400")
	r.alice.post("/issues/1/comments", `["x"]`).is(400, "message", "Body should be a JSON object")
	r.alice.post("/issues/1/comments", `{"body":5}`).is(422, "message", "Invalid request.\n\nFor 'properties/body', 5 is not a string.")
	r.alice.with("Content-Type", "application/x-www-form-urlencoded").post("/issues/1/comments", `{"body":"<a&b>","extra":1}`).is(201, "body", "<a&b>")
	r.alice.patch("/issues/1", `{"Title":"A struct without tags"}`).is(200, "title", "Fix it")
	assert.Equal(t, `GitHub ignores the key "Title" (did you mean "title"?)`, r.last().Hint)

	r.alice.get("/issues?state=merged").is(422, "errors.0.field", "state")
	r.alice.get("/issues?since=yesterday").is(422)
	r.alice.get("/issues?sort=nonsense").is(200, "#", 1)
	r.alice.do(http.MethodHead, "/issues/1", "").is(200)
}

func TestUnknownAndUnmodelled(t *testing.T) {
	r := start(t, tracker+"canned:\n  actions/list-workflow-runs-for-repo: {body: {total_count: 0, workflow_runs: []}}\n  gists/create: {body: {id: abc}}")
	r.alice.post("/issues/1/coments", `{}`).is(404, "message", "Not Found")
	assert.Contains(t, r.last().Hint, "the nearest is POST /repos/{owner}/{repo}/issues/{issue_number}/comments")
	r.alice.get("/issues/").is(404)
	r.alice.get(api + "/repos/acme/shpo").is(404)
	assert.Contains(t, r.last().Hint, `did you mean "acme/shop"?`)

	r.alice.get("/actions/runs").is(200, "total_count", 0)
	r.alice.post(api+"/gists", `{"files":{}}`).is(201, "id", "abc")
	r.alice.post(api+"/gists", `{}`).is(422)
	r.nobody.post(api+"/gists", `{"files":{}}`).is(401)
	require.Empty(t, r.Findings())

	r.alice.get("/actions/caches").is(501)
	r.alice.post("/issues", `{"title":"x","type":"Bug"}`).is(501)
	require.Len(t, r.Findings(), 2)
	assert.Equal(t, ledger.CheckUnmodelled, r.Findings()[0].Check)
	r.Do("allow", "unmodelled")
}

func TestFiltersThatCannotMatch(t *testing.T) {
	r := start(t, tracker)
	for filter, want := range map[string]string{
		"op=issues/create-coment":                                `did you mean "issues/create-comment"?`,
		"op~^nothing":                                            "matches no GitHub operation",
		"GET op=issues/create-comment":                           "issues/create-comment is POST",
		"POST /repos/acme/shop/issues/*/coments":                 "the nearest is POST /repos/{owner}/{repo}/issues/{issue_number}/comments",
		"PUT /repos/acme/shop/issues/1/comments":                 "GitHub has no PUT",
		"/repos/*/issues/1/comments/x":                           "GitHub has no",
		"**/coments":                                             `did you mean "comments"?`,
		"**/README.md":                                           "",
		"/repos/acme/shpo/**":                                    `did you mean "acme/shop"?`,
		"actor=alcie":                                            `did you mean "alice"?`,
		"POST /repos/*/*/issues/*/comments body.bdoy=x":          `did you mean "body"?`,
		"op=pulls/create-review body.comments.0.pth=x":           `did you mean "comments.0.path"?`,
		"GET /repos/acme/shop/issues query.stat=open":            `did you mean "state"?`,
		"POST body.no_such_key_anywhere=1":                       "no operation that the filter can match",
		"/repos/acme/shop/coments status=404":                    "",
		"POST /graphql body.variables.x=1":                       "",
		"POST /acme/shop.git/git-receive-pack":                   "",
		"op=git/push body.refs.0.ref=x":                          "",
		"/repos/acme/later/issues":                               "",
		"op=issues/add-labels body.0=bug":                        "",
		"op=pulls/merge body.merge_method=squash actor=":         "",
		"op=repos/create-dispatch-event body.client_payload.x=1": "",
	} {
		_, err := r.Filter(append([]string{"github"}, strings.Fields(filter)...)...)
		if want == "" {
			assert.NoError(t, err, filter)
		} else {
			assert.ErrorContains(t, err, want, filter)
		}
	}
}

func TestMeta(t *testing.T) {
	r := start(t, tracker)
	assert.Contains(t, r.alice.get(api+"/").is(200, "current_user_url", api+"/user").header.Get("X-OAuth-Scopes"), "repo")
	r.nobody.get(api+"/meta").is(200, "installed_version", absent)
	r.nobody.get(r.GitHubURL+"/api/v3/meta").is(200, "installed_version", "3.19.0")
	r.nobody.get(api+"/versions").is(200, "#", 2)
	r.nobody.get(api + "/zen").is(200)
}

func TestManyWritersLoseNothing(t *testing.T) {
	const writers, rounds = 64, 4
	r := start(t, tracker)
	var group sync.WaitGroup
	var mu sync.Mutex
	ids := map[int64]bool{}
	for w := range writers {
		group.Go(func() {
			issues := r.bob.goGitHub().Issues
			for round := range rounds {
				text := fmt.Sprint(w, "-", round)
				comment, _, err1 := issues.CreateComment(t.Context(), "acme", "shop", 1, &github.IssueComment{Body: &text})
				issue, _, err2 := issues.Create(t.Context(), "acme", "shop", &github.IssueRequest{Title: &text})
				_, _, err3 := issues.AddLabelsToIssue(t.Context(), "acme", "shop", 1, []string{fmt.Sprint("by-", w)})
				read, _, err4 := issues.Get(t.Context(), "acme", "shop", 1)
				if assert.NoError(t, errors.Join(err1, err2, err3, err4)) {
					assert.GreaterOrEqual(t, int64(read.GetComments()), comment.GetID()-3400000000, "a read shows the reader's own write")
				}
				mu.Lock()
				ids[comment.GetID()], ids[issue.GetID()], ids[int64(issue.GetNumber())] = true, true, true
				mu.Unlock()
			}
		})
	}
	group.Wait()
	assert.Len(t, ids, 3*writers*rounds)
	r.alice.get("/issues/1").is(200, "comments", 131+writers*rounds, "labels.#", writers)
	r.alice.get(api+"/repos/acme/shop").is(200, "open_issues_count", 1+writers*rounds)
}
