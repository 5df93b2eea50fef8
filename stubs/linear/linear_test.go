package linear_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/harness"
)

const world = `
users: [alice, bob]
linear:
  teams:
    ENG:
      labels: [backend]
      issues:
        - {title: Fix the Cart, description: 'It crashes <!-- key:1 -->', labels: [Bug, backend], assignee: bob, priority: 1, state: Todo}
        - {title: Ship, state: Done, labels: [Bug], comments: [{author: bob, body: 'Shipped, key:2'}]}
        - {title: Plan}
    OPS: {labels: [oncall], states: {Inbox: triage, Open: unstarted}}
`

type client struct {
	*harness.TestRig
	t             *testing.T
	authorization string
}

type reply struct {
	gjson.Result
	status int
	header http.Header
}

func start(t *testing.T, extra string) client {
	rig := harness.New(t, harness.World(world+extra))
	return client{rig, t, rig.Getenv("LINEAR_API_KEY")}
}

func (c client) post(path, contentType, body string) reply {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodPost, "https://api.linear.app"+path, strings.NewReader(body))
	require.NoError(c.t, err)
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("Authorization", c.authorization)
	response, err := c.Client().Do(request)
	require.NoError(c.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	return reply{gjson.ParseBytes(data), response.StatusCode, response.Header}
}

func (c client) send(query string, args ...any) reply {
	c.t.Helper()
	body, _ := json.Marshal(map[string]string{"query": fmt.Sprintf(query, args...)})
	return c.post("/graphql", "application/json", string(body))
}

// get sends a query that must succeed, and returns what lies at a path of its data.
func (c client) get(path, query string, args ...any) string {
	c.t.Helper()
	r := c.send(query, args...)
	require.False(c.t, r.Get("errors").Exists(), r.Raw)
	return r.Get("data.*." + path).String()
}

func (c client) idOf(list, key, value string) string {
	return c.get("nodes.0.id", `{%s(filter:{%s:{eq:%q}}){nodes{id}}}`, list, key, value)
}

func (c client) mint(scope string) reply {
	return c.post("/oauth/token", "application/x-www-form-urlencoded", url.Values{
		"grant_type": {"client_credentials"}, "scope": {scope},
		"client_id": {c.Getenv("LINEAR_CLIENT_ID")}, "client_secret": {c.Getenv("LINEAR_CLIENT_SECRET")},
	}.Encode())
}

func (c client) asApp(scope string) client {
	c.authorization = "Bearer " + c.mint(scope).Get("access_token").Str
	return c
}

// refusal returns the status, the code and the most telling message.
func (r reply) refusal() string {
	e := r.Get("errors.0")
	return strings.TrimSpace(fmt.Sprint(r.status, " ", e.Get("extensions.code"), " ", e.Get("message"), " ", e.Get("extensions.userPresentableMessage")))
}

func TestFilters(t *testing.T) {
	c := start(t, "")
	for filter, want := range map[string]string{
		`{}`:                                    "[3,2,1]",
		`{team:{key:{eq:"ENG"}},number:{eq:2}}`: "[2]",
		`{team:{key:{eq:"OPS"}}}`:               "[]",
		`{id:{in:["ENG-1","ENG-9"]}}`:           "[1]",
		`{state:{type:{nin:["completed","canceled"]}}}`:                                "[3,1]",
		`{and:[{labels:{some:{name:{eq:"Bug"}}}},{labels:{name:{eq:"backend"}}}]}`:     "[1]",
		`{labels:{every:{name:{eq:"Bug"}}}}`:                                           "[3,2]",
		`{labels:{length:{eq:0}}}`:                                                     "[3]",
		`{or:[{description:{contains:"key:1"}},{comments:{body:{contains:"key:2"}}}]}`: "[2,1]",
		`{searchableContent:{contains:"SHIPPED"}}`:                                     "[2]",
		`{title:{contains:"cart"}}`:                                                    "[]",
		`{title:{notContainsIgnoreCase:"cart",startsWith:"P"}}`:                        "[3]",
		`{assignee:{null:true},priority:{lte:0}}`:                                      "[3,2]",
		`{assignee:{name:{eq:"bob"},isMe:{eq:false}},priority:{gt:0,lt:2}}`:            "[1]",
		`{completedAt:{gt:"-P1D"},createdAt:{gte:"2021"}}`:                             "[2]",
		`{updatedAt:{gt:"PT1H"}}`:                                                      "[]",
	} {
		assert.Equal(t, want, c.get("nodes.#.number", `{issues(filter:%s){nodes{number}}}`, filter), filter)
	}
}

// A bot that polls gives back the time that it was shown.
func TestFilters_TimesAreComparedAsTheyAreShown(t *testing.T) {
	c := start(t, "")
	c.get("success", `mutation{issueUpdate(id:"ENG-2",input:{priority:1}){success} issueArchive(id:"ENG-2"){success}}`)
	for _, field := range []string{"createdAt", "updatedAt", "completedAt", "archivedAt"} {
		shown := c.get(field, `{issue(id:"ENG-2"){%s}}`, field)
		assert.Equal(t, "[2]", c.get("nodes.#.number", `{issues(includeArchived:true,filter:{number:{eq:2},%s:{eq:%q}}){nodes{number}}}`, field, shown), field)
	}
}

func TestDueDates_HaveNoTime(t *testing.T) {
	c := start(t, "")
	c.Clock().Advance(time.Until(time.Now().Truncate(24 * time.Hour).Add(36 * time.Hour))) // noon, so that the day cannot change
	const update = `mutation{issueUpdate(id:%q,input:{dueDate:%q}){issue{dueDate}}}`
	assert.Equal(t, "2021-03-04", c.get("issue.dueDate", update, "ENG-1", "2021-03-04T15:00:00Z"))
	due := c.get("issue.dueDate", update, "ENG-2", "P2W")
	for filter, want := range map[string]string{`{eq:"2021-03-04"}`: "[1]", `{eq:"` + due + `"}`: "[2]", `{eq:"P2W"}`: "[2]", `{gt:"P13D",lt:"P15D"}`: "[2]"} {
		assert.Equal(t, want, c.get("nodes.#.number", `{issues(filter:{dueDate:%s}){nodes{number}}}`, filter), filter)
	}
}

func TestFilters_TheSameMistakeGetsTheSameRefusal(t *testing.T) {
	c := start(t, "")
	for range 20 {
		assert.Contains(t, c.send(`{teams(filter:{id:{neq:"OPS",eq:"ENG",in:["ENG"]}}){nodes{id}}}`).refusal(), " eq must be a UUID")
	}
}

func TestPaging(t *testing.T) {
	c := start(t, "")
	team := c.idOf("teams", "key", "ENG")
	for range 50 {
		c.get("success", `mutation{issueCreate(input:{teamId:%q,title:"t"}){success}}`, team)
	}
	page := gjson.Parse(c.get("@this", `{issues{nodes{number} pageInfo{hasNextPage endCursor}}}`))
	assert.Equal(t, "[50,53,true]", page.Get("[nodes.#,nodes.0.number,pageInfo.hasNextPage]").Raw)
	c.get("success", `mutation{issueArchive(id:"ENG-4"){success}}`)
	assert.Equal(t, "[3,2,1]", c.get("nodes.#.number", `{issues(after:%q){nodes{number}}}`, page.Get("pageInfo.endCursor")))
	assert.Equal(t, "[4]", c.get("nodes.#.number", `{issues(first:1,orderBy:updatedAt,includeArchived:true){nodes{number}}}`))
	assert.Equal(t, "[1,2]", c.get("nodes.#.number", `{issues(first:2,sort:[{createdAt:{order:Ascending}}]){nodes{number}}}`))
}

func TestRefusals(t *testing.T) {
	c := start(t, "")
	team, open, oncall := c.idOf("teams", "key", "ENG"), c.idOf("workflowStates", "name", "Open"), c.idOf("issueLabels", "name", "oncall")
	update := func(input string) string {
		return `mutation{issueUpdate(id:"ENG-1",input:{title:"changed",` + input + `}){success}}`
	}
	create := func(input string) string {
		return `mutation{issueCreate(input:{teamId:"` + team + `",` + input + `}){success}}`
	}
	for query, want := range map[string]string{
		`query($t:String!){workflowStates(filter:{team:{id:{eq:$t}}}){nodes{id}}}`: `400 GRAPHQL_VALIDATION_FAILED Variable "$t" of type "String!" used in position expecting type "ID".`,
		`query($t:ID!){team(id:$t){id cycles{nodes{id}}}}`:                         `400 GRAPHQL_VALIDATION_FAILED Variable "$t" of type "ID!" used in position expecting type "String!".`,
		`query($t:String!){team(id:$t){id}}`:                                       `400 BAD_USER_INPUT Variable "$t" of required type "String!" was not provided.`,
		`{viewer{`:                                                                 `400 GRAPHQL_PARSE_FAILED`,
		`{issue(id:"ENG-9"){id}}`:                                                  `200 INPUT_ERROR Entity not found: Issue Could not find referenced Issue.`,
		`{issues(first:251){nodes{id}}}`:                                           `200 INVALID_INPUT Argument Validation Error first must not be greater than 250.`,
		`{issues(filter:{team:{id:{eq:"ENG"}}}){nodes{id}}}`:                       `200 INVALID_INPUT Argument Validation Error eq must be a UUID.`,
		`{issues(first:250){nodes{comments(first:250){nodes{body}}}}}`:             `400 INPUT_ERROR Query too complex`,
		`mutation{issueCreate(input:{teamId:"ENG",title:"t"}){success}}`:           `200 INVALID_INPUT Argument Validation Error teamId must be a UUID.`,
		`mutation{issueLabelCreate(input:{name:"BUG"}){success}}`:                  `200 INPUT_ERROR duplicate label name`,
		create(`description:"no title"`):                                           `200 INVALID_INPUT Argument Validation Error title should not be empty.`,
		create(`title:"t",createAsUser:"Eve"`):                                     `200 INPUT_ERROR createAsUser used without OAuth actor=app mode`,
		create(`title:"t",id:"key-1"`):                                             `200 INVALID_INPUT Argument Validation Error id must be a UUID.`,
		update(`stateId:"` + open + `"`):                                           `200 INVALID_INPUT Discrepancy between issue team and state`,
		update(`stateId:"` + team + `"`):                                           `200 INPUT_ERROR Entity not found: WorkflowState`,
		update(`labelIds:["` + oncall + `"]`):                                      `200 INPUT_ERROR labelIds for incorrect team`,
		update(`parentId:"ENG-1"`):                                                 `200 INPUT_ERROR Circular issue hierarchy`,
		update(`priority:5`):                                                       `200 INVALID_INPUT Argument Validation Error priority must not be greater than 4.`,
	} {
		got := c.send("%s", query).refusal()
		assert.True(t, strings.HasPrefix(got, want), "%s\n%s", query, got)
	}
	assert.Equal(t, `["Plan","Ship","Fix the Cart"]`, c.get("nodes.#.title", `{issues{nodes{title}}}`), "a refusal changes nothing")
	assert.Equal(t, "[0,1,2]", c.get("nodes.#.labelIds.#", `{issues{nodes{labelIds}}}`))
	assert.Equal(t, http.StatusBadRequest, c.post("/graphql", "text/plain", `{"query":"{viewer{id}}"}`).status)
}

func TestUnmodelled(t *testing.T) {
	c := start(t, "")
	for query, name := range map[string]string{
		`{projects{nodes{id}}}`:                                   "projects",
		`{issues(filter:{cycle:{null:true}}){nodes{id}}}`:         "cycle",
		`query($f:ProjectFilter){projects(filter:$f){nodes{id}}}`: "ProjectFilter",
		`{comment(hash:"abc"){id}}`:                               "hash",
	} {
		assert.Regexp(t, "^501 UNMODELLED .*"+name, c.send("%s", query).refusal())
	}
	assert.Len(t, c.Findings(), 4)
	require.NoError(t, c.Allow("unmodelled"))
}

func TestIssueLife(t *testing.T) {
	c := start(t, "")
	const id = "0b8f5a7e-3c1d-4e2f-9a6b-7c8d9e0f1a2b"
	create := fmt.Sprintf(`mutation{issueCreate(input:{id:%q,teamId:%q,title:"New one",assigneeId:%q,dueDate:"2030-01-02"}){issue{url dueDate state{name}}}}`,
		id, c.idOf("teams", "key", "ENG"), c.idOf("users", "name", "bob"))
	assert.JSONEq(t, `{"url":"https://linear.app/acme/issue/ENG-4/new-one","dueDate":"2030-01-02","state":{"name":"Backlog"}}`, c.get("issue", "%s", create))
	assert.Equal(t, "200 INPUT_ERROR conflict on insert of Issue Entity Issue with id "+id+" already exists.", c.send("%s", create).refusal())

	update := `mutation{issueUpdate(id:"ENG-4",input:{%s}){issue{identifier completedAt assignee{name} state{name}}}}`
	done := gjson.Parse(c.get("issue", update, `stateId:"`+c.idOf("workflowStates", "name", "Done")+`"`))
	assert.NotEmpty(t, done.Get("completedAt").Str)
	assert.Equal(t, "bob", done.Get("assignee.name").Str)
	assert.JSONEq(t, `{"identifier":"OPS-1","completedAt":null,"assignee":null,"state":{"name":"Inbox"}}`,
		c.get("issue", update, `assigneeId:null,teamId:"`+c.idOf("teams", "key", "OPS")+`"`))
	assert.Equal(t, id, c.get("id", `{issue(id:"ENG-4"){id}}`), "the earlier identifier still leads to it")

	comment := c.get("comment.id", `mutation{commentCreate(input:{issueId:"OPS-1",body:"one"}){comment{id}}}`)
	assert.Contains(t, c.asApp("write").send(`mutation{commentUpdate(id:%q,input:{body:"two"}){success}}`, comment).refusal(), "FORBIDDEN")
	assert.Equal(t, "two", c.get("comment.body", `mutation{commentUpdate(id:%q,input:{body:"two"}){comment{body}}}`, comment))
	c.get("success", `mutation{commentDelete(id:%q){success}}`, comment)
	assert.Equal(t, "[]", c.get("comments.nodes", `{issue(id:%q){comments{nodes{id}}}}`, id))
	c.RequireCount(2, "linear", "op=issueCreate", "write=true", "actor=alice")
}

func TestArchivedState(t *testing.T) {
	c := start(t, "")
	id := c.get("workflowState.id", `mutation{workflowStateCreate(input:{teamId:%q,name:"Live",type:"completed",color:"#000"}){workflowState{id}}}`, c.idOf("teams", "key", "ENG"))
	assert.Contains(t, c.send(`mutation{workflowStateArchive(id:%q){success}}`, c.idOf("workflowStates", "name", "Done")).refusal(), "issues are all archived")
	c.get("success", `mutation{workflowStateArchive(id:%q){success}}`, id)
	assert.Contains(t, c.send(`mutation{issueUpdate(id:"ENG-1",input:{stateId:%q}){success}}`, id).refusal(), "Entity not found: WorkflowState")
}

func TestAuthentication(t *testing.T) {
	c := start(t, "")
	viewer := func(authorization string) string {
		return client{c.TestRig, t, authorization}.send(`{viewer{id}}`).refusal()
	}
	assert.Contains(t, viewer(""), "401 AUTHENTICATION_ERROR")
	assert.Contains(t, viewer("lin_api_wrong"), "401 AUTHENTICATION_ERROR")
	assert.Contains(t, viewer("Bearer "+c.authorization), "400 INPUT_ERROR It looks like you're trying to use an API key as a Bearer token.")
	assert.Equal(t, "Query", client{c.TestRig, t, ""}.get("queryType.name", `{__schema{queryType{name}}}`))

	assert.Equal(t, `["Bearer",2591999,"read write"]`, c.mint("read,write").Get("[token_type,expires_in,scope]").Raw)
	assert.Equal(t, "invalid_scope", c.mint("").Get("error").Str)
	older, app := c.asApp("read,write"), c.asApp("write,read")
	assert.Equal(t, "true", older.get("app", `{viewer{app}}`))
	const comment = `mutation{commentCreate(input:{issueId:"ENG-1",body:"hi",createAsUser:"Eve"}){comment{user{id} botActor{userDisplayName}}}}`
	assert.JSONEq(t, `{"user":null,"botActor":{"userDisplayName":"Eve"}}`, app.get("comment", comment))

	reader := c.asApp("read")
	assert.Contains(t, viewer(app.authorization), "401", "other scopes revoke earlier tokens")
	assert.Contains(t, reader.send(comment).refusal(), "400 FORBIDDEN Invalid scope: `write` or `comments:create` required")
	c.Do("clock", "advance", "720h")
	assert.Contains(t, viewer(reader.authorization), "401")

	c.Do("fault", "expired-token", "linear", "op=viewer")
	assert.Contains(t, viewer(c.asApp("read").authorization), "401")

	refused := start(t, "  app: {client_credentials: false}").mint("read")
	assert.JSONEq(t, `{"error":"Error","error_description":"Client does not support the client_credentials grant type"}`, refused.Raw)
}

func TestRateLimit(t *testing.T) {
	c := start(t, "rate_limit: 2")
	for _, left := range []string{"1", "0"} {
		assert.Equal(t, left, c.send(`{viewer{id}}`).header.Get("X-RateLimit-Requests-Remaining"))
	}
	limited := c.send(`{viewer{id}}`)
	assert.Contains(t, limited.refusal(), "400 RATELIMITED Rate limit exceeded. Only 2 requests are allowed per 1 hour.")
	assert.Equal(t, int64(429), limited.Get("errors.0.extensions.statusCode").Int())
	assert.Len(t, limited.header.Get("X-RateLimit-Requests-Reset"), 13, "milliseconds")
	c.Do("clock", "advance", "31m")
	assert.Equal(t, "alice", c.get("name", `{viewer{name}}`))

	c = start(t, "")
	c.Do("fault", "rate-limit", "linear")
	c.Do("fault", "503", "linear")
	assert.Contains(t, c.send(`{viewer{id}}`).refusal(), "400 RATELIMITED Rate limit exceeded. Only 2500 ")
	assert.Contains(t, c.send(`{viewer{id}}`).refusal(), "503 INTERNAL_SERVER_ERROR")
}

func TestCheckFilter(t *testing.T) {
	c := start(t, "")
	for word, want := range map[string]string{"op=isueCreate": `"issueCreate"`, "actor=alcie": `"alice"`, "/grapql": `"/graphql"`, "GET": "POST alone"} {
		_, err := c.Filter("linear", word)
		assert.ErrorContains(t, err, want)
	}
}

func TestWorldMistakes(t *testing.T) {
	_, err := fixtures.Parse("linear:\n  teams:\n    eng: {states: {Open: opened}}\n    OPS:\n      labels: [bug]\n      issues: [{state: Dne, assignee: eve, labels: [x]}]\n")
	for _, want := range []string{
		`:3: the team key "eng"`, `:3: unknown state type "opened"`, `:5: the Linear label "bug" exists already`, ":6: an issue needs a title",
		`:6: unknown workflow state "Dne" (did you mean "Done"?)`, `:6: unknown Linear user "eve"`, `:6: unknown label "x"`,
	} {
		assert.ErrorContains(t, err, want)
	}
}
