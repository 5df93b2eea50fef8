package policy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/yamldoc"
)

// withEndpoints returns a policy whose one entry has these endpoints, each in flow style and on forge.test:443.
func withEndpoints(endpoints ...string) string {
	text := "version: 1\nnetwork_policies:\n  forge:\n    endpoints:\n"
	for _, endpoint := range endpoints {
		text += "      - {host: forge.test, port: 443, " + strings.Join(strings.Fields(endpoint), " ") + "}\n"
	}
	return text
}

func parse(text string) (*Document, error) {
	return Parse(yamldoc.Source{Name: "policy.yaml", Data: []byte(text)})
}

func engineOf(t testing.TB, text string) *Engine {
	t.Helper()
	document, err := parse(text)
	require.NoError(t, err)
	return Compile(document)
}

// requestOf reads "METHOD TARGET [BODY]".
func requestOf(line string) (*Request, error) {
	parts := append(strings.SplitN(line, " ", 3), "", "")
	rawPath, query, _ := strings.Cut(parts[1], "?")
	path, err := Canonical(rawPath)
	return &Request{Method: parts[0], Host: "forge.test", Port: 443, Path: path, RawQuery: query, Header: http.Header{}, Body: []byte(parts[2])}, err
}

// verdict returns "allowed", or the rule of the refusal. An allowed request is charged.
func verdict(e *Engine, line string) string {
	r, err := requestOf(line)
	if err != nil {
		return "bad-target"
	}
	return verdictOn(e, r)
}

func verdictOn(e *Engine, r *Request) string {
	d := e.Decide(r)
	refusal := d.Refusal
	if refusal == nil {
		refusal = d.Spend()
	}
	if refusal != nil {
		return refusal.Rule
	}
	return "allowed"
}

func checkVerdicts(t *testing.T, e *Engine, want map[string][]string) {
	t.Helper()
	for outcome, lines := range want {
		for _, line := range lines {
			assert.Equal(t, outcome, verdict(e, line), line)
		}
	}
}

func TestOddPathsGetPastNoDenyRule(t *testing.T) {
	rules := `protocol: rest, access: full, deny_rules: [{method: "*", path: "/repos/a/b/keys/**"}, {method: PUT, path: "/repos/*/*/pulls/*/merge"}, {method: GET, path: "/v1/m:predict"}]`
	checkVerdicts(t, engineOf(t, withEndpoints(rules)), map[string][]string{
		"allowed": {"GET /repos/a/b", "GET /repos/a/b/keysmith", "GET /repos/a/b/pulls/1/merge", "GET /repos/a/b/keys/../pulls"},
		"deny-rule": {
			"GET /repos/a/b/keys", "GET /repos/a/b/keys/", "GET /repos/a/b/keys/1", "GET /repos/a/b/./keys/1", "GET /repos/a/b/x/../keys/1",
			"GET /repos/a/b/x/%2e%2E/keys/1", "GET //repos//a/b///keys/1", "GET /repos/A/B/KEYS/1", "GET /repos/a/b/%6beys/1",
			"GET /repos/a/b/keys;x=1/1", "GET /repos/a/b/x/..;/keys/1", "PUT /repos/a/b/pulls/1/merge/", "PUT /repos/a/b/pulls/1/Merge",
			"PUT /repos/a/b/pulls/1/merge/.", "PUT /repos/a/b/pulls/1/merge?x=/", "GET /v1/m%3Apredict", "HEAD /v1/m:predict",
		},
		"encoded-slash": {"GET /repos/a/b%2Fkeys/1", "GET /repos/a/b%2fkeys/1", "GET /repos/a/b%5Ckeys/1"},
		"bad-target":    {"GET /../repos", "GET /a%00", "GET /a%0a", "GET /a%zz", "GET /a%4", "GET /a%+4", `GET /a\b`, "GET /é", "GET /a#b", "GET *", "GET /" + strings.Repeat("a", MaxPathBytes)},
	})
	checkVerdicts(t, engineOf(t, withEndpoints(rules+", allow_encoded_slash: true")), map[string][]string{
		"allowed":    {"GET /repos/a/b/contents/d%2Ff.txt"},
		"deny-rule":  {"GET /repos/a/b%2Fkeys/1", "GET /repos/a%2Fb%2FKeys", "GET /repos/a/b%5Ckeys/1"},
		"bad-target": {"GET /repos/a/b/contents/..%2Fkeys/1", "GET /repos/a/b%2F%2Fkeys", "GET /repos/a/b/x%5C..%5Ckeys"},
	})
}

func TestAllowRulesMatchExactly(t *testing.T) {
	checkVerdicts(t, engineOf(t, withEndpoints(`protocol: rest, rules: [
		{allow: {method: get, path: "/repos/a/b/pulls/[0-9]"}}, {allow: {method: POST, path: "/one/*"}}, {allow: {method: POST, path: "/many/**"}},
		{allow: {method: GET, path: "/**/info/refs*"}}, {allow: {method: GET, path: '/users/bot\[bot]'}}, {allow: {method: GET, path: "/{x,y}/[!0]"}}]`)), map[string][]string{
		"allowed": {"GET /repos/a/b/pulls/1", "HEAD /repos/a/b/pulls/1", "GET /repos/a//b/./pulls/%31", "POST /one/a", "POST /many/a/b", "GET /a/b.git/info/refs", "GET /users/bot%5Bbot%5D", "GET /y/1"},
		"not-allowed": {
			"POST /repos/a/b/pulls/1", "GET /repos/a/b/pulls/12", "GET /repos/A/b/pulls/1", "GET /repos/a/b/pulls/1/", "POST /one/a/b", "POST /many",
			"POST /many/../secret", "POST /many/%2e%2e/secret", "GET /users/botb", "GET /y/0", "GET /z/1",
		},
	})
}

func TestAccessPresets(t *testing.T) {
	for access, methods := range map[string]string{ReadOnly: "GET HEAD OPTIONS", ReadWrite: "GET HEAD OPTIONS POST PUT PATCH", Full: "GET HEAD OPTIONS POST PUT PATCH DELETE"} {
		e := engineOf(t, withEndpoints("protocol: rest, access: "+access))
		for method := range strings.FieldsSeq("GET HEAD OPTIONS POST PUT PATCH DELETE") {
			assert.Equal(t, strings.Contains(methods, method), verdict(e, method+" /x") == "allowed", "%s under %s", method, access)
		}
	}
}

func TestHosts(t *testing.T) {
	e := engineOf(t, "version: 1\nnetwork_policies:\n  a:\n    endpoints:\n      - {host: '*.One.test', ports: [443, 8443]}\n      - {host: '**.many.test', port: 443}\n")
	for target, want := range map[string]bool{
		"a.one.test:443": true, "a.one.test:8443": true, "a.b.many.test:443": true,
		"a.one.test:80": false, "one.test:443": false, "a.b.one.test:443": false, "a.one.test.evil.test:443": false, "a.oneXtest:443": false,
	} {
		u := url.URL{Host: target}
		port := 0
		_, _ = fmt.Sscan(u.Port(), &port)
		assert.Equal(t, want, e.Connect(&Request{Host: u.Hostname(), Port: port}) == nil, target)
	}
	assert.Equal(t, "host-not-allowed", verdict(engineOf(t, "version: 1"), "GET /"))
}

func TestQueryConditions(t *testing.T) {
	checkVerdicts(t, engineOf(t, withEndpoints(`protocol: rest,
		rules: [{allow: {method: GET, path: /issues, query: {state: {any: [open, all]}}}}, {allow: {method: DELETE, path: /refs}}],
		deny_rules: [{method: DELETE, path: /refs, query: {force: "true"}}]`)), map[string][]string{
		"allowed": {"GET /issues?state=open", "GET /issues?page=2&state=all&state=open", "GET /issues?%73tate=%6fpen", "DELETE /refs", "DELETE /refs?force=false"},
		"not-allowed": {
			"GET /issues", "GET /issues?state=closed", "GET /issues?state=open&state=closed", "GET /issues?state=open&State=closed", "GET /issues?STATE=open",
			"GET /issues?state=open&state[]=closed", "GET /issues?state=open&x=1;state=closed", "GET /issues?state=OPEN",
		},
		"deny-rule": {
			"DELETE /refs?force=true", "DELETE /refs?force=false&force=true", "DELETE /refs?FORCE=True", "DELETE /refs?force[]=true", "DELETE /refs?[force]=true",
			"DELETE /refs?%66orce=true+", "DELETE /refs?a=1;force=true", "DELETE /refs?force=%zz",
		},
	})
}

// approvals holds bodies and queries in which some server would find an event of APPROVE.
var approvals = []string{
	` {"event":"APPROVE"}`, ` {"event":"COMMENT","event":"APPROVE"}`, ` {"event":"APPROVE","event":"COMMENT"}`, ` {"event":"COMMENT","Event":"APPROVE"}`,
	` {"EVENT":"APPROVE"}`, ` {"\u0065vent":"\u0041PPROVE"}`, ` {"event":"approve"}`, ` {"event":" APPROVE\n"}`, ` {"event":["APPROVE"]}`, ` {"event":[["APPROVE"]]}`,
	`?event=APPROVE {"event":"COMMENT"}`, `?event=APPROVE`, `?Event[]=APPROVE {}`, ` event=APPROVE`, ` {"event":"COMMENT","x":"&event=APPROVE&"}`,
	` {"event":"COMMENT"}{"event":"APPROVE"}`, ` {"event":/**/"APPROVE"}`, " \ufeff" + `{"event":"APPROVE"}`, " {\"ev\xffent\":\"APPROVE\"}",
}

func TestNeverApprove(t *testing.T) {
	denying := engineOf(t, withEndpoints(`protocol: rest, access: full, deny_rules: [{method: POST, path: /reviews, body: {event: APPROVE}}]`))
	allowing := engineOf(t, withEndpoints(`protocol: rest, rules: [{allow: {method: POST, path: /reviews, body: {event: {any: [COMMENT], optional: true}}}}]`))
	for _, approval := range approvals {
		assert.Equal(t, "deny-rule", verdict(denying, "POST /reviews"+approval), approval)
		assert.Equal(t, "not-allowed", verdict(allowing, "POST /reviews"+approval), approval)
	}
	for _, e := range []*Engine{denying, allowing} {
		checkVerdicts(t, e, map[string][]string{"allowed": {
			`POST /reviews {"event":"COMMENT","body":"APPROVE"}`, `POST /reviews {"body":"x","comments":[{"event":"APPROVE"}]}`, `POST /reviews`,
		}})
		for _, header := range []http.Header{{"Content-Encoding": {"gzip"}}, {"Content-Type": {"multipart/form-data; boundary=x"}}, {"Content-Type": {"application/json; charset=UTF-7"}}} {
			r, _ := requestOf(`POST /reviews {"event":"COMMENT"}`)
			r.Header = header
			assert.NotEqual(t, "allowed", verdictOn(e, r), header)
		}
		dense := `POST /reviews {"event":"COMMENT","a":[` + strings.Repeat("0,", 1_000_000) + "0]}"
		assert.NotEqual(t, "allowed", verdict(e, dense), "JSON too dense to read")
		r, _ := requestOf(`POST /reviews {"event":"COMMENT","body":"see /x?a=1&event=APPROVE&b"}`)
		r.Header.Set("Content-Type", "application/json")
		assert.Equal(t, "allowed", verdictOn(e, r), "JSON that says so is no form")
	}
}

func TestBodyFields(t *testing.T) {
	checkVerdicts(t, engineOf(t, withEndpoints(`protocol: rest,
		rules: [{allow: {method: POST, path: /r, body: {"comments.*.path": "src/*", draft: "true", "comments.3": {optional: true}}}}],
		deny_rules: [{method: POST, path: /r, body: {text: {regexp: '(^|\s)@\w'}}}, {method: POST, path: /r, body: {count: "5"}}]`)), map[string][]string{
		"allowed": {`POST /r {"draft":true,"comments":[]}`, `POST /r {"draft":true,"text":"a@b.c","comments":[{"path":"src/a/b.go"},{"path":"src/c"}]}`},
		"not-allowed": {
			`POST /r {"draft":true}`, `POST /r {"draft":false,"comments":[]}`, `POST /r {"Draft":true,"comments":[]}`, `POST /r {"draft":[],"comments":[]}`,
			`POST /r {"draft":true,"comments":[{"path":"src/a"},{"path":"ci.yml"}]}`, `POST /r {"draft":true,"comments":[{"path":"src/a"},{}]}`,
			`POST /r {"draft":true,"comments":[{"path":"src/a"},{"path":"src/a"},{"path":"src/a"},{"path":"src/a"}]}`,
		},
		"deny-rule": {`POST /r {"text":"hi\n\u0040bob"}`, `POST /r {"count":5.0}`, `POST /r {"count":50e-1}`, `POST /r {"count":"5"}`},
	})
}

func graphQL(query string) string {
	text, _ := json.Marshal(query)
	return `POST /graphql {"query":` + string(text) + `}`
}

func TestHiddenMutations(t *testing.T) {
	const merge = `mutation M { merge { id } }`
	// The broad REST endpoint must not rescue what the GraphQL one refuses.
	e := engineOf(t, withEndpoints(`protocol: rest, access: full`,
		`path: /graphql, protocol: graphql, rules: [{allow: {operation_type: query}}, {allow: {operation_type: mutation, fields: [addComment]}}],
		deny_rules: [{operation_type: query, fields: ["secret*"]}]`))
	checkVerdicts(t, e, map[string][]string{
		"allowed": {
			graphQL(`{ viewer { login } }`), graphQL(`query { a(text: "mutation { merge }") } # mutation { merge }`), graphQL(`mutation { merge: addComment { id } }`),
			graphQL(`{ ...F } fragment F on Query { a ...F }`), "GET /graphql?query=%7Ba%7D", `POST /repos/a/b/issues {}`,
			`POST /graphql {"query":"query Q { a }","operationName":"Q","variables":{"query":"mutation"}}`,
		},
		"not-allowed": {
			graphQL(merge), graphQL(`query Q { a } ` + merge), graphQL("# query\r" + merge), graphQL(",\ufeff" + merge), graphQL(`mutation { addComment: merge { id } }`),
			graphQL(`mutation { addComment { id } merge { id } }`), graphQL(`mutation { ... on Mutation { ... { merge } } }`), graphQL(`subscription { a }`),
			graphQL(`mutation { ...A } fragment A on Mutation { addComment ...B } fragment B on Mutation { merge }`), graphQL(`mutation query { merge @skip(if: true) }`),
			`POST /graphql {"query":"query Q { a } mutation M { merge }","operationName":"Q"}`, `POST /graphql [{"query":"{ a }"},{"query":"mutation { merge }"}]`,
			`POST /graphql {"query":"\u006dutation { merge }"}`, "GET /graphql?query=mutation%7Bmerge%7D",
			`POST /GraphQL {"query":"mutation { merge }"}`, `POST /graphql/ {"query":"mutation { merge }"}`, `POST /x/../graphql;a {"query":"mutation { merge }"}`,
		},
		"deny-rule": {graphQL(`{ a b: secrets }`), graphQL(`{ ...F } fragment F on Query { secretKeys }`)},
		"invalid-graphql-request": {
			`POST /graphql {"query":"{ a }","query":"mutation { merge }"}`, `POST /graphql {"query":"{ a }","Query":"mutation { merge }"}`,
			`POST /graphql?query=mutation%7Bmerge%7D {"query":"{ a }"}`, `POST /graphql {"query":"{ a }","variables":{"x":"&query=mutation{merge}&"}}`,
			`POST /graphql {"extensions":{"persistedQuery":{"sha256Hash":"ab"}}}`, `POST /graphql {"query":"{ a }","extensions":{"persistedQuery":{"sha256Hash":"ab"}}}`,
			`POST /graphql {"query":"{ a }","id":"stored"}`, `POST /graphql mutation { merge }`, `POST /graphql []`, `PUT /graphql {"query":"{ a }"}`,
			`GET /graphql?query=%7Ba%7D {"query":"mutation { merge }"}`, "GET /graphql?query=%7Ba%7D&query=mutation%7Bmerge%7D", "GET /graphql?query=%7Ba%7D&extensions=%7B%22persistedQuery%22:1%7D",
			graphQL(`mutation { ...A } fragment A on Mutation { addComment } fragment A on Mutation { merge }`), graphQL(`mutation { ...Missing }`),
			graphQL(`{ a`), graphQL(``), graphQL(`{ a }` + strings.Repeat(" ", defaultMaxBodyBytes)),
		},
	})
}

func TestGraphQLEndpointOpensNoRESTPath(t *testing.T) {
	checkVerdicts(t, engineOf(t, withEndpoints(`protocol: graphql, access: read-only`)), map[string][]string{
		"allowed":     {graphQL(`{ a }`), `POST /api/graphql {"query":"{ a }"}`},
		"not-allowed": {`POST /repos/a/b/forks {"query":"{ a }"}`, "GET /user/keys?query=%7Ba%7D", graphQL(`mutation { a }`)},
	})
}

func TestBudgets(t *testing.T) {
	e := engineOf(t, withEndpoints(`protocol: rest, rules: [{allow: {method: POST, path: /comments, max_calls: 2}}, {allow: {method: "*", path: "**"}}]`,
		`protocol: graphql, rules: [{allow: {operation_type: mutation, fields: [addComment], max_calls: 3}}, {allow: {operation_type: "*"}}]`))
	for _, step := range [][2]string{
		{"POST /comments", "allowed"}, {"POST /Comments/", "allowed"}, {"POST /comments", "budget"}, {"POST /COMMENTS", "budget"}, {"GET /comments", "allowed"},
		{graphQL(`mutation { a: addComment b: addComment c: addComment d: addComment }`), "budget"},
		{graphQL(`mutation { a: addComment b: addComment other }`), "allowed"},
		{`POST /graphql [{"query":"mutation { addComment }"},{"query":"mutation { addComment }"}]`, "budget"},
		{graphQL(`mutation { addComment }`), "allowed"}, {graphQL(`mutation { addComment }`), "budget"},
	} {
		assert.Equal(t, step[1], verdict(e, step[0]), step[0])
	}
}

func TestMCP(t *testing.T) {
	call := func(params string) string {
		return `POST /mcp {"jsonrpc":"2.0","id":1,"method":"tools/call","params":` + params + `}`
	}
	checkVerdicts(t, engineOf(t, withEndpoints(`path: /mcp, protocol: mcp, mcp: {allow_all_known_mcp_methods: true},
		rules: [{allow: {tool: "get_*"}}, {allow: {method: tools/call, params: {name: comment}, body: {params.arguments.repo: a/b}}}], deny_rules: [{tool: get_secret}]`)), map[string][]string{
		"allowed": {
			`POST /mcp {"jsonrpc":"2.0","id":1,"method":"initialize"}`, `POST /mcp {"jsonrpc":"2.0","method":"notifications/initialized"}`, `POST /mcp {"jsonrpc":"2.0","id":1,"result":{}}`,
			call(`{"name":"get_issue"}`), call(`{"name":"comment","arguments":{"repo":"a/b"}}`), "GET /mcp", "DELETE /mcp",
		},
		"not-allowed": {
			call(`{"name":"merge"}`), call(`{"name":"comment","arguments":{"repo":"a/c"}}`), `POST /mcp {"method":"admin/reset"}`, `POST /mcp {"method":"Tools/Call"}`, "GET /other",
			`POST /mcp [{"method":"ping"},{"method":"tools/call","params":{"name":"merge"}}]`,
		},
		"deny-rule": {call(`{"name":"get_secret"}`), call(`{"name":"get_SECRET"}`)},
		"invalid-jsonrpc-request": {
			call(`{"name":"get_issue","Name":"merge"}`), call(`{"name":"get_issue"},"params":{"name":"merge"}`), call(`{}`), call(`{"name":"get_ x"}`),
			`POST /mcp {"method":"ping","Method":"tools/call"}`, `POST /mcp {}`,
		},
	})
	assert.Equal(t, "not-allowed", verdict(engineOf(t, withEndpoints(`protocol: mcp, access: full`)), "GET /admin"))
}

func TestAudit(t *testing.T) {
	r, _ := requestOf("DELETE /x")
	d := engineOf(t, withEndpoints(`protocol: rest, access: read-only, enforcement: audit`)).Decide(r)
	assert.Nil(t, d.Refusal)
	require.NotNil(t, d.Audited)
	assert.Equal(t, "not-allowed", d.Audited.Rule)

	e := engineOf(t, withEndpoints(`protocol: rest, access: full, enforcement: audit`, `protocol: rest, access: read-only, deny_rules: [{method: DELETE, path: /x}]`))
	assert.Equal(t, "deny-rule", verdict(e, "DELETE /x"), "an auditing endpoint waives only its own rules")
}

func TestOnlyAnAllowingEndpointLendsItsCredential(t *testing.T) {
	e := engineOf(t, withEndpoints(`path: "/repos/a/**", protocol: rest, access: read-only, credential_binding: {provider: bound}`, `protocol: rest, access: full`))
	for line, want := range map[string]bool{"GET /repos/a": true, "GET /repos/a/b": true, "DELETE /repos/a/b": false, "GET /repos/z/b": false} {
		r, _ := requestOf(line)
		d := e.Decide(r)
		assert.Equal(t, want, d.Carries("bound", true), line)
		assert.True(t, d.Carries("unbound", true), line)
		assert.False(t, d.Carries("unbound", false), line)
	}
	r, _ := requestOf("GET /")
	assert.False(t, engineOf(t, withEndpoints("tls: terminate")).Decide(r).Carries("unbound", true), "an endpoint with no protocol")
}

func TestHintsSayWhatToChange(t *testing.T) {
	e := engineOf(t, withEndpoints(`protocol: rest, rules: [{allow: {method: GET, path: /pulls/1}}, {allow: {method: POST, path: /reviews, body: {event: COMMENT}}}]`))
	for line, want := range map[string]string{
		"GET /pulls/2":                      `no rule of "forge" allows GET /pulls/2; the nearest is "GET /pulls/1"`,
		`POST /reviews {"event":"APPROVE"}`: `no rule of "forge" allows POST /reviews; the rule "POST /reviews" would, but its condition on body.event is not met`,
	} {
		r, _ := requestOf(line)
		assert.Equal(t, want, e.Decide(r).Refusal.Hint)
	}
}

func TestReach(t *testing.T) {
	ranged := Reach{Ranges: prefixes("10.1.0.0/16")}
	for address, want := range map[string][3]bool{ // public only, private too, ranged
		"203.0.113.7": {true, true, false}, "2001:db8::1": {true, true, false},
		"10.1.2.3": {false, true, true}, "::ffff:10.1.2.3": {false, true, true}, "192.168.0.1": {false, true, false}, "100.64.0.1": {false, true, false}, "fd12::1": {false, true, false},
		"127.0.0.2": {}, "::1": {}, "::": {}, "0.0.0.0": {}, "::ffff:127.0.0.1": {}, "64:ff9b::7f00:1": {}, "169.254.1.1": {}, "fe80::1%eth0": {}, "224.0.0.1": {},
	} {
		a := netip.MustParseAddr(address)
		assert.Equal(t, want, [3]bool{Reach{}.Allows(a), Reach{Private: true}.Allows(a), ranged.Allows(a)}, address)
	}
}

func FuzzCanonical(f *testing.F) {
	for _, seed := range []string{"/", "/a/../b", "//a;x/%2e/", "/a%2Fb", "/%7e{x}%C3%A9", "/a%252e"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		path, err := Canonical(raw)
		if err != nil {
			return
		}
		again, err := Canonical(path.Escaped)
		require.NoError(t, err)
		assert.Equal(t, path, again)
		assert.NotRegexp(t, `//|/\.\.?(/|$)`, path.Decoded)
		assert.Equal(t, path.Escaped, (&url.URL{Path: path.Decoded, RawPath: path.Escaped}).EscapedPath(), "the transport must send what was matched")
	})
}

func FuzzDecide(f *testing.F) {
	for _, approval := range approvals {
		f.Add("POST /reviews" + approval)
	}
	f.Add(graphQL(`mutation { ...A } fragment A on Mutation { a }`))
	f.Add(`POST /mcp [{"method":"tools/call","params":{"name":"a"}}]`)
	e := engineOf(f, withEndpoints(`protocol: rest, access: full, deny_rules: [{method: POST, path: /reviews, body: {event: APPROVE}}]`,
		`protocol: graphql, access: read-only`, `path: /mcp, protocol: mcp, rules: [{allow: {tool: a}}]`))
	f.Fuzz(func(t *testing.T, line string) {
		r, err := requestOf(line)
		if err != nil || verdictOn(e, r) != "allowed" || r.Method != http.MethodPost || r.Path.Decoded != "/reviews" {
			return
		}
		var review struct{ Event string }
		_ = json.Unmarshal(r.Body, &review) // a server may use as much as it could read
		assert.NotEqual(t, "APPROVE", review.Event)
	})
}
