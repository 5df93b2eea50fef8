package github

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/certgen"
	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/stubs"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
)

const shopFiles = "-- main/old.txt --\nold\n-- fix/a.txt --\na\n"

func shopWith(comments int) string {
	return fmt.Sprintf(`-- world.yaml --
users: [alice, bob]
rate_limit: off
repos:
  alice/shop:
    branches: {main: {dir: main}, fix: {from: main, dir: fix}}
    pulls: [{title: Fix, head: fix, labels: [bug], comments: [{body: Hi, times: %d}]}]
`, comments) + shopFiles
}

func build(t testing.TB, text string) (*Stub, error) {
	world, err := fixtures.Parse(text)
	require.NoError(t, err)
	return New(stubs.Config{World: world, Keys: &certgen.Keys{}, Dir: t.TempDir()})
}

// direct calls a stub as alice, with no connection and no ledger.
type direct struct {
	*Stub
	authorization []string
}

func startDirect(t testing.TB, text string) direct {
	stub, err := build(t, text)
	require.NoError(t, err)
	token, err := stub.Token("alice")
	require.NoError(t, err)
	return direct{stub, []string{"token " + token}}
}

func (d direct) call(method, path, body string) *httptest.ResponseRecorder {
	r, _ := http.NewRequest(method, "https://api.github.com"+path, strings.NewReader(body))
	r.Header = http.Header{"Authorization": d.authorization, "User-Agent": {"test"}}
	w := httptest.NewRecorder()
	d.ServeHTTP(w, r)
	return w
}

func TestStartsWithoutDiskAndWithTheSameIDs(t *testing.T) {
	first, second := startDirect(t, shopWith(2)), startDirect(t, shopWith(2))
	files, err := os.ReadDir(first.config.Dir)
	require.NoError(t, err)
	assert.Empty(t, files)

	const ids = `[id,node_id,user.id,labels.0.id,head.sha,base.sha,base.repo.id]`
	pull := gjson.Get(first.call("GET", "/repos/alice/shop/pulls/1", "").Body.String(), ids)
	assert.Len(t, pull.Array(), 7)
	assert.Equal(t, pull.Raw, gjson.Get(second.call("GET", "/repos/alice/shop/pulls/1", "").Body.String(), ids).Raw)
}

func TestWorldsThatGitHubWouldRefuse(t *testing.T) {
	const shop = "-- world.yaml --\nusers: [alice, bob]\nrepos:\n  alice/shop:\n    branches: {main: {dir: main}, same: {from: main}, fix: {from: main, dir: fix}}\n"
	for more, want := range map[string]string{
		"    pulls: [{title: x, head: same}]":                             "world:6: GitHub would refuse alice/shop#1: Validation Failed: No commits between main and same",
		"    pulls: [{title: x, head: fix, reviews: [{event: approve}]}]": "world:6: GitHub would refuse alice/shop#1: review by alice",
		"    issues: [{title: x, assignees: [bob]}]":                      `"bob" is no collaborator of alice/shop`,
		"canned: {repos/get: {body: {}}}":                                 "world:6: the stub models repos/get",
	} {
		_, err := build(t, shop+more+"\n"+shopFiles)
		assert.ErrorContains(t, err, want)
	}
}

func TestWorldsOfTheManualBuild(t *testing.T) {
	page, err := os.ReadFile("../../docs/world.md")
	require.NoError(t, err)
	examples := regexp.MustCompile("(?s)```yaml\r?\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		_, err := build(t, "-- world.yaml --\n"+example[1]+shopFiles)
		assert.NoError(t, err)
	}
}

func TestChangesAreEmittedInOrder(t *testing.T) {
	d := startDirect(t, shopWith(1))
	var events []string
	d.forge.Subscribe(func(event forge.Event) {
		events = append(events, strings.TrimSpace(reflect.TypeOf(event).Name()+" "+event.Common().Action))
		if issue, ok := event.(forge.IssueChanged); ok && issue.Action == "opened" {
			assert.Equal(t, []string{"new"}, issue.Issue.LabelNames())
		}
	})
	for _, step := range [][4]string{
		{"POST", "/issues", `{"title":"x","labels":["new"]}`, "IssueChanged opened, LabelChanged created, IssueChanged labeled"},
		{"POST", "/issues", `{"title":""}`, ""},
		{"PATCH", "/issues/2", `{"title":"x"}`, ""},
		{"PATCH", "/issues/2", `{"body":"y","state":"closed"}`, "IssueChanged edited, IssueChanged closed"},
		{"POST", "/issues/2/comments", `{"body":"x"}`, "CommentChanged created"},
		{"POST", "/releases", `{"tag_name":"v1"}`, "RefChanged, ReleaseChanged created, ReleaseChanged published, ReleaseChanged released"},
		{"POST", "/dispatches", `{"event_type":"go"}`, "RepoDispatched go"},
		{"DELETE", "", "", "RepoChanged deleted"},
	} {
		events = nil
		d.call(step[0], "/repos/alice/shop"+step[1], step[2])
		assert.Equal(t, step[3], strings.Join(events, ", "), step[:3])
	}
}

func FuzzSearch(f *testing.F) {
	for _, seed := range []string{`fix is:pr (label:"a b",bug OR -author:@me) created:2020-01-01..*`, "NOT", ") (", "((((((((a", `"`, "- -: comments:>", "a AND"} {
		f.Add(seed)
	}
	d := startDirect(f, shopWith(1))
	f.Fuzz(func(t *testing.T, query string) {
		assert.Contains(t, []int{200, 422, 501}, d.call("GET", "/search/issues?q="+url.QueryEscape(query), "").Code)
	})
}

// BenchmarkHandlers leaves out TLS and the ledger. The reads follow a write, so none is a reused answer.
func BenchmarkHandlers(b *testing.B) {
	for _, c := range []struct {
		name, method, path, body string
		comments                 int
	}{
		{"pull", "GET", "/pulls/1", "", 1},
		{"comment", "POST", "/issues/1/comments", `{"body":"Thanks!"}`, 1},
		{"page of 1000", "GET", "/issues/1/comments?per_page=100&page=5", "", 1000},
		{"page of 10000", "GET", "/issues/1/comments?per_page=100&page=50", "", 10000},
	} {
		b.Run(c.name, func(b *testing.B) {
			d := startDirect(b, shopWith(c.comments))
			b.ReportAllocs()
			for b.Loop() {
				d.forge.Touch()
				if status := d.call(c.method, "/repos/alice/shop"+c.path, c.body).Code; status >= 300 {
					b.Fatal(status)
				}
			}
		})
	}
}
