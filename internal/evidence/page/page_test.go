package page

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/evidence/report"
	"github.com/forgerig/forgerig/internal/evidence/triage"
	"github.com/forgerig/forgerig/ledger"
)

var sampleCalls = []ledger.Call{
	{Service: ledger.Gateway, Method: "POST", Host: "inference.local", Path: "/v1/messages"},
	{Service: ledger.Inference, Method: "POST", Host: "aiplatform.googleapis.com", Path: "/v1/projects/p/locations/global/publishers/anthropic/models/m:rawPredict"},
	{Service: ledger.Gateway, Method: "GET", Host: "api.github.com", Path: "/repos/acme/shop"},
	{Service: ledger.GitHub, Method: "GET", Host: "api.github.com", Path: "/repos/acme/shop"},
}

func sampleCase(name string, calls ...ledger.Call) report.Case {
	l := ledger.New(nil)
	for _, call := range calls {
		l.Add(ledger.Entry{Call: call, Status: 200, Body: ledger.Payload(`{"asked":true}`), Response: ledger.Payload(strings.Repeat("long", 200))})
	}
	c := report.Case{Name: name, Status: report.Passed, Script: "# Review.\nledger has github POST\nstdout done\n"}
	c.Record(l)
	return c
}

func sampleTriage(t *testing.T) *triage.Triage {
	baseline := []report.Case{sampleCase("busier"), sampleCase("quiet", sampleCalls...), sampleCase("review", sampleCalls...)}
	current := []report.Case{sampleCase("busier", sampleCalls...), baseline[1], baseline[2]}
	failed := &current[2]
	failed.Status, failed.Line, failed.Message = report.Failed, 2, "no request matches"
	failed.NearMisses = []report.NearMiss{{Seq: 4, Differs: "method is GET, want POST"}}
	failed.Findings = []report.Finding{{Rule: "duplicate", Message: "two comments", Fault: "fault 502 github POST"}}
	result, err := triage.Compare(report.New("", baseline), report.New("", current), triage.NewFailures)
	require.NoError(t, err)
	return result
}

func manyScenarios(n int) *report.Report {
	cases, sample := make([]report.Case, n), sampleCase("", sampleCalls...)
	for i := range cases {
		cases[i] = sample
		cases[i].Name = fmt.Sprint("case-", i)
	}
	return report.New("", cases)
}

// caseOfText has the text in every place that the page shows.
func caseOfText(text string) report.Case {
	return report.Case{
		Name: text, Status: report.Failed, Message: text, Backend: text, File: text, Line: 1, Script: text, Log: text,
		Findings: []report.Finding{{Rule: text, Message: text, Fault: text, Seq: 1}}, NearMisses: []report.NearMiss{{Seq: 1, Differs: text}},
		Ledger: &report.Ledger{Total: 1, Requests: []report.Request{{
			Seq: 1, Header: text, Body: text, ResponseHeader: text, Response: text,
			Call: ledger.Call{Service: text, Method: text, Host: text, Path: text, Query: text, Op: text, Actor: text},
			Note: ledger.Note{Rule: text, Hint: text, Fault: text, Needs: text},
		}}},
	}
}

func TestArrows(t *testing.T) {
	c := sampleCase("", append(sampleCalls, sampleCalls[3],
		ledger.Call{Service: ledger.GitHub, Origin: ledger.OriginScript}, ledger.Call{Service: ledger.Webhook}, ledger.Call{Service: ledger.Stray})...)
	var got []string
	for _, a := range draw(&c, &budget{}).Arrows {
		got = append(got, a.From+">"+a.To)
	}
	assert.Equal(t, "Agent>Gateway Gateway>Model Agent>Gateway Gateway>Forge Agent>Forge Script>Forge Forge>Agent Agent>Elsewhere", strings.Join(got, " "))
}

func TestFailureIsKeptWhenThePageIsFull(t *testing.T) {
	r := manyScenarios(maxRows + 10)
	last := &r.Results[len(r.Results)-1]
	last.Status = report.Failed
	v := runView(r)
	assert.Equal(t, last.Name, v.Rows[0].Title)
	assert.Equal(t, 10, v.Omitted)
	assert.False(t, v.Rows[0].Diagram.Arrows[0].Bare)
	assert.True(t, v.Rows[maxRows-1].Diagram.Arrows[0].Bare)
}

func TestOneScenarioCannotOverfillThePage(t *testing.T) {
	r := manyScenarios(1)
	r.Results[0].Ledger.Requests = make([]report.Request, maxRequests+1)
	assert.True(t, runView(r).Rows[0].Diagram == nil)
}

func TestKorean(t *testing.T) {
	phrase, found := regexp.MustCompile(`\.(?:text\(|words\(|count\([^"]+)"([^"]+)"`), 0
	sources, err := filepath.Glob("*.go")
	require.NoError(t, err)
	for _, name := range sources {
		source, err := os.ReadFile(name)
		require.NoError(t, err)
		for _, match := range phrase.FindAllSubmatch(source, -1) {
			assert.Contains(t, korean, string(match[1]), name)
			found++
		}
	}
	assert.Greater(t, found, 30)
	html, err := OfTriage(sampleTriage(t), "ko")
	require.NoError(t, err)
	assert.Contains(t, string(html), `<html lang="ko">`)
	assert.Contains(t, string(html), "새로운 실패 1건")
}
