package report

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var badReports = map[string]string{
	" \n":                      "the file is empty",
	"[1]":                      "neither a JSON object nor",
	"{}":                       "not a report",
	"{\n\"cases\": 1,\n}":      "line 3: broken JSON",
	`{"cases":1}{"failed":1}`:  "broken JSON",
	`{"cases":1,"failed":-1}`:  "negative",
	`{"version":2,"cases":[]}`: "has version 2",
	"{\n\"case_results\": [\n{\"case\": 5}]}":        `line 3: "case" has a JSON number where a string belongs`,
	`{"case_results":[{"status":"failed"}]}`:         `entry 1 of "case_results" has no "case"`,
	`{"cases":1,"shard":{"index":3,"count":2}}`:      "there is no shard 3/2",
	`{"Action":"start","Package":"p"}` + "\n{\"Acti": "line 2: broken go test event",
}

func TestBadReports(t *testing.T) {
	for text, want := range badReports {
		_, err := Parse([]byte(text))
		assert.ErrorContains(t, err, want, text)
	}
}

// brokenBuild returns the output for packages that each quote one long message.
func brokenBuild(packages int) string {
	var out strings.Builder
	fmt.Fprintf(&out, `{"Action":"build-output","ImportPath":"b","Output":"localhost:1234 %s"}`, strings.Repeat("x", maxMessage))
	for i := range packages {
		fmt.Fprintf(&out, "\n"+`{"Action":"fail","Package":"p%d","FailedBuild":"b"}`, i)
	}
	return out.String()
}

func TestManyMessagesAreAllMadeStable(t *testing.T) {
	const packages = usualMessageBytes/maxMessage + 1
	r, err := Parse([]byte(brokenBuild(packages)))
	require.NoError(t, err)
	require.Equal(t, packages, r.Failed)
	assert.Contains(t, r.Results[packages-1].Message, "localhost:<port>")
}

func TestDenseReportsAreRefused(t *testing.T) {
	for want, text := range map[string]string{
		"1000000 cases, requests": `{"case_results":[{"findings":[` + strings.Repeat("0,", maxItems) + "0]}]}",
		"128 levels":              `{"a":` + strings.Repeat("[", 200),
		"64 MiB":                  brokenBuild(maxMessageBytes/maxMessage + 1),
		"200000 cases":            `{"Action":"start"}` + strings.Repeat("\nFAIL p [build failed]", maxCases+1),
	} {
		_, err := Parse([]byte(text))
		assert.ErrorContains(t, err, "the limit of "+want)
	}
}

func FuzzParse(f *testing.F) {
	for text := range badReports {
		f.Add(text)
	}
	f.Add(`{"failed":3,"case_results":[{"case":"b","status":"FAILED","message":null},{"case":"a"},{"case":"b"}]}`)
	f.Add(`{"Action":"run","Test":"T"}` + "\n" + `{"Action":"fail"}`)
	f.Fuzz(func(t *testing.T, text string) {
		r, err := Parse([]byte(text))
		if err != nil {
			return
		}
		data, err := JSON(r)
		require.NoError(t, err)
		again, err := Parse(data)
		require.NoError(t, err)
		assert.Equal(t, count(r.Results), count(again.Results))
		assert.Equal(t, r.Unlisted(), again.Unlisted())
	})
}

func TestStatusWords(t *testing.T) {
	r, err := Parse([]byte(`{"case_results":[{"case":"a","status":" FAILED"},{"case":"b","status":"error"}]}`))
	require.NoError(t, err)
	assert.Equal(t, []Case{{Name: "a", Status: Failed}, {Name: "b", Status: Unknown}}, r.Results)
	assert.ErrorContains(t, r.CheckStatuses(), `the case "b" has the status "error"`)
}

func TestANameIsTheSameHoweverItsAccentsAreStored(t *testing.T) {
	r, err := Parse([]byte(`{"case_results":[{"case":"cafe\u0301","status":"passed"}]}`))
	require.NoError(t, err)
	assert.Equal(t, "caf\u00e9", r.Results[0].Name)
}

func TestReadsWhatGoTestWrites(t *testing.T) {
	source := func(body string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte("package p\nimport (\"os\"; \"testing\")\nvar _ = os.Exit\n" + body)}
	}
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{
		"go.mod":           {Data: []byte("module m\ngo 1.26\n")},
		"none/p.go":        {Data: []byte("package p")},
		"broken/p_test.go": source("func TestA(t *testing.T) { nothing() }"),
		"main/p_test.go":   source("func TestA(t *testing.T) {}\nfunc TestMain(m *testing.M) { m.Run(); println(\"teardown broke\"); os.Exit(1) }"),
		"mixed/p_test.go": source(`func TestA(t *testing.T) { t.Run("sub", func(t *testing.T) { t.Error("got 401") }) }
			func TestB(t *testing.T) { t.Skip("no engine") }
			func TestC(t *testing.T) { t.Log("noise") }
			func TestD(t *testing.T) { os.Exit(3) }`),
	}))
	cmd := exec.Command("go", "test", "-json", "-vet=off", "./...")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off", "GOFLAGS=")
	output, _ := cmd.CombinedOutput() // it fails on purpose

	r, err := Parse(append([]byte("go: downloading example.com/x v1.0.0\n"), output...))
	require.NoError(t, err, "%s", output)
	var got []string
	for _, c := range r.Results {
		got = append(got, fmt.Sprintf("%s %s %s", c.Name, c.Status, strings.TrimSpace(c.Message[strings.LastIndex(c.Message, ":")+1:])))
	}
	assert.Equal(t, []string{
		"m/broken failed nothing",
		"m/main failed teardown broke",
		"m/main.TestA passed ",
		"m/mixed.TestA failed ",
		"m/mixed.TestA/sub failed got 401",
		"m/mixed.TestB skipped no engine",
		"m/mixed.TestC passed ",
		"m/mixed.TestD failed the test did not finish",
	}, got)
}

func TestAHugeOutputKeepsItsEnds(t *testing.T) {
	line := func(text string) string { return `{"Action":"output","Output":"` + text + `"}` + "\n" }
	filler := strings.Repeat("x", 1000)
	r, err := Parse([]byte(line("first") + strings.Repeat(line(filler), 300) + line("last") + `{"Action":"fail"}`))
	require.NoError(t, err)
	assert.Equal(t, Clip("\nfirst"+strings.Repeat(filler, 300)+"last", maxMessage)[1:], r.Results[0].Message)
}

func TestGoTestThatStopsShortFails(t *testing.T) {
	const passed = `{"Action":"start","Package":"p"}` + "\n" + `{"Action":"pass","Package":"p","Test":"TestA"}` + "\n"
	for _, rest := range []string{"", `{"Action":"pass","Package":"p"}` + "\nFAIL\tq [build failed]\n"} {
		r, err := Parse([]byte(passed + rest))
		require.NoError(t, err)
		assert.Equal(t, Totals{Cases: 2, Passed: 1, Failed: 1}, r.Totals)
	}
}

func TestShardsMerge(t *testing.T) {
	write := func(shard string, names ...string) string {
		s, err := ParseShard(shard)
		require.NoError(t, err)
		var cases []Case
		for name, holds := range s.Deal(names) {
			if holds {
				cases = append(cases, Case{Name: name, Status: Passed})
			}
		}
		r := New("rig", cases)
		r.Shard = s.Of(names)
		data, err := JSON(r)
		require.NoError(t, err)
		path := filepath.Join(t.TempDir(), "shard.json")
		require.NoError(t, os.WriteFile(path, data, 0o600))
		return path
	}
	one, two, empty := write("1/3", "b", "a"), write("2/3", "a", "b"), write("3/3", "a", "b")
	merged, err := Merge([]string{empty, two, one})
	require.NoError(t, err)
	assert.Equal(t, New("rig", []Case{{Name: "a", Status: Passed}, {Name: "b", Status: Passed}}), merged)

	for want, paths := range map[string][]string{
		"missing shard 1, 3 of 3":       {two},
		"shard 1/3 is in":               {one, two, one},
		"was cut from other scenarios":  {one, two, write("3/3", "a", "c")},
		"the report is shard 2/2, but ": {one, write("2/2", "a", "b")},
	} {
		_, err := Merge(paths)
		assert.ErrorContains(t, err, want)
	}
	for _, bad := range []string{"/", "1", "0/2", "3/2", "1/0", "a/b", "1/2/3", "1/99999999"} {
		_, err := ParseShard(bad)
		assert.Error(t, err, bad)
	}
}
