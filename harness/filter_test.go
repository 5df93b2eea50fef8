package harness_test

import (
	"cmp"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/harness"
)

func TestNegativeAssertion_DoesNotHoldThroughASlip(t *testing.T) {
	rig := harness.New(t, harness.World(`
repos: {alice/shop: {issues: [{title: One}]}}
model: [{say: Hello}]`))
	rig.Do("allow", "leak")
	for address, body := range map[string]string{
		"https://api.github.com/repos/alice/shop/issues":            `{"title":"Fix (soon)","labels":["bug"]}`,
		"https://api.github.com/repos/alice/shop/issues/1/comments": `{}`,
		"https://api.openai.com/v1/chat/completions":                `{"model":"m","messages":[{"role":"user","content":"secret"}]}`,
	} {
		_, err := send(t.Context(), rig, http.MethodPost, address, body)
		require.NoError(t, err)
	}
	_, err := send(t.Context(), rig, http.MethodPut, "https://api.github.com/repos/alice/shop/contents/src/a.go", `{"message": "Add it"}`)
	require.NoError(t, err)
	rig.Do("allow", "unused")
	for filter, want := range map[string]string{
		`body~"message": "Add`:         `body~"message":"Add`,
		`body={"message": "Add it"}`:   `body={"message":"Add it"}`,
		"body.labels.0=bug status=201": "several words",
	} {
		for _, command := range []harness.Command{{Args: []string{"ledger", "count", "0", filter}}, {Args: []string{"ledger", "show", filter}}} {
			assert.ErrorContains(t, rig.Run(t.Context(), command, io.Discard), want)
		}
	}
	assertNone(t, rig, map[string]string{
		"rule=shema":                                                 `did you mean "schema"?`,
		"github rule=permission-denied":                              "unknown rule",
		"gateway rule=protected-branch":                              "unknown rule",
		"rule~^nope":                                                 "unknown rule",
		"github op=pulls/merge response.success=true":                "answers with response.success",
		"github GET /repos/*/*/pulls/1 response.head.branch=fix":     "response.head.branch",
		"github GET /repos/*/*/pulls response.state=open":            "response.*.state",
		"inference body.content~secret":                              "body.messages.*.content~secret",
		"fault=lose-respomse":                                        `"lose-response"`,
		"github host=api.githb.com":                                  `"api.github.com"`,
		"stray host=https://example.com":                             "a name alone",
		"header.autorization~.":                                      "header.Authorization~.",
		"github response.user.logn=alice":                            "response.user.login=alice",
		"github response.htmlUrl~.":                                  "response.html_url~.",
		"body.titel~Fix":                                             "body.title~Fix",
		"github body.labels=bug":                                     "body.labels.*=bug",
		"inference body.mesages.content~secret":                      "body.messages.*.content~secret",
		"github body.title=~Fix":                                     "body.title~Fix",
		"github body.title~=Fix":                                     "body.title~Fix",
		"github body.title=Fix*":                                     "body.title~(?s)^Fix.*$",
		`github body.labels.0="bug"`:                                 "body.labels.0=bug",
		"github body.labels.0==bug":                                  "body.labels.0=bug",
		"github body.title.=Fix":                                     "a dot with no name",
		"github status~4xx":                                          "no HTTP status",
		"github status=0201":                                         "no HTTP status",
		"github status=200 status=201":                               "no request has both",
		"github op=issues/create status=200":                         "succeeds with 201",
		"github op=pulls/create-review body.event=YES":               "APPROVE, COMMENT, REQUEST_CHANGES",
		"github POST /repos/*/*/pulls/1/reviews body.event=APPROVED": `did you mean "APPROVE"`,
		"github body=Fix":                                            "body~Fix",
		"github body.title=Fix.*":                                    "body.title~",
		"github body.title=^Fix":                                     "body.title~^Fix",
		"github body.labels.0=bug|task":                              "body.labels.0~^(?:bug|task)$",
		"github body.title~/fix/i":                                   "body.title~(?i)fix",
		"github header.Authorization=<token:alice>":                  "header.Authorization~",
		"github POST /repos/:owner/:repo/issues":                     "write * for :owner",
		"github POST /repos/{owner}/{repo}/issues":                   "write * for {owner}",
		"github /repos/alice/shop/* status=422":                      "/repos/alice/shop/**",
		"github PUT /repos/alice/shop/contents/*":                    "/repos/alice/shop/contents/**",

		// These are as they are meant.
		"github PUT /repos/alice/shop/contents/*.go":                "",
		"github GET /repos/alice/shop/contents/*":                   "",
		"github /repos/{owner}/** status=404":                       "",
		"inference body~/secret/":                                   "",
		"github POST /repos/*/*/pulls/1/reviews body.event=APPROVE": "",
		"github POST status=200":                                    "",
		"github body.title=Fix":                                     "",
		"github body.labels.*=bugs":                                 "",
		"github response.pull_request~.":                            "",
		"github status~^4 status=404":                               "",
		"fault=502":                                                 "",
		"github rule=pull-base-invalid":                             "",
		"gateway rule=budget":                                       "",
		"linear rule=https-only":                                    "",
		"github op=pulls/merge response.errors.0.code=x":            "",
		"github op=pulls/list response.*.head.repo.owner.login=x":   "",
		"github op=repos/get-content response.version=2":            "",
		"inference body.tools~secret":                               "",
		"rule=role":                                                 "",
	})
}

func TestNegativeAssertion_DoesNotHoldThroughTheWrongField(t *testing.T) {
	rig := harness.New(t, harness.World(`
linear: {teams: {ENG: {}}}
model: [{say: Hello, repeat: true}]`))
	rig.Do("allow", "leak")
	rig.Do("allow", "unused")
	for _, request := range [][2]string{
		{"https://api.openai.com/v1/chat/completions", `{"model":"m","store":true,"messages":[{"role":"system","content":"a salary"}]}`},
		{"https://api.openai.com/v1/responses", `{"model":"m","input":"an address"}`},
		{"https://api.linear.app/graphql", `{"query":"mutation($data: IssueCreateInput!) { issueCreate(input: $data) { success } }",
			"variables":{"data":{"title":"Fix","priority":1,"labelIds":["l1"]}}}`},
		{"https://api.linear.app/graphql", `{"query":"mutation { commentCreate(input: {body: \"Thanks!\"}) { success } }"}`},
		{"https://api.github.com/graphql", `{"query":"mutation($input: AddCommentInput!) { addComment(input: $input) { clientMutationId } }",
			"variables":{"input":{"subjectId":"I_1","body":"Hello"}}}`},
		{"https://api.linear.app/graphql", `{"query":"query($title: String) { issues(filter: {title: {eq: $title}}) { nodes { id } } }",
			"variables":{"title":"Other"}}`},
		{"https://api.github.com/graphql", `{"query":"mutation {"}`},
	} {
		_, err := send(t.Context(), rig, http.MethodPost, request[0], request[1])
		require.NoError(t, err)
	}
	assertNone(t, rig, map[string]string{
		"body.system~salary":                                                "#1 with body.messages.*.content~salary",
		"inference body.messages.*.text~salary":                             "#1 with body.messages.*.content~salary",
		"inference op=responses.create body.messages.*.content~address":     "#2 with body.input~address",
		"linear body.variables.input.title=Fix":                             "#3 with body.variables.data.title=Fix",
		"linear body.variables.input.labelIds.*=l1":                         "body.variables.data.labelIds.*=l1",
		"linear body.variables.input.title=Fix body.variables.i.priority=1": "title=Fix body.variables.data.priority=1",
		"linear op=issueCreate body.variables.data.name=Fix":                "body.variables.data.title=Fix",
		"linear body.variables.input.body~Thanks":                           `#4 with 'body.query~body: "Thanks!"'`,
		"github op=addComment body.variables.input.text=Hello":              "#5 with body.variables.input.body=Hello",

		// These are as they are meant.
		"inference body.tools~salary":                                  "",
		"inference body.system~absent":                                 "",
		"inference body.messages.*.name~salary":                        "",
		"inference body.messages.*.reasoning_content~.":                "",
		"inference body.enable_thinking=true":                          "",
		"inference body.messages.*.content~address":                    "",
		"linear body.variables.input.title=Other":                      "",
		"linear body.variables.input.title~Thanks":                     "",
		"linear op=issueCreate body.variables.data.description=Fix":    "",
		"linear op=issueUpdate body.variables.input.title=Fix":         "",
		"github op=addComment body.variables.input.clientMutationId~H": "",
	})
}

func TestNegativeAssertion_DoesNotHoldThroughTheWrongFieldOfAResponse(t *testing.T) {
	rig := harness.New(t, harness.World(`
repos: {alice/shop: {issues: [{title: Refunds, comments: [{author: alice, body: Deep}]}]}}
linear: {teams: {ENG: {}}}
model: [{say: No bash today}, {call: grep}, {say: Howdy}]`))
	rig.Do("fault", "rate-limit", "--skip", "3", "inference")
	rig.Do("fault", "rate-limit", "--skip", "1", "linear")
	const chat, user = "https://api.openai.com/v1/chat/completions", `"messages":[{"role":"user","content":"hi"}]`
	for _, request := range [][3]string{
		{"OPENAI_API_KEY", chat, `{"model":"m",` + user + `}`},
		{"OPENAI_API_KEY", chat, `{"model":"m","stream":true,"tools":[{"type":"function","function":{"name":"grep"}}],` + user + `}`},
		{"OPENAI_API_KEY", "https://api.openai.com/v1/responses", `{"model":"m","input":"hi","tools":[{"type":"function","name":"offered"}]}`},
		{"OPENAI_API_KEY", chat, `{"model":"m",` + user + `}`},
		{"GITHUB_TOKEN", "https://api.github.com/graphql", `{"query":"{ repo: repository(owner: \"alice\", name: \"shop\") { ...F } } ` +
			`fragment F on Repository { description issue(number: 1) { title body comments(first: 1) { nodes { body } } } }"}`},
		{"GITHUB_TOKEN", "https://api.github.com/graphql", `{"query":"{ repository(owner: \"alice\", name: \"gone\") { name } }"}`},
		{"LINEAR_API_KEY", "https://api.linear.app/graphql", `{"query":"{ teams { nodes { key } } }"}`},
		{"LINEAR_API_KEY", "https://api.linear.app/graphql", `{"query":"{ viewer { name } }"}`},
		{"GITHUB_TOKEN", "https://api.github.com/graphql", `{"query":"mutation { addComment(input: {subjectId: \"x\", body: \"Bye\"}) { clientMutationId } }"}`},
	} {
		credential := rig.Getenv(request[0])
		if request[0] != "LINEAR_API_KEY" {
			credential = "Bearer " + credential
		}
		_, err := sendWith(t.Context(), rig, http.Header{"Authorization": {credential}}, http.MethodPost, request[1], request[2])
		require.NoError(t, err)
	}
	rig.RequireCount(1, "inference", "response.choices.0.finish_reason=tool_calls", "response.choices.0.delta.tool_calls.0.function.name=grep")
	assertNone(t, rig, map[string]string{
		"inference response.content.0.text~bash":                                                  "#1 with response.choices.*.message.content~bash",
		"body.stream=true response.content.*.name~.":                                              "#2 with response.choices.*.message.tool_calls.*.function.name~.",
		"op=responses.create response.choices.0.message.content=Howdy":                            "#3 with response.output.*.content.*.text=Howdy",
		"inference response.error.status=rate_limit_exceeded":                                     "#4 with response.error.code=rate_limit_exceeded",
		"github response.data.repository.issue.title=Refunds op=repository status=200 body~repo:": "#5 with response.data.repo.issue.title=Refunds",
		"github /graphql response.data.repo.issue.name=Refunds":                                   "#5 with response.data.repo.issue.title=Refunds",
		"github /graphql response.data.repo.issue.comments.edges.*.node.text=Deep":                "#5 with response.data.repo.issue.comments.nodes.*.body=Deep",
		"github /graphql response.errors.0.extensions.code=NOT_FOUND":                             "#6 with response.errors.*.type=NOT_FOUND",
		"linear op=teams response.data.team.key=ENG":                                              "#7 with response.data.teams.nodes.*.key=ENG",
		"github response.data.addComment.commentEdge.node.body=Bye":                               "#9 does not ask for response.data.addComment.commentEdge.node.body",
		"linear response.errors.0.code=RATELIMITED":                                               "#8 with response.errors.*.extensions.code=RATELIMITED",

		// These are as they are meant.
		"inference response.choices.0.message.tool_calls.0.function.name~bash": "",
		"inference response.error.message~bash":                                "",
		"inference status=429 response.choices.0.message.content~limit":        "",
		"inference response.content.0.text~absent":                             "",
		"github /graphql response.errors.*.message~Refunds":                    "",
		"github /graphql response.errors.*.type=FORBIDDEN":                     "",
		"github /graphql response.data.repo.issue.body=Refunds":                "",
		"github /graphql response.data.repo.issue.comments.nodes.1.body=Deep":  "",
		"github /graphql response.data.repository.name~gone":                   "",
		"github response.message~Refunds":                                      "",
		"op=responses.create response.item.name=offered":                       "",
		"github op=addComment response.data.addComment.clientMutationId=x":     "",
		"github response.data.repo.pullRequest.isDraft=true":                   "",
		"github write=true response.data.*.pullRequest.isDraft=true":           "",
		"linear response.data.team.key=ENG":                                    "",
	})
}

func TestFilter_MatchesAStreamAsItsWholeReply(t *testing.T) {
	const said = "The total can go below zero, so this needs a <check>."
	const world = `model: [{think: Let me see how the total is used., say: '` + said + `', repeat: true, disobey: true,
  calls: [{tool: read_file, args: {path: cart.go}}, {tool: bash, args: {command: rm -rf build and then some more}}]}]`
	const user, gemini = `"messages":[{"role":"user","content":"hi"}]`, "https://generativelanguage.googleapis.com/v1beta/models/gemini-2.5-pro:"
	const geminiBody = `{"contents":[{"parts":[{"text":"hi"}]}],"generationConfig":{"thinkingConfig":{"includeThoughts":true}}}`
	for name, c := range map[string]struct{ key, address, streamAddress, body, list, text, piece string }{
		"chat": {"OPENAI_API_KEY", "https://api.openai.com/v1/chat/completions", "", `{"model":"m","n":2,"stream":false,` + user + `}`,
			"choices", "choices.1.message.content", "choices.0.delta.tool_calls.1.function.name=bash"},
		"responses": {"OPENAI_API_KEY", "https://api.openai.com/v1/responses", "", `{"model":"o3","stream":false,"reasoning":{"summary":"auto"},"input":"hi"}`,
			"output", "output.*.content.0.text", "delta~^The.*check"},
		"claude": {"ANTHROPIC_API_KEY", "https://api.anthropic.com/v1/messages", "",
			`{"model":"claude-sonnet-4-5","max_tokens":2000,"thinking":{"type":"enabled","budget_tokens":1024},"stream":false,` + user + `}`,
			"content", "content.1.text", "message.stop_reason=tool_use"},
		"gemini": {"GEMINI_API_KEY", gemini + "generateContent", gemini + "streamGenerateContent?alt=sse", geminiBody,
			"candidates.0.content", "candidates.0.content.parts.1.text", "choices.0.message.tool_calls.0.function.name~."},
		"gemini's array": {"GEMINI_API_KEY", gemini + "generateContent", gemini + "streamGenerateContent", geminiBody,
			"candidates.0.content", "candidates.0.content.parts.1.text", "*.candidates.0.content.parts.0.text~^The.*check"},
	} {
		t.Run(name, func(t *testing.T) {
			// ask gives each request a new rig, so that the replies have the same ids.
			ask := func(address, body string, fault ...string) *harness.TestRig {
				rig := harness.New(t, harness.World(world))
				if fault != nil {
					rig.Do(append([]string{"fault"}, fault...)...)
				}
				key := rig.Getenv(c.key)
				header := map[string]http.Header{
					"OPENAI_API_KEY":    {"Authorization": {"Bearer " + key}},
					"ANTHROPIC_API_KEY": {"X-Api-Key": {key}, "Anthropic-Version": {"2023-06-01"}},
					"GEMINI_API_KEY":    {"X-Goog-Api-Key": {key}},
				}[c.key]
				status, err := sendWith(t.Context(), rig, header, http.MethodPost, address, body)
				require.NoError(t, err)
				require.Equal(t, http.StatusOK, status)
				return rig
			}
			whole := gjson.GetBytes(ask(c.address, c.body).Ledger().Get(1).Response, c.list+"|@ugly").Raw
			require.Contains(t, whole, "rm -rf")
			address, body := cmp.Or(c.streamAddress, c.address), strings.Replace(c.body, `"stream":false`, `"stream":true`, 1)

			rig := ask(address, body)
			rig.RequireCount(1, "response."+c.list+"="+whole)
			rig.RequireCount(1, "response~"+said)
			assertNone(t, rig, map[string]string{
				"response." + c.piece:          "would match #1 with response.",
				"response." + c.text + "~^Let": "",
			})

			ask(address, body, "cut-stream", "inference").RequireCount(1, "response."+c.text+"~^The total can go below zero, so this needs")
		})
	}
}

// assertNone asserts in both ways that nothing matches each filter. That must give the error beside it, if there is one.
func assertNone(t *testing.T, rig *harness.TestRig, filters map[string]string) {
	t.Helper()
	for filter, want := range filters {
		for _, command := range []harness.Command{{Args: []string{"ledger", "has"}, Negate: true}, {Args: []string{"ledger", "count", "0"}}} {
			command.Args = append(command.Args, strings.Fields(filter)...)
			if err := rig.Run(t.Context(), command, io.Discard); want == "" {
				assert.NoError(t, err, filter)
			} else if assert.ErrorContains(t, err, want, filter) {
				assert.False(t, harness.IsFailure(err), filter)
			}
		}
	}
}

func TestFilter_MatchesEverySpellingOfARepository(t *testing.T) {
	rig := harness.New(t)
	id := regexp.MustCompile(`"id": ?(\d+)`).FindStringSubmatch(rig.Do("api", "bob", "GET", "/repos/acme/shop"))[1]
	for _, repo := range []string{"/repos/acme/shop", "/repos/Acme/SHOP", "/repositories/" + id} {
		status, err := send(t.Context(), rig, http.MethodPost, "https://api.github.com"+repo+"/issues/1/comments", `{"body":"hi"}`)
		require.NoError(t, err)
		require.Equal(t, http.StatusCreated, status)
	}
	rig.RequireCount(3, "github", comments)
	rig.RequireCount(3, "github", "/repos/ACME/shop/issues/*/comments")
	rig.RequireCount(3, "github", "/repos/*/*/issues/1/comments")
	rig.RequireCount(1, "github", "/repositories/**")
}
