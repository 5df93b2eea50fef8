package triage

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/evidence/report"
)

func compare(t *testing.T, baseline, current string, policy Policy) (*Triage, error) {
	t.Helper()
	before, err := report.Parse([]byte(baseline))
	require.NoError(t, err)
	now, err := report.Parse([]byte(current))
	require.NoError(t, err)
	return Compare(before, now, policy)
}

func TestEveryTransition(t *testing.T) {
	statuses := []report.Status{"passed", "failed", "skipped", "missing", "invalid", "unknown"}
	// A row for each baseline status, and a column for each current one.
	table := strings.Fields(`
		persistent_pass new_failure        new_skip      missing_in_current new_failure        changed
		fixed           persistent_failure new_skip      missing_in_current new_failure        changed
		changed         new_failure        still_skipped missing_in_current new_failure        changed
		new_case        new_failure        new_case      missing_in_current new_failure        new_case
		fixed           new_failure        new_skip      missing_in_current persistent_failure changed
		changed         new_failure        new_skip      missing_in_current new_failure        unknown`)
	run := func(status report.Status) *report.Report {
		return report.New("rig", []report.Case{{Name: "a", Status: status}, {Name: "z", Status: report.Passed}})
	}
	for i, want := range table {
		before, now := statuses[i/6], statuses[i%6]
		for policy, passes := range map[Policy]bool{NewFailures: want != "new_failure", AnyFailures: !strings.HasSuffix(want, "failure"), Never: true} {
			triage, err := Compare(run(before), run(now), policy)
			require.NoError(t, err)
			assert.EqualValues(t, want, triage.Transitions[0].Kind, "%s to %s", before, now)
			assert.Equal(t, passes, triage.Success, "%s to %s under %s", before, now, policy)
		}
	}
}

func TestVerdicts(t *testing.T) {
	const passing, failing = `{"case":"a","status":"passed"}`, `{"case":"a","status":"failed"}`
	cases := func(list ...string) string { return `{"case_results":[` + strings.Join(list, ",") + `]}` }
	for name, test := range map[string]struct {
		baseline, current   string
		fresh, old, missing int
	}{
		"an absent case fails":       {cases(passing), cases(passing, `{"case":"b","status":"failed"}`), 1, 0, 0},
		"a case vanishes":            {cases(passing, `{"case":"b","status":"failed"}`), cases(passing), 0, 0, 1},
		"a later pass hides nothing": {cases(passing), cases(failing, passing), 1, 0, 0},
		"one failure listed twice":   {cases(failing), `{"failed":2,"case_results":[` + failing + "," + failing + `]}`, 0, 1, 0},
		"totals grow":                {`{"cases":3,"failed":1}`, `{"cases":3,"failed":3}`, 2, 1, 0},
		"totals stay":                {`{"cases":3,"failed":1}`, `{"cases":3,"failed":1}`, 0, 1, 0},
		"totals pass":                {`{"cases":3,"failed":1}`, `{"cases":3,"passed":3}`, 0, 0, 0},
		"only success says so":       {`{"cases":3}`, `{"cases":3,"success":false}`, 1, 0, 0},
		"totals contradict cases":    {cases(passing), `{"failed":1,"success":true,"case_results":[` + passing + `]}`, 1, 0, 0},
		"cases contradict totals":    {cases(passing), `{"failed":0,"success":true,"case_results":[` + failing + `]}`, 1, 0, 0},
		"a baseline of totals":       {`{"cases":1,"failed":1}`, cases(failing), 1, 0, 0},
		"an empty baseline":          {cases(), cases(passing), 0, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			for policy, passes := range map[Policy]bool{NewFailures: test.fresh == 0, AnyFailures: test.fresh+test.old == 0} {
				triage, err := compare(t, test.baseline, test.current, policy)
				require.NoError(t, err)
				assert.Equal(t, []int{test.fresh, test.old, test.missing}, []int{triage.NewFailures, triage.PersistentFailures, triage.Missing})
				assert.Equal(t, passes, triage.Success, policy)
			}
		})
	}
}

func TestNoResultsIsBadInput(t *testing.T) {
	const some = `{"case_results":[{"case":"a","status":"passed"}]}`
	for current, baseline := range map[string]string{
		`{"case_results":[]}`:    some,
		`{"cases":1,"passed":1}`: some,
		`{"cases":0}`:            `{"cases":2,"passed":2}`,
		`{"case_results":[{"case":"a","status":"unknown"}]}`: some,
	} {
		_, err := compare(t, baseline, current, Never)
		assert.ErrorContains(t, err, "the current report has no", current)
	}
}

func TestTrafficChanges(t *testing.T) {
	endpoint := func(host, method, path string, calls int) report.Endpoint {
		return report.Endpoint{Calls: calls, Target: report.Target{Service: "github", Host: host, Method: method, Path: path, Write: method != "GET"}}
	}
	before := &report.Traffic{
		Endpoints: []report.Endpoint{endpoint("a", "GET", "/x", 1), endpoint("a", "GET", "/y", 2), endpoint("a", "POST", "/z", 1)},
		Minted:    []string{"contents=read", "issues=write"},
	}
	now := &report.Traffic{
		Endpoints: []report.Endpoint{endpoint("a", "GET", "/x", 3), endpoint("a", "GET", "/y", 1), endpoint("b", "PUT", "/x", 1)},
		Minted:    []string{"contents=write", "issues=read"},
		Needs:     []string{"issues=write; pull_requests=write"},
	}
	assert.Equal(t, []Change{
		{"b", NewHost},
		{"github PUT /x", NewWrite},
		{"mints contents=write", WiderPermission},
		{"needs issues=write or pull_requests=write", WiderPermission},
		{"github POST /z", LostWrite},
		{"github GET /x (1 → 3)", MoreCalls},
		{"github GET /y (2 → 1)", FewerCalls},
	}, compareTraffic(before, now))
	assert.Empty(t, compareTraffic(now, now))
}

func TestCovered(t *testing.T) {
	for _, test := range []struct {
		need    string
		earlier []string
		want    bool
	}{
		{"metadata=read", nil, true},
		{"a=read", []string{"a=write"}, true},
		{"a=write", []string{"a=read"}, false},
		{"a=write;b=write", []string{"b=write"}, true},
		{"a=read;b=read", []string{"a=write;b=write"}, true},
		{"a=write", []string{"a=write;b=write"}, false},
		{"a=read,b=read", []string{"a=read"}, false},
		{"a=read,b=read", []string{"a=read", "b=write"}, true},
	} {
		assert.Equal(t, test.want, covered(test.need, test.earlier), "%s after %v", test.need, test.earlier)
	}
}
