package sweep

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
)

// anyRig lets every fault happen, and excuses duplicates after a lost response.
type anyRig struct{}

func (anyRig) Suits(string, *ledger.Entry) bool { return true }

func (anyRig) Allows(check string, e *ledger.Entry) bool {
	return check == Duplicate && e.Fault == loseResponse
}

func entry(method, path, op string) ledger.Entry {
	return ledger.Entry{Call: ledger.Call{Service: ledger.GitHub, Method: method, Path: path, Op: op, Write: method != http.MethodGet}}
}

func plannedLines(entries ...ledger.Entry) (lines []string, equivalent int) {
	cases, equivalent := Plan(slices.Values(entries), anyRig{})
	for _, c := range cases {
		lines = append(lines, strings.Join(append(c.Targets[0].Command(c.Kind), c.Excused...), " "))
	}
	return lines, equivalent
}

func TestPlan_FitsFaultsToRequestsWritesFirst(t *testing.T) {
	mint, read, own := entry("POST", "/mint", "mint"), entry("GET", "/commits/"+strings.Repeat("a", 40), "get"), entry("GET", "/own", "get")
	mint.Response = ledger.Payload(`{"token":"<token:bot>"}`)
	read.Header = http.Header{"Authorization": {"Bearer <token:bot>"}}
	own.Origin = ledger.OriginScript
	lines, _ := plannedLines(mint, own, read)
	assert.Equal(t, []string{
		"fault lose-response github POST /mint duplicate",
		"fault 502 github POST /mint",
		"fault reset github POST /mint",
		"fault rate-limit --wait 1s github POST /mint",
		"fault 502 github GET /commits/*",
		"fault reset github GET /commits/*",
		"fault rate-limit --wait 1s github GET /commits/*",
		"fault expired-token github GET /commits/*",
	}, lines)
}

func TestPlan_TakesTheFirstTwoAndTheLastOfASeries(t *testing.T) {
	lines, equivalent := plannedLines(slices.Repeat([]ledger.Entry{entry("GET", "/list", "list")}, 10)...)
	assert.Equal(t, []string{"fault 502 github GET /list", "fault 502 --skip 1 github GET /list", "fault 502 --skip 9 github GET /list"}, lines[:3])
	assert.Equal(t, 7*3, equivalent)
}

func succeeded(texts ...string) *Trace {
	t := &Trace{Endings: []Ending{{Line: 1}}, Created: map[string]int{"a comment": len(texts)}, Requests: map[string]int{"GET /": 1}}
	for _, text := range texts {
		t.Endings[0].Facts = append(t.Endings[0].Facts, stubs.Fact{Place: "a comment", Text: text})
	}
	return t
}

func TestJudge(t *testing.T) {
	for name, c := range map[string]struct {
		swept, again *Trace
		want         []Violation
	}{
		"the same":      {swept: succeeded("hi")},
		"loud failure":  {swept: &Trace{}},
		"volatile text": {swept: succeeded("hi 2"), again: succeeded("hi 3")},
		"twice":         {swept: succeeded("hi", "hi"), want: []Violation{{Duplicate, "a comment: 2 created, and 1 in the clean run"}}},
		"missing although volatile": {
			swept: succeeded(), again: succeeded("hi 3"),
			want: []Violation{{Incomplete, `the program on line 1 succeeded, but a comment is missing: "hi"`}},
		},
		"other text": {
			swept: succeeded("null"), again: succeeded("hi"),
			want: []Violation{{Incomplete, `the program on line 1 succeeded, but a comment is "null", not "hi"`}},
		},
		"storm": {
			swept: &Trace{Requests: map[string]int{"GET /": 12}, TimedOut: "late"},
			want:  []Violation{{Storm, "GET /: sent 12 times, and 1 in the clean run"}},
		},
		"a few retries": {swept: &Trace{Requests: map[string]int{"GET /": 11}}},
		"late and leaky": {
			swept: &Trace{TimedOut: "late", Leaks: []string{"a token"}},
			want:  []Violation{{Timeout, "late"}, {Leak, "a token"}},
		},
	} {
		assert.Equal(t, c.want, Judge(succeeded("hi"), c.swept, func() *Trace { return c.again }), name)
	}
}
