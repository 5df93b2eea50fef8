package graph_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/ledger"
)

const world = `-- world.yaml --
users: [alice, bob, eve]
orgs: {acme: [alice, bob]}
apps:
  reviewer: {permissions: {pull_requests: write}, repos: [acme/*]}
repos:
  acme/shop:
    allow_auto_merge: true
    milestones: [v1]
    branches:
      main: {dir: main, protection: {approvals: 1, checks: [ci], enforce_admins: true}}
      fix: {from: main, dir: fix}
    tags: {v0: main}
    pulls:
      - title: Apply the discount
        body: 'Fixes #2'
        number: 1
        head: fix
        author: bob
        labels: [bug]
        comments: [{author: alice, body: Hello}]
        reviews: [{author: alice, event: COMMENT, comments: [{path: cart.go, line: 2, body: 'Sure?'}]}]
    issues:
      - {number: 2, title: Wrong total, author: eve, labels: [bug], assignees: [bob], milestone: v1}
      - {number: 3, title: Dark mode, state: closed}
  acme/vault:
    private: true
    labels: [bug]
    branches:
      main: {dir: main}
      fix: {from: main, dir: fix}
    pulls: [{title: Secret, head: fix}]
-- main/cart.go --
package shop
var due = 1
-- main/docs/a.md --
A
-- fix/cart.go --
package shop
var due = 2
`

// client sends requests as one caller.
type client struct {
	*harness.TestRig
	t     *testing.T
	token string
}

func start(t *testing.T) client {
	return client{TestRig: harness.New(t, harness.World(world)), t: t}.as("alice")
}

func (c client) as(user string) client {
	c.token = c.Getenv("FORGERIG_TOKEN_" + strings.ToUpper(user))
	return c
}

func (c client) asApp() client {
	number := func(name string) int64 { return gjson.Parse(c.Getenv(name)).Int() }
	app, err := ghinstallation.NewKeyFromFile(c.Client().Transport, number("GITHUB_APP_ID"), number("GITHUB_APP_INSTALLATION_ID"), c.Getenv("GITHUB_APP_PRIVATE_KEY_FILE"))
	require.NoError(c.t, err)
	c.token, err = app.Token(c.t.Context())
	require.NoError(c.t, err)
	return c
}

func (c client) do(method, path string, body any) (int, gjson.Result) {
	c.t.Helper()
	data, _ := json.Marshal(body)
	request, err := http.NewRequestWithContext(c.t.Context(), method, "https://api.github.com"+path, bytes.NewReader(data))
	require.NoError(c.t, err)
	if c.token != "" {
		request.Header.Set("Authorization", "bearer "+c.token)
	}
	response, err := c.Client().Do(request)
	require.NoError(c.t, err)
	defer response.Body.Close()
	data, err = io.ReadAll(response.Body)
	require.NoError(c.t, err)
	return response.StatusCode, gjson.ParseBytes(data)
}

func (c client) rest(path string) gjson.Result {
	_, body := c.do(http.MethodGet, "/repos/acme/shop"+path, nil)
	return body
}

func (c client) send(query string, args ...any) gjson.Result {
	c.t.Helper()
	status, body := c.do(http.MethodPost, "/graphql", map[string]string{"query": fmt.Sprintf(query, args...)})
	require.Equal(c.t, http.StatusOK, status, body.Raw)
	return body
}

// get sends a request that must succeed, and returns what lies at a path below its one root field.
func (c client) get(path, query string, args ...any) string {
	c.t.Helper()
	body := c.send(query, args...)
	require.False(c.t, body.Get("errors").Exists(), body.Raw)
	return body.Get("data.*." + path).String()
}

func (c client) repo(path, selection string) string {
	c.t.Helper()
	return c.get(path, `{repository(owner:"acme",name:"shop"){%s}}`, selection)
}

func (c client) pull(path, selection string) string {
	c.t.Helper()
	return c.repo("pullRequest."+path, "pullRequest(number:1){"+selection+"}")
}

// refusal returns the type and message of the first error.
func (c client) refusal(query string, args ...any) string {
	c.t.Helper()
	e := c.send(query, args...).Get("errors.0")
	return strings.TrimSpace(e.Get("type").Str + " " + e.Get("message").Str)
}

func (c client) last() (last ledger.Entry) {
	for entry := range c.Ledger().Find(ledger.Filter{}) {
		last = entry
	}
	return last
}

func TestVariableMismatch(t *testing.T) {
	c := start(t)
	assert.JSONEq(t, `{"errors":[{
		"path":["mutation","markPullRequestReadyForReview","input","pullRequestId"],
		"extensions":{"code":"variableMismatch","variableName":"id","typeName":"String!","argumentName":"pullRequestId","errorMessage":"Type mismatch"},
		"locations":[{"line":1,"column":79}],
		"message":"Type mismatch on variable $id and argument pullRequestId (String! / ID!)"}]}`,
		c.send(`mutation($id: String!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }`).Raw)
	c.RequireCount(1, "github", "op=markPullRequestReadyForReview", "write=true", "rule=graphql-validation")
}

func TestRefusals(t *testing.T) {
	c := start(t)
	shop := func(selection string) string { return `{repository(owner:"acme",name:"shop"){` + selection + `}}` }
	for query, want := range map[string]string{
		`{viewer{logn}}`:                                           "Field 'logn' doesn't exist on type 'User'",
		`{viewer}`:                                                 "Field must have selections (field 'viewer' returns User but has no selections. Did you mean 'viewer { ... }'?)",
		`{viewer(x:1){id}}`:                                        "Field 'viewer' doesn't accept argument 'x'",
		`{user{id}}`:                                               "Field 'user' is missing required arguments: login",
		`{user(login:1){id}}`:                                      "Argument 'login' on Field 'user' has an invalid value (1). Expected type 'String!'.",
		`{viewer{a:id a:login}}`:                                   `Fields "a" conflict because "id" and "login" are different fields. Use different aliases on the fields to fetch both if this was intentional.`,
		`query Q($a:Int){viewer{id}}`:                              "Variable $a is declared by Q but not used",
		`{user(login:$a){id}}`:                                     "Variable $a is used by anonymous query but not declared",
		`query($a:String){user(login:$a){id}}`:                     "Nullability mismatch on variable $a and argument login (String / String!)",
		`query($a:String!){user(login:$a){id}}`:                    "Variable $a of type String! was provided invalid value",
		`query($a:Text!){user(login:$a){id}}`:                      "Text isn't a defined input type (on $a)",
		`mutation{addComment(input:{body:""}){subject{id}}}`:       "Argument 'subjectId' on InputObject 'AddCommentInput' is required. Expected type ID!",
		`mutation{reopenIssue(input:{issueId:"",x:1}){issue{id}}}`: "InputObject 'ReopenIssueInput' doesn't accept argument 'x'",
		``:                                            "A query attribute must be specified and must be a string.",
		`{node(id:"1"){id}}`:                          "NOT_FOUND Could not resolve to a node with the global id of '1'",
		`{user(login:"acme"){id}}`:                    "NOT_FOUND Could not resolve to a User with the login of 'acme'.",
		`{repository(owner:"a",name:"b"){id}}`:        "NOT_FOUND Could not resolve to a Repository with the name 'a/b'.",
		shop(`issue(number:1){id}`):                   "NOT_FOUND Could not resolve to an Issue with the number of 1.",
		shop(`issues{nodes{id}}`):                     "MISSING_PAGINATION_BOUNDARIES You must provide a `first` or `last` value to properly paginate the `issues` connection.",
		shop(`issues(last:101){totalCount}`):          "EXCESSIVE_PAGINATION Requesting 101 records on the `issues` connection exceeds the `last` limit of 100 records.",
		shop(`issues(first:1,after:"x"){totalCount}`): "INVALID_CURSOR_ARGUMENTS `x` does not appear to be a valid cursor.",
		shop(`pullRequests(first:50){nodes{commits(first:100){nodes{commit{authors(first:100){nodes{name}}}}}}}`): "MAX_NODE_LIMIT_EXCEEDED This query requests up to 505,050 possible nodes which exceeds the maximum limit of 500,000.",
	} {
		assert.Equal(t, want, c.refusal("%s", query), query)
	}
	assert.Equal(t, "2", c.repo("issues.totalCount", `issues{totalCount}`), "a count needs no bounds")
	assert.Equal(t, "OPEN", c.repo("*.state", `issueOrPullRequest(number:1){...on Issue{state} ...on PullRequest{state}}`))
	c.token = ""
	status, _ := c.do(http.MethodPost, "/graphql", map[string]string{"query": "{viewer{id}}"})
	assert.Equal(t, http.StatusUnauthorized, status)
}

func TestMutation_TakesEffectThoughItsPayloadFails(t *testing.T) {
	c := start(t)
	body := c.send(`mutation{addComment(input:{subjectId:%q,body:"Hi",clientMutationId:"7"}){clientMutationId subject{...on PullRequest{labels{nodes{name}}}}}}`, c.pull("id", "id"))
	assert.JSONEq(t, `{"clientMutationId":"7","subject":{"labels":null}}`, body.Get("data.addComment").Raw)
	assert.Equal(t, `["addComment","subject","labels"]`, body.Get("errors.0.path").Raw)
	assert.Equal(t, "Hi", c.rest("/issues/1/comments").Get("1.body").Str)
}

func TestUnmodelled(t *testing.T) {
	c := start(t)
	for query, name := range map[string]string{
		`{viewer{gists(first:1){totalCount}}}`:                                   "the field User.gists",
		`{viewer{issues(first:1,filterBy:{viewerSubscribed:true}){totalCount}}}`: `the input "viewerSubscribed" of IssueFilters`,
		`mutation{addStar(input:{starrableId:"x"}){clientMutationId}}`:           "the field Mutation.addStar",
	} {
		status, body := c.do(http.MethodPost, "/graphql", map[string]string{"query": query})
		assert.Equal(t, http.StatusNotImplemented, status)
		assert.Contains(t, body.Get("message").Str, name)
	}
	assert.Len(t, c.Findings(), 3)
	require.NoError(t, c.Allow("unmodelled"))
}

func TestNodeIDs_AreRESTs(t *testing.T) {
	c := start(t)
	for path, want := range map[string]string{
		"": "Repository", "/pulls/1": "PullRequest", "/issues/1": "PullRequest", "/issues/2": "Issue", "/labels/bug": "Label", "/milestones/1": "Milestone",
		"/issues/1/comments": "IssueComment", "/pulls/1/reviews": "PullRequestReview", "/pulls/1/comments": "PullRequestReviewComment",
		"/commits/main": "Commit", "/git/ref/heads/fix": "Ref",
	} {
		id := c.rest(path).Get("[node_id,0.node_id].0").Str
		assert.JSONEq(t, fmt.Sprintf(`{"__typename":%q,"id":%q}`, want, id), c.get("@this", `{node(id:%q){__typename id}}`, id), path)
	}
}

func TestPermissions(t *testing.T) {
	c := start(t)
	const vault = `{repository(owner:"acme",name:"vault"){%s}}`
	secret := c.get("pullRequest.id", vault, "pullRequest(number:1){id}")
	assert.Equal(t, "pull_requests=read", c.last().Needs)
	eve := c.as("eve")
	assert.Contains(t, eve.refusal(vault, "id"), "NOT_FOUND")
	assert.Contains(t, eve.refusal(`{node(id:%q){id}}`, secret), "NOT_FOUND")
	assert.Equal(t, "[1]", eve.get("pullRequests.nodes.#.number", `{user(login:"bob"){pullRequests(first:9){nodes{number}}}}`))
	assert.Equal(t, "0", eve.get("pullRequests.totalCount", `{user(login:"alice"){pullRequests{totalCount}}}`))
	assert.Equal(t, "FORBIDDEN eve does not have the correct permissions to execute `MergePullRequest`",
		eve.refusal(`mutation{mergePullRequest(input:{pullRequestId:%q}){clientMutationId}}`, c.pull("id", "id")))

	app := c.asApp()
	assert.Equal(t, "FORBIDDEN Resource not accessible by integration", app.refusal(vault, "defaultBranchRef{name}"))
	assert.Equal(t, "FORBIDDEN Resource not accessible by integration", app.refusal(vault, "issues{totalCount}"))
	assert.Equal(t, "reviewer[bot]", app.get("login", `{viewer{login}}`))
	assert.JSONEq(t, `{"__typename":"Bot","login":"reviewer"}`,
		app.get("commentEdge.node.author", `mutation{addComment(input:{subjectId:%q,body:"Hi"}){commentEdge{node{author{__typename login}}}}}`, secret))
	assert.Equal(t, "pull_requests=write", c.last().Needs)
}

func TestReviewThreads(t *testing.T) {
	c := start(t)
	pull, bob := c.pull("id", "id"), c.as("bob")
	const add = `mutation{addPullRequestReviewThread(input:{pullRequestId:%q,path:"cart.go",line:%d,body:"Why?"}){thread{id}}}`
	assert.Empty(t, c.get("thread", add, pull, 40))
	assert.Equal(t, "review-comment-outside-diff", c.last().Rule)
	thread := c.get("thread.id", add, pull, 2)
	assert.Equal(t, "1", bob.pull("reviewThreads.totalCount", "reviewThreads{totalCount}"), "a pending thread is its author's alone")
	assert.Contains(t, bob.refusal(`{node(id:%q){id}}`, thread), "NOT_FOUND")
	assert.Equal(t, "CHANGES_REQUESTED", c.get("pullRequestReview.state",
		`mutation{submitPullRequestReview(input:{pullRequestId:%q,event:REQUEST_CHANGES}){pullRequestReview{state}}}`, pull))

	reply := bob.get("comment.id", `mutation{addPullRequestReviewThreadReply(input:{pullRequestReviewThreadId:%q,body:"Because."}){comment{id}}}`, thread)
	assert.Equal(t, `["Sure?","Why?","Because."]`, c.rest("/pulls/1/comments").Get("#.body").Raw)
	assert.Equal(t, "off-topic", c.get("minimizedComment.minimizedReason", `mutation{minimizeComment(input:{subjectId:%q,classifier:OFF_TOPIC}){minimizedComment{minimizedReason}}}`, reply))
	const resolve = `mutation{resolveReviewThread(input:{threadId:%q}){thread{isResolved resolvedBy{login}}}}`
	assert.Contains(t, c.asApp().refusal(resolve, thread), "Resource not accessible by integration")
	assert.JSONEq(t, `{"isResolved":true,"resolvedBy":{"login":"bob"}}`, bob.get("thread", resolve, thread))
	assert.Equal(t, "UNPROCESSABLE Review Can not approve your own pull request",
		bob.refusal(`mutation{addPullRequestReview(input:{pullRequestId:%q,event:APPROVE}){clientMutationId}}`, pull))
}

func TestAutoMerge(t *testing.T) {
	c := start(t)
	pull := c.pull("id", "id")
	assert.Equal(t, `{"mergeable":"UNKNOWN","mergeStateStatus":"UNKNOWN"}`, c.pull("@this", "mergeable mergeStateStatus"))
	assert.Equal(t, `{"mergeable":"MERGEABLE","mergeStateStatus":"BLOCKED"}`, c.pull("@this", "mergeable mergeStateStatus"))
	assert.Equal(t, "SQUASH", c.get("pullRequest.autoMergeRequest.mergeMethod",
		`mutation{enablePullRequestAutoMerge(input:{pullRequestId:%q,mergeMethod:SQUASH}){pullRequest{autoMergeRequest{mergeMethod}}}}`, pull))
	c.get("clientMutationId", `mutation{addPullRequestReview(input:{pullRequestId:%q,event:APPROVE}){clientMutationId}}`, pull)
	assert.Equal(t, "OPEN", c.pull("state", "state"))
	c.do(http.MethodPost, "/repos/acme/shop/statuses/"+c.pull("headRefOid", "headRefOid"), map[string]string{"state": "success", "context": "ci"})
	assert.Equal(t, `{"state":"MERGED","statusCheckRollup":{"state":"SUCCESS"}}`, c.pull("@this", "state statusCheckRollup{state}"))
	assert.Equal(t, "COMPLETED", c.repo("issue.stateReason", "issue(number:2){stateReason}"))
}

func TestIssues(t *testing.T) {
	c := start(t)
	for args, want := range map[string]string{
		`states:OPEN`: "[2]", `orderBy:{field:CREATED_AT,direction:DESC}`: "[3,2]", `labels:["BUG","question"]`: "[2]",
		`filterBy:{assignee:"*",createdBy:"eve",milestoneNumber:"1"}`: "[2]", `filterBy:{since:"2999-01-01T00:00:00Z"}`: "[]",
	} {
		assert.Equal(t, want, c.repo("issues.nodes.#.number", "issues(first:9,"+args+"){nodes{number}}"), args)
	}
	issue := c.repo("issue.id", "issue(number:2){id}")
	c.get("issue", `mutation{updateIssue(input:{id:%q,title:"New",milestoneId:null,labelIds:[]}){issue{id}}}`, issue)
	assert.Equal(t, `["New",null,[],"bob"]`, c.rest("/issues/2").Get("[title,milestone,labels,assignee.login]").Raw)
	assert.Equal(t, `[{"label":{"name":"bug"}},{"currentTitle":"New"}]`, c.repo("issue.timelineItems.nodes|@reverse",
		`issue(number:2){timelineItems(first:9,itemTypes:[UNLABELED_EVENT,RENAMED_TITLE_EVENT]){nodes{...on UnlabeledEvent{label{name}} ...on RenamedTitleEvent{currentTitle}}}}`))
	foreign := c.get("label.id", `{repository(owner:"acme",name:"vault"){label(name:"bug"){id}}}`)
	assert.Contains(t, c.refusal(`mutation{addLabelsToLabelable(input:{labelableId:%q,labelIds:[%q]}){clientMutationId}}`, issue, foreign), "NOT_FOUND")
	assert.Contains(t, c.refusal(`mutation{closePullRequest(input:{pullRequestId:%q}){clientMutationId}}`, issue), "Could not resolve to PullRequest node")
	c.get("reaction", `mutation{addReaction(input:{subjectId:%q,content:THUMBS_UP}){reaction{content}}}`, issue)
	assert.Equal(t, "+1", c.rest("/issues/2/reactions").Get("0.content").Str)
}

func TestCommitOnBranch(t *testing.T) {
	c := start(t)
	const commit = `mutation{createCommitOnBranch(input:{branch:{repositoryNameWithOwner:"acme/shop",branchName:%q},expectedHeadOid:%q,
		message:{headline:"Add b"},fileChanges:{additions:[{path:"docs/b.md",contents:"Qgo="}],deletions:[{path:"docs/a.md"}]}}){commit{oid}}}`
	head := c.pull("headRefOid", "headRefOid")
	assert.Equal(t, c.get("commit.oid", commit, "fix", head), c.pull("headRefOid", "headRefOid"))
	assert.Equal(t, `[{"path":"docs/b.md","object":{"text":"B\n"}}]`, c.repo("object.entries", `object(expression:"fix:docs"){...on Tree{entries{path object{...on Blob{text}}}}}`))
	assert.Contains(t, c.refusal(commit, "fix", head), "STALE_DATA Expected branch to point to")
	assert.Contains(t, c.refusal(commit, "main", c.pull("baseRefOid", "baseRefOid")), "protected branch")
}

func TestRateLimit(t *testing.T) {
	c := client{TestRig: harness.New(t, harness.World("users: [alice]\nrate_limit: 2")), t: t}.as("alice")
	assert.Equal(t, `{"cost":2,"remaining":0,"nodeCount":300}`,
		c.get("@this", `{rateLimit{cost remaining nodeCount} viewer{issues(first:100){nodes{labels(first:1){totalCount} comments(first:1){totalCount}}}}}`))
	assert.Contains(t, c.refusal(`{viewer{id}}`), "API rate limit exceeded")
}

func TestIntrospection(t *testing.T) {
	_, body := start(t).do(http.MethodGet, "/graphql", nil)
	assert.Equal(t, "ID", body.Get(`data.__schema.types.#(name=="AddCommentInput").inputFields.#(name=="subjectId").type.ofType.name`).Str)
}
