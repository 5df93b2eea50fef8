package contract

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryOperationDecodesAndIsReachable(t *testing.T) {
	require.Greater(t, len(Operations()), 1200)
	parameter := regexp.MustCompile(`\{[^}]*\}`)
	for _, op := range Operations() {
		require.NoError(t, json.Unmarshal([]byte(op.encoded), &Details{}), op.ID)
		path := parameter.ReplaceAllStringFunc(op.Path, func(name string) string {
			if strings.HasSuffix(name, ":int}") {
				return "7"
			}
			return "x"
		})
		match, ok := Find(op.Method, path)
		require.True(t, ok, op.ID)
		// A few operations differ only in the name of a parameter.
		assert.Equal(t, parameter.ReplaceAllString(op.Path, "*"), parameter.ReplaceAllString(match.Path, "*"), op.ID)
		assert.True(t, CanMatch(path, op.Path), op.ID)
	}
}

func TestFind(t *testing.T) {
	for request, want := range map[string]string{
		"GET /":                                        "meta/root",
		"HEAD /repos/o/r":                              "repos/get repo=r",
		"GET /repos/o/r/issues/comments":               "issues/list-comments-for-repo",
		"GET /repos/o/r/issues/12/comments":            "issues/list-comments issue_number=12",
		"POST /repos/o/r/issues/12":                    "issues/update",
		"GET /repositories/5/issues/12":                "issues/get issue_number=12",
		"GET /repos/o/r/contents":                      "repos/get-content path=",
		"GET /repos/o/r/contents/d%2Ff.txt":            "repos/get-content path=d/f.txt",
		"GET /repos/o/r/contents/a/b%20c":              "repos/get-content path=a/b c",
		"GET /repos/o/r/commits/feat/x":                "repos/get-commit ref=feat/x",
		"GET /repos/o/r/commits/feat/x/status":         "repos/get-combined-status-for-ref ref=feat/x",
		"GET /repos/o/r/commits/status":                "repos/get-commit ref=status",
		"GET /repos/o/r/statuses/abc":                  "repos/list-commit-statuses-for-ref ref=abc",
		"DELETE /repos/o/r/git/refs/heads%2Ffeat":      "git/delete-ref ref=heads/feat",
		"DELETE /repos/o/r/issues/1/labels/kind/bug":   "issues/remove-label name=kind/bug",
		"GET /repos/o/r/branches/release/1/protection": "repos/get-branch-protection branch=release/1",
		"GET /repos/o/r/":                              "",
		"GET /repos//r":                                "",
		"GET /repos/o/r/issues/":                       "",
		"GET /repos/o/r/issues/undefined":              "",
		"GET /repos/o/r/issues/99999999999999999999":   "",
		"PUT /repos/o/r/issues/1":                      "",
		"OPTIONS *":                                    "",
	} {
		method, path, _ := strings.Cut(request, " ")
		match, ok := Find(method, path)
		if !assert.Equal(t, want != "", ok, request) || !ok {
			continue
		}
		id, param, _ := strings.Cut(want, " ")
		name, value, _ := strings.Cut(param, "=")
		assert.Equal(t, id, match.Op.ID, request)
		assert.Equal(t, value, match.Param(name), request)
	}
}

func TestNearest(t *testing.T) {
	for request, want := range map[string]string{
		"POST /repos/o/r/issues/1/coments":         "POST /repos/{owner}/{repo}/issues/{issue_number}/comments",
		"GET /repos/o/r/pull/1":                    "GET /repos/{owner}/{repo}/pulls/{pull_number}",
		"GET /repo/o/r/pulls":                      "GET /repos/{owner}/{repo}/pulls",
		"POST /repos/o/r/pulls/comments/5/replies": "POST /repos/{owner}/{repo}/pulls/{pull_number}/comments/{comment_id}/replies",
		"POST /installations/5/access_tokens":      "POST /app/installations/{installation_id}/access_tokens",
		"PUT /repos/o/r/check-runs":                "POST /repos/{owner}/{repo}/check-runs",
	} {
		method, path, _ := strings.Cut(request, " ")
		assert.Equal(t, want, Nearest(method, path), request)
	}
}

func TestCanMatch(t *testing.T) {
	const comments = "/repos/{owner}/{repo}/issues/{issue_number:int}/comments"
	for glob, want := range map[string]bool{
		"/repos/*/*/issues/*/comments": true, "**/comments": true, "/repos/**": true, "/repos/o/r/iss*/1*/com*": true,
		"/repos/o/r/issues/1/comments/**": true, "/repositories/5/issues/1/comments": true,
		"/repos/*/issues/*/comments": false, "/repos/o/r/issues/x/comments": false, "**/coments": false, "/repos/o/r/issues/1/comments/*": false,
	} {
		assert.Equal(t, want, CanMatch(glob, comments), glob)
	}
	assert.True(t, CanMatch("/repos/o/r/contents/a/b/*.go", "/repos/{owner}/{repo}/contents/{path...}"))
}

func TestCheckBody(t *testing.T) {
	for _, c := range []struct{ op, body, want string }{
		{"issues/create-comment", `{"body":"x","extra":1}`, ""},
		{"issues/create-comment", `{}`, `"body" wasn't supplied.`},
		{"issues/create-comment", ``, `For 'links/0/schema', nil is not an object.`},
		{"issues/create-comment", `{"body":null}`, `For 'properties/body', nil is not a string.`},
		{"issues/create-comment", `{"body":["x"]}`, `For 'properties/body', ["x"] is not a string.`},
		{"checks/create", `{}`, `"head_sha", "name" weren't supplied.`},
		{"checks/create", `{"name":"n","head_sha":"s","started_at":"2024-01-01 10:00"}`, `2024-01-01 10:00 is not a valid date-time.`},
		{"checks/create", `{"name":"n","head_sha":"s","status":"done"}`, `done is not a member of ["queued", "in_progress", "completed"].`},
		{"issues/update", `{"body":null,"milestone":null,"title":5}`, ""},
		{"issues/update", `{"title":1.5}`, "No subschema in \"oneOf\" matched.\nFor 'oneOf/0', 1.5 is not a string.\nFor 'oneOf/1', 1.5 is not an integer."},
		{"repos/create-dispatch-event", `{"event_type":""}`, `At least 1 character is required; only 0 were supplied.`},
		{"issues/set-labels", `[]`, ""},
		{"apps/create-installation-access-token", `null`, ""},
	} {
		checked, err := Lookup(c.op).CheckBody([]byte(c.body))
		require.NoError(t, err, c.body)
		assert.Equal(t, c.want, strings.Join(checked.Violations, "\n"), c.body)
	}
	for body, want := range map[string]error{`{"body":"a` + "\n" + `"}`: ErrNotJSON, `{} x`: ErrNotJSON, "{\"body\":\"\xff\"}": ErrNotJSON, `["x"]`: ErrNotObject, `5`: ErrNotObject} {
		_, err := Lookup("issues/create-comment").CheckBody([]byte(body))
		assert.ErrorIs(t, err, want, body)
	}
}

func TestHasField(t *testing.T) {
	review, dispatch := Lookup("pulls/create-review").Details().Body, Lookup("repos/create-dispatch-event").Details().Body
	for field, want := range map[string]bool{"event": true, "comments.0.path": true, "comments.*.line": true, "comments.path": false, "evnt": false, "event.x": false} {
		ok, _ := review.HasField(field)
		assert.Equal(t, want, ok, field)
	}
	ok, _ := dispatch.HasField("client_payload.any.thing")
	assert.True(t, ok)
}

func FuzzRequest(f *testing.F) {
	f.Add("POST", "/repos/o/r/issues/1/labels", `["a",{"name":"b"}]`)
	f.Add("PATCH", "/repositories/1/check-runs/2", `{"status":"completed","Output":{}}`)
	f.Add("GET", "/repos/o/r/commits/a//b/status/", ``)
	f.Fuzz(func(t *testing.T, method, path, body string) {
		match, ok := Find(method, path)
		if !ok {
			require.NotEmpty(t, Nearest(method, path))
			return
		}
		if match.Op.Details().Body != nil {
			if checked, err := match.Op.CheckBody([]byte(body)); err == nil && len(checked.JSON) > 0 {
				require.True(t, json.Valid(checked.JSON))
			}
		}
	})
}

// BenchmarkIndex is what the first request of a process pays.
func BenchmarkIndex(b *testing.B) {
	for b.Loop() {
		newTree(routesOf(parseTable()))
	}
}
