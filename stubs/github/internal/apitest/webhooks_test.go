package apitest

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-github/v62/github"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/ledger"
)

// inbox is the server of a hook. It checks each delivery's signature with go-github.
type inbox struct {
	rig *rig
	url string

	mu     sync.Mutex
	secret string
	// answer, if set, replaces the usual 200.
	answer   http.HandlerFunc
	received []reply
}

// inboxOf serves one of the world's hooks.
func (r *rig) inboxOf(name string) *inbox {
	return r.inboxAt("127.0.0.1:"+r.Getenv("FORGERIG_WEBHOOK_PORT_"+name), r.Getenv("FORGERIG_WEBHOOK_SECRET_"+name))
}

func (r *rig) inboxAt(address, secret string) *inbox {
	listener, err := net.Listen("tcp", address)
	require.NoError(r.t, err)
	in := &inbox{rig: r, secret: secret}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: in, ReadHeaderTimeout: time.Minute}}
	server.Start()
	in.url = server.URL
	r.t.Cleanup(func() {
		assert.NoError(r.t, r.AwaitDeliveries(context.Background()))
		server.Close()
	})
	return in
}

func (in *inbox) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	in.mu.Lock()
	payload, err := github.ValidatePayload(req, []byte(in.secret))
	assert.NoError(in.rig.t, err)
	in.received = append(in.received, reply{in.rig.t, http.StatusOK, req.Header, string(payload)})
	answer := in.answer
	in.mu.Unlock()
	if answer != nil {
		answer(w, req)
	}
}

func (in *inbox) answerWith(answer http.HandlerFunc) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.answer = answer
}

func opOf(delivery reply) string {
	return strings.TrimSuffix(delivery.header.Get("X-GitHub-Event")+"."+gjson.Get(delivery.body, "action").Str, ".")
}

// take returns what has come since it was last called.
func (in *inbox) take() []reply {
	require.NoError(in.rig.t, in.rig.AwaitDeliveries(in.rig.t.Context()))
	in.mu.Lock()
	defer in.mu.Unlock()
	received := in.received
	in.received = nil
	return received
}

// got is take, and asserts that exactly these events came.
func (in *inbox) got(ops ...string) []reply {
	in.rig.t.Helper()
	var names []string
	received := in.take()
	for _, delivery := range received {
		names = append(names, opOf(delivery))
	}
	require.Equal(in.rig.t, ops, names)
	return received
}

const hookWorld = `-- world.yaml --
users: [alice, bob]
orgs: {acme: [alice, bob]}
apps:
  tracker: {permissions: {issues: write}, repos: [acme/shop], webhook: {url: /tracker, events: [issues, issue_comment]}}
  checker: {permissions: {checks: write, pull_requests: read}, repos: [acme/*], webhook: {events: [pull_request]}}
  watcher: {permissions: {checks: read}, repos: [acme/shop], webhook: {events: [check_suite]}}
repos:
  acme/shop:
    branches: {main: {dir: main}, fix: {from: main, dir: fix}}
    pulls: [{title: Fix it, head: fix, author: bob}]
    webhooks: {ci: {content_type: form, events: [push, check_suite]}}
  acme/docs: {}
-- main/a.txt --
one
-- main/b.txt --
one
-- fix/a.txt --
two
`

func TestWebhooks_GoOnlyWhereTheyAreWanted(t *testing.T) {
	r := start(t, hookWorld)
	tracker, checker, watcher, ci := r.inboxOf("TRACKER"), r.inboxOf("CHECKER"), r.inboxOf("WATCHER"), r.inboxOf("CI")

	r.bob.post("/issues", `{"title":"Broken","labels":["bug"]}`).is(201)
	r.bob.post("/issues/2/comments", `{"body":"Still"}`).is(201)
	r.bob.post("/issues/1/comments", `{"body":"On a pull request, which the App cannot read"}`).is(201)
	r.bob.post(api+"/repos/acme/docs/issues", `{"title":"Not installed here"}`).is(201)
	r.bob.patch("/issues/2", `{"title":"Mended"}`).is(200)
	got := tracker.got("issues.opened", "issues.labeled", "issue_comment.created", "issues.edited")
	got[0].is(200, "issue.title", "Broken", "sender.login", "bob", "installation.id", r.Getenv("GITHUB_APP_INSTALLATION_ID"), "organization.login", "acme")
	got[3].is(200, "changes.title.from", "Broken", "issue.title", "Mended")
	assert.Equal(t, "integration", got[0].header.Get("X-GitHub-Hook-Installation-Target-Type"))
	assert.Equal(t, r.Getenv("GITHUB_APP_ID"), got[0].header.Get("X-GitHub-Hook-Installation-Target-ID"))
	assert.Regexp(t, `^sha1=[0-9a-f]{40}$`, got[0].header.Get("X-Hub-Signature"))
	assert.NotEqual(t, got[0].header.Get("X-GitHub-Delivery"), got[1].header.Get("X-GitHub-Delivery"))
	r.RequireCount(1, "webhook", "POST", "/tracker", "op=issues.opened", "actor=bob", "status=200", "header.x-github-event=issues", "body.issue.number=2")

	// A request for checks goes to the App that can make them, which need not subscribe.
	before, after := r.head("fix"), r.push("fix", "a.txt", "three\n")
	checker.got("check_suite.requested", "pull_request.synchronize")[1].is(200, "before", before, "after", after)
	ci.got("push")[0].is(200, "after", after, "installation", absent)
	watcher.got()

	r.jwt(nil).do(http.MethodPut, api+"/app/installations/"+r.Getenv("GITHUB_APP_INSTALLATION_ID")+"/suspended", "").is(204)
	r.bob.post("/issues", `{"title":"Unheard"}`).is(201)
	tracker.got("installation.suspend")
	checker.got()
}

func TestWebhooks_DescribePushes(t *testing.T) {
	r := start(t, strings.Replace(hookWorld, "checks: write, pull_requests: read}, repos: [acme/*]", "pull_requests: read}, repos: [acme/docs]", 1))
	ci, work := r.inboxOf("CI"), r.bob.clone()
	zero, main := strings.Repeat("0", 40), work.rev("HEAD")

	work.git("mv", "b.txt", "c.txt")
	first, second := work.commit("Move"), work.commit("Edit\n\nAnd say why.", "a.txt", "more\n")
	work.git("push", "origin", "HEAD:refs/heads/topic")
	push := ci.got("push")[0].is(200, "ref", "refs/heads/topic", "created", true, "before", zero, "base_ref", "null", "pusher.name", "bob",
		"commits.#.id", fmt.Sprintf("[%q,%q]", first, second), "commits.#.distinct", "[true,true]", "head_commit.message", "Edit\n\nAnd say why.",
		"commits.0.added", `["c.txt"]`, "commits.0.removed", `["b.txt"]`, "commits.1.modified", `["a.txt"]`)
	assert.Equal(t, gjson.Number, gjson.Get(push.body, "repository.pushed_at").Type)

	work.git("push", "origin", "HEAD:main")
	ci.got("push")[0].is(200, "before", main, "commits.#.distinct", "[false,false]", "base_ref", "refs/heads/topic", "forced", false)
	work.git("push", "--force", "origin", first+":refs/heads/topic")
	ci.got("push")[0].is(200, "forced", true, "commits", "[]", "head_commit.id", first)
	work.git("tag", "-am", "One", "v1")
	work.git("push", "origin", "v1")
	ci.got("push")[0].is(200, "ref", "refs/tags/v1", "after", work.rev("v1"), "commits", "[]", "head_commit.id", second)
	work.git("push", "origin", ":topic")
	ci.got("push")[0].is(200, "deleted", true, "after", zero, "head_commit", "null")
}

func TestWebhooks_Commands(t *testing.T) {
	r := start(t, hookWorld)
	tracker, checker, _, ci := r.inboxOf("TRACKER"), r.inboxOf("CHECKER"), r.inboxOf("WATCHER"), r.inboxOf("CI")

	r.Do("webhook", "send", "pull_request.opened")
	r.Do("webhook", "redeliver", "op=pull_request.opened")
	got := checker.got("pull_request.opened", "pull_request.opened")
	assert.Equal(t, got[0], got[1].is(200, "number", 1, "pull_request.mergeable", "null"))
	r.Do("webhook", "send", "push", "--ref", "fix")
	ci.got("push")[0].is(200, "before", r.head("main"), "commits.#", 1)
	r.Do("webhook", "send", "installation.created")
	tracker.got("installation.created")[0].is(200, "repositories.#.full_name", `["acme/shop"]`)
	r.Do("webhook", "send", "ping")
	tracker.got("ping")[0].is(200, "hook.type", "App", "hook.config.secret", "********")

	for line, want := range map[string]string{
		"webhook send issues.opened":                      "no such issues.opened has happened",
		"webhook send create":                             "no hook gets this create",
		"webhook send push --repo acme/shp":               `did you mean "acme/shop"`,
		"webhook redeliver op=issues.closed":              "no delivery to send again",
		"webhook resend":                                  "usage: webhook send",
		"ledger count 0 webhook op=pull_request":          "matches no event",
		"ledger count 0 op=pull_request.open":             "no service has such a request",
		"ledger count 0 webhook /trackr":                  `did you mean "/tracker"`,
		"ledger count 0 webhook body.pull_requst.id=1":    `did you mean "pull_request"`,
		"ledger count 0 webhook op=repository_dispatch":   "EVENT_TYPE",
		"ledger count 0 webhook GET":                      "is a POST",
		"ledger count 0 webhook actor=bobb":               `did you mean "bob"`,
		"event push --permissions contents=admin":         "read, write or none",
		"event pull_request --number 7 --repo acme/shop ": "no such pull_request",
	} {
		assert.ErrorContains(t, r.Run(t.Context(), harness.Command{Args: strings.Fields(line)}, io.Discard), want, line)
	}
	r.RequireCount(0, "op=issues.closed")
	r.RequireCount(0, "github", "actor=github-actions[bot]")
}

// A bot that trusts a late payload must meet a late one, and none that GitHub could not have sent.
func TestWebhooks_APastEventIsNeverAtOddsWithItsAction(t *testing.T) {
	r := start(t, hookWorld)
	tracker, _, _, _ := r.inboxOf("TRACKER"), r.inboxOf("CHECKER"), r.inboxOf("WATCHER"), r.inboxOf("CI")
	r.Do("api", "alice", "POST", "/repos/acme/shop/issues", `{"title":"Old"}`)
	r.Do("api", "alice", "PATCH", "/repos/acme/shop/issues/2", `{"title":"New","state":"closed"}`)
	first := tracker.take()[0]
	r.Do("webhook", "send", "issues.opened")
	again := tracker.got("issues.opened")[0].is(200, "issue.state", "open", "issue.title", "Old")
	assert.NotEqual(t, first.header.Get("X-GitHub-Delivery"), again.header.Get("X-GitHub-Delivery"))

	r.Do("api", "alice", "POST", "/repos/acme/shop/issues/1/labels", `["bug"]`)
	r.Do("event", "pull_request.labeled")
	r.Do("api", "alice", "DELETE", "/repos/acme/shop/issues/1/labels/bug")
	r.Do("api", "alice", "PATCH", "/repos/acme/shop/pulls/1", `{"state":"closed"}`)
	r.Do("event", "pull_request.closed")
	for _, line := range []string{"event issues.opened", "event pull_request.labeled", "webhook send pull_request.opened"} {
		assert.ErrorContains(t, r.Run(t.Context(), harness.Command{Args: strings.Fields(line)}, io.Discard), "has been undone", line)
	}
}

func TestWebhooks_AreCompleteOnlyOnceAnswered(t *testing.T) {
	r := start(t, hookWorld)
	tracker, arrived, release := r.inboxOf("TRACKER"), make(chan bool, 2), make(chan bool)
	tracker.answerWith(func(http.ResponseWriter, *http.Request) { arrived <- true; <-release })
	r.bob.post("/issues", `{"title":"One","labels":["bug"]}`).is(201)
	<-arrived

	deliveries, err := r.Filter("webhook")
	require.NoError(t, err)
	assert.Equal(t, 2, r.Ledger().Count(deliveries))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.Error(t, r.Ledger().Wait(ended, 1, deliveries))
	require.ErrorContains(t, r.Run(ended, harness.Command{Args: strings.Fields("ledger count 0 webhook status=500")}, io.Discard), "still being delivered")
	assert.Empty(t, arrived, "the second waits for the first")

	close(release)
	require.NoError(t, r.Check())
	assert.Equal(t, 200, r.last().Status)
}

// flagged returns the hints of the deliveries that fail the closing check, and excuses them.
func (r *rig) flagged() (hints []string) {
	for _, finding := range r.Findings() {
		assert.Equal(r.t, ledger.CheckDelivery, finding.Check)
		hints = append(hints, finding.Message)
	}
	r.Do("allow", "delivery")
	return hints
}

func TestWebhooks_TimeOut(t *testing.T) {
	r := start(t, hookWorld)
	r.inboxOf("TRACKER").answerWith(func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() })
	r.bob.post("/issues", `{"title":"One"}`).is(201)
	t.Parallel() // only now, so that the ten seconds pass while the other tests run
	assert.Contains(t, strings.Join(r.flagged(), ""), "rule=timed-out: GitHub waits 10s")
	r.jwt(nil).get(api+"/app/hook/deliveries").is(200, "0.status", "timed out")
}

func TestWebhooks_StayOnLoopback(t *testing.T) {
	r := shop{}.start(t)
	in, elsewhere := r.inboxAt("127.0.0.1:0", ""), r.inboxAt("127.0.0.1:0", "")
	in.answerWith(func(w http.ResponseWriter, req *http.Request) {
		http.Redirect(w, req, elsewhere.url, http.StatusTemporaryRedirect)
	})
	r.alice.post("/hooks", `{"config":{"url":%q}}`, in.url).is(201)
	assert.Empty(t, in.got("ping")[0].header.Get("X-Hub-Signature-256"))
	elsewhere.got()

	// The system would take this address for the test's own server.
	r.alice.post("/hooks", `{"config":{"url":%q}}`, strings.Replace(elsewhere.url, "127.0.0.1", "0.0.0.0", 1)).is(201)
	elsewhere.got()
	r.RequireCount(1, "webhook", "rule=not-loopback", "status=0")

	secure := httptest.NewUnstartedServer(elsewhere)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	r.alice.post("/hooks", `{"config":{"url":%q}}`, secure.URL+"/checked").is(201)
	elsewhere.got()
	r.alice.post("/hooks", `{"config":{"url":%q,"insecure_ssl":1}}`, secure.URL).is(201, "config.insecure_ssl", "1")
	elsewhere.got("ping")

	hints := r.flagged()
	require.Len(t, hints, 2)
	assert.Contains(t, hints[0], " 307 ")
	assert.Contains(t, hints[1], "certificate")
}

func TestWebhooks_ToAStoppedServerFailNoCheck(t *testing.T) {
	r := shop{}.start(t)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	r.alice.post("/hooks", `{"config":{"url":%q}}`, server.URL).is(201)
	r.RequireCount(1, "webhook", "status=200")
	server.Close()
	r.push("fix", "a.txt", "more\n")
	r.RequireCount(1, "webhook", "op=push", "rule=no-connection")
	assert.Empty(t, r.flagged())
}

func TestHooks_OfARepository(t *testing.T) {
	const secret = "correct horse battery staple"
	r := shop{app: "repository_hooks: read"}.start(t)
	in := r.inboxAt("127.0.0.1:0", secret)
	create := func(c client, fields string) reply {
		return c.post("/hooks", `{"config":{"url":%q,"secret":%q,"content_type":"json"}%s}`, in.url, secret, fields)
	}
	create(r.bob, "").is(404)
	create(r.app(), "").is(403)
	r.nobody.get("/hooks").is(401)
	create(r.alice, `,"events":["pushes"]`).is(422)
	create(r.alice, `,"name":"irc"`).is(422)
	r.alice.post("/hooks", `{"config":{}}`).is(422)
	r.alice.post("/hooks", `{"config":{"url":"ftp://localhost"}}`).is(422)
	hook := create(r.alice, "").is(201, "events", `["push"]`, "config.secret", "********", "last_response.status", "unused").at("url")
	create(r.alice, `,"events":["star","push"]`).is(422, "errors.0.message", "Hook already exists on this repository")
	r.app().get("/hooks").is(200, "#", 1)
	assert.NotContains(t, r.Do("ledger", "show"), secret)

	r.alice.post(hook+"/pings", "").is(204)
	r.alice.post(hook+"/tests", "").is(204)
	got := in.got("ping", "ping", "push")
	got[2].is(200, "after", r.head("main"))
	assert.Equal(t, "repository", got[0].header.Get("X-GitHub-Hook-Installation-Target-Type"))
	r.alice.get(hook).is(200, "last_response.code", 200, "last_response.status", "active")

	r.alice.patch(hook, `{"add_events":["issues"],"remove_events":["push"]}`).is(200, "events", `["issues"]`, "config.secret", "********")
	r.alice.post(hook+"/tests", "").is(204)
	in.answerWith(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "busy", http.StatusServiceUnavailable) })
	r.bob.post("/issues", `{"title":"One"}`).is(201)
	guid := in.got("issues.opened")[0].header.Get("X-GitHub-Delivery")
	in.answerWith(nil)
	require.Len(t, r.flagged(), 1)

	failed := r.alice.get(hook+"/deliveries?status=failure").is(200, "#", 1, "0.guid", guid, "0.status", "Invalid HTTP Response: 503")
	delivery := hook + "/deliveries/" + failed.at("0.id")
	r.alice.get(delivery).is(200, "request.payload.issue.title", "One", "request.headers.X-GitHub-Event", "issues", "response.payload", "busy\n")
	r.alice.post(delivery+"/attempts", "").is(202)
	in.got("issues.opened")
	page := r.alice.get(hook+"/deliveries?per_page=3").is(200, "#.redelivery", "[true,false,false]", "0.guid", guid)
	next, _, _ := strings.Cut(strings.TrimPrefix(page.header.Get("Link"), "<"), ">")
	assert.Empty(t, r.alice.get(next).is(200, "#.event", `["ping","ping"]`).header.Get("Link"))
	r.alice.get(hook + "/deliveries?cursor=x").is(400)
	r.alice.get(hook + "/deliveries/1").is(404)

	// Editing the config keeps the secret, and replacing it drops the secret.
	r.alice.patch(hook+"/config", `{"content_type":"form"}`).is(200, "secret", "********", "url", in.url)
	r.alice.patch(hook, `{"active":false,"config":{"url":%q}}`, in.url).is(200)
	r.alice.get(hook+"/config").is(200, "secret", absent)
	r.bob.post("/issues", `{"title":"Two"}`).is(201)
	in.got()
	r.alice.delete(hook).is(204)
	r.alice.get(hook).is(404)
}

func TestHooks_OfAnApp(t *testing.T) {
	r := start(t, hookWorld)
	app, hook := r.jwt(nil), api+"/app/hook"
	r.app().get(hook + "/config").is(401)
	app.get(api+"/app").is(200, "events", `["issues","issue_comment"]`)
	app.get(hook+"/config").is(200, "url", r.Getenv("GITHUB_WEBHOOK_URL"), "content_type", "json")

	// What the server missed while it was down goes to its new address, signed with the new secret.
	r.bob.post("/issues", `{"title":"One"}`).is(201)
	require.Len(t, r.flagged(), 1)
	missed := hook + "/deliveries/" + app.get(hook+"/deliveries").is(200, "0.status_code", 502, "0.action", "opened").at("0.id")
	app.get(missed).is(200, "installation_id", r.Getenv("GITHUB_APP_INSTALLATION_ID"))
	in := r.inboxAt("127.0.0.1:0", "rotated")
	app.patch(hook+"/config", `{"url":%q,"secret":"rotated"}`, in.url).is(200)
	app.post(missed+"/attempts", "").is(202)
	in.got("issues.opened")
}

func TestWebhooks_SecretIsHidden(t *testing.T) {
	r := start(t, hookWorld)
	r.inboxOf("TRACKER")
	r.bob.post("/issues", `{"title":"One","body":%q}`, r.Getenv("GITHUB_WEBHOOK_SECRET")).is(201)
	findings := r.Findings()
	require.Len(t, findings, 1, "the delivery that repeats it is not blamed")
	assert.Contains(t, findings[0].String(), "leak: <webhook-secret:tracker>")
	r.Do("allow", "leak")
}

func TestEvent_GivesAJobItsToken(t *testing.T) {
	r := shop{more: "acme/secret: {private: true}"}.start(t)
	merged := r.alice.merge("").is(200).at("sha")
	env, err := r.Event(harness.Job{Selector: harness.Selector{Event: "pull_request.closed"}, Permissions: map[string]string{"issues": "write"}})
	require.NoError(t, err)
	assert.Subset(t, env, []string{"GITHUB_REF=refs/heads/main", "GITHUB_SHA=" + merged, "GITHUB_ACTOR=alice", "GITHUB_HEAD_REF=fix"})

	variable := env[slices.IndexFunc(env, func(v string) bool { return strings.HasPrefix(v, "GITHUB_TOKEN=") })]
	job := client{rig: r, token: strings.TrimPrefix(variable, "GITHUB_TOKEN=")}
	job.post("/issues", `{"title":"Released"}`).is(201, "user.login", "github-actions[bot]", "user.type", "Bot")
	job.put("b.txt", "").is(403)
	job.get(api + "/repos/acme/secret").is(404)
	job.get(api + "/user").is(403)
}
