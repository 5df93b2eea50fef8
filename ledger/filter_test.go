package ledger

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func mustFilter(t testing.TB, text string) Filter {
	t.Helper()
	f, err := ParseFilter(strings.Fields(text)...)
	require.NoError(t, err)
	return f
}

func comment(body string) Entry {
	return Entry{
		Call: Call{
			Service: GitHub, Method: "POST", Host: "api.github.com", Path: "/repos/acme/shop/issues/1/comments",
			Query: "a=1&a=2&b=x%20y", Op: "issues/create-comment", Actor: "reviewer[bot]", Write: true,
		},
		Status: 201, Header: http.Header{"Accept": {"text/plain"}}, Body: Payload(body), Response: Payload(`{"id":7}`),
	}
}

func TestFilter_Matches(t *testing.T) {
	l := New(nil)
	e := comment(`{"body": "caf\u00e9", "n": 5, "none": null, "list": [ {"p": "\u003ca\u003e"}, {"p": "b"} ], "a?b": true}`)
	for text, want := range map[string]bool{
		"":                                  true,
		"github POST":                       true,
		"linear":                            false,
		"GET":                               false,
		"/repos/*/*/issues/*/comments":      true,
		"/repos/*/issues/*/comments":        false,
		"/repos/**/comments":                true,
		"/repos/acme/shop/issues/1":         false,
		"/repos/*/*/issues/[1]/comments":    false,
		"status=201 actor=reviewer[bot]":    true,
		"status~^4":                         false,
		"op=issues/create-comment":          true,
		"query.a=2":                         true,
		"query.b~^x.y$":                     true,
		"query.c~":                          false,
		"header.ACCEPT=text/plain":          true,
		"body.body=café":                    true,
		"body.body=caf":                     false,
		"body.n=5 body.none=null":           true,
		"body.absent=":                      false,
		"body.body.deeper~":                 false,
		"body.list.1.p=b":                   true,
		"body.list.*.p=b":                   true,
		"body.a?b=true":                     true,
		"body.b?dy~":                        false,
		`body.list=[{"p":"<a>"},{"p":"b"}]`: true,
		"response.id=7":                     true,
		"origin=script":                     false,
		"origin=any":                        true,
	} {
		assert.Equal(t, want, l.Matches(mustFilter(t, text), &e), text)
	}
}

func TestFilter_ReadsFormsAndSeveralRootFields(t *testing.T) {
	e := Entry{Call: Call{Op: "repository,search"}, Body: Payload("grant_type=client_credentials&scope=a+b")}
	assert.True(t, New(nil).Matches(mustFilter(t, "op=search body.grant_type=client_credentials body.scope~^a.b$"), &e))
}

func TestFilter_LeavesOutTheScriptsOwnRequestsUnlessAsked(t *testing.T) {
	l := New(nil)
	l.Add(Entry{Call: Call{Service: GitHub, Origin: OriginScript}})
	assert.Equal(t, 0, l.Count(mustFilter(t, "github")))
	assert.Equal(t, 1, l.Count(mustFilter(t, "github origin=script")))
	assert.Equal(t, 1, l.Count(Everything()))
}

func TestParseFilter_Mistakes(t *testing.T) {
	for text, want := range map[string]string{
		"githbu":          `did you mean "github"?`,
		"post":            `did you mean "POST"?`,
		"github linear":   "second service",
		"stauts=200":      `unknown key "stauts" (did you mean "status"?)`,
		"status=2xx":      "no HTTP status",
		"status!=200":     "the operators are = and ~",
		"actor==alice":    "the operators are = and ~",
		"actor.login=a":   "has no fields",
		"header=a":        "needs a name",
		"body.list[0]=a":  "index a list with a dot",
		"body.a~(":        "missing closing )",
		"origin=skript":   `did you mean "script"?`,
		"repos/acme":      "must start with /",
		"https://a.b/c":   "is a URL",
		"/user?page=2":    "write query.NAME=VALUE",
		"/refs/a%2Fb":     "holds decoded paths",
		"/api/v3/repos/a": "Enterprise prefix",
	} {
		_, err := ParseFilter(strings.Fields(text)...)
		assert.ErrorContains(t, err, want, text)
	}
}

func FuzzFilter(f *testing.F) {
	f.Add("github POST /repos/**/comments body.a.*.b~x status=201", `{"a":[{"b":"x"}]}`)
	f.Add("body.itms.b=x* header.acept~=a", `{"items":[{"b":["x"]}]}`)
	f.Add(`/[*\ body=é header.a=`, "a=%zz")
	f.Fuzz(func(t *testing.T, text, body string) {
		filter, err := ParseFilter(strings.Fields(text)...)
		if err != nil {
			return
		}
		again, err := ParseFilter(filter.Words()...)
		require.NoError(t, err)
		l := New(nil)
		l.Add(comment(body))
		assert.Equal(t, l.Count(filter) == 1, l.CheckHas(again) == nil)
		if l.Count(filter) == 1 {
			assert.NoError(t, l.CheckSlips(filter))
		} else if err := l.CheckSlips(filter); err != nil {
			assert.ErrorContains(t, err, "would match #1")
		}
	})
}
