package apitest

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/harness"
)

const (
	api     = "https://api.github.com"
	shopURL = "https://github.com/acme/shop"
)

// numbered returns the lines "line 1" to "line n", with some replaced.
func numbered(n int, replaced map[int]string) string {
	var text strings.Builder
	for i := 1; i <= n; i++ {
		if line, ok := replaced[i]; ok {
			text.WriteString(line)
		} else {
			fmt.Fprintf(&text, "line %d\n", i)
		}
	}
	return text.String()
}

// fixed is a.txt on the branch fix. Its hunks are lines 22-28, and 47-52 (47-53 on the left).
func fixed(more map[int]string) string {
	replaced := map[int]string{25: "changed\n", 50: ""}
	for n, line := range more {
		replaced[n] = line
	}
	return numbered(60, replaced)
}

// shop varies the world that most tests use: acme/shop, with bob's pull request 1 from fix into main.
// Alice owns acme, bob and carol are members, and dave is an outsider.
type shop struct {
	// app is the permissions of an App; repo and main are further keys; more is further repositories.
	app, repo, main, more string
}

func (s shop) start(t *testing.T) *rig {
	t.Helper()
	apps := ""
	if s.app != "" {
		apps = "apps: {helper: {permissions: {" + s.app + "}, repos: [acme/shop]}}\n"
	}
	return start(t, "-- world.yaml --\nusers: [alice, bob, carol, dave]\norgs: {acme: [alice, bob, carol]}\n"+apps+`repos:
  acme/shop:
    `+s.repo+`
    branches:
      main: {dir: main, `+s.main+`}
      fix: {from: main, dir: fix, rename: {old.txt: moved.txt}}
    pulls:
      - {title: Fix it, head: fix, author: bob}
  `+s.more+`
-- main/README.md --
# Shop
-- main/old.txt --
`+strings.Repeat("the same\n", 5)+"-- main/a.txt --\n"+numbered(60, nil)+"-- fix/a.txt --\n"+fixed(nil)+"-- fix/new.txt --\none\ntwo\n")
}

type rig struct {
	*harness.TestRig
	t *testing.T
	// alice, bob, carol and dave call the API as those users.
	alice, bob, carol, dave, nobody client
}

func start(t *testing.T, world string) *rig {
	t.Helper()
	r := &rig{TestRig: harness.New(t, harness.World(world)), t: t}
	r.judgeAtEnd()
	as := func(user string) client {
		return client{rig: r, token: r.Getenv("FORGERIG_TOKEN_" + strings.ToUpper(user))}
	}
	r.alice, r.bob, r.carol, r.dave, r.nobody = as("alice"), as("bob"), as("carol"), as("dave"), client{rig: r}
	return r
}

// app mints a token for the world's App.
func (r *rig) app() client {
	r.t.Helper()
	id := func(name string) int64 { return gjson.Parse(r.Getenv(name)).Int() }
	transport, err := ghinstallation.NewKeyFromFile(r.Client().Transport, id("GITHUB_APP_ID"), id("GITHUB_APP_INSTALLATION_ID"), r.Getenv("GITHUB_APP_PRIVATE_KEY_FILE"))
	require.NoError(r.t, err)
	token, err := transport.Token(r.t.Context())
	require.NoError(r.t, err)
	return client{rig: r, token: token}
}

// push commits files, given as path and content in turn, to a branch of acme/shop as alice.
func (r *rig) push(branch string, files ...string) string {
	r.t.Helper()
	var all []fixtures.File
	for pair := range slices.Chunk(files, 2) {
		all = append(all, fixtures.File{Path: pair[0], Data: []byte(pair[1])})
	}
	sha, err := r.Push("alice", "acme/shop", branch, all)
	require.NoError(r.t, err)
	return sha
}

func (r *rig) head(ref string) string {
	r.t.Helper()
	return r.alice.accepting("sha").get("/commits/" + ref).is(200).body
}

// settled reads a pull request until its mergeability is known.
func (r *rig) settled(number int) reply {
	r.alice.get(fmt.Sprint("/pulls/", number))
	return r.alice.get(fmt.Sprint("/pulls/", number))
}

// open makes a branch from main, and a pull request for it as bob.
func (r *rig) open(branch string, files ...string) reply {
	r.t.Helper()
	r.push(branch, files...)
	return r.bob.post("/pulls", `{"title":"From %[1]s","head":%[1]q,"base":"main"}`, branch).is(201)
}

type client struct {
	rig   *rig
	token string
	// headers are names and values in turn.
	headers []string
}

func (c client) with(header, value string) client {
	c.headers = append(slices.Clip(c.headers), header, value)
	return c
}

func (c client) accepting(format string) client {
	return c.with("Accept", "application/vnd.github."+format)
}

func (c client) get(path string) reply { return c.do(http.MethodGet, path, "") }

func (c client) post(path, body string, args ...any) reply {
	return c.do(http.MethodPost, path, body, args...)
}

func (c client) patch(path, body string, args ...any) reply {
	return c.do(http.MethodPatch, path, body, args...)
}

func (c client) delete(path string) reply { return c.do(http.MethodDelete, path, "") }

// do takes a whole address, or a path below acme/shop in the API. It follows no redirect.
func (c client) do(method, path, body string, args ...any) reply {
	t := c.rig.t
	t.Helper()
	if strings.HasPrefix(path, "/") {
		path = api + "/repos/acme/shop" + path
	}
	request, err := http.NewRequestWithContext(t.Context(), method, path, strings.NewReader(fmt.Sprintf(body, args...)))
	require.NoError(t, err)
	for pair := range slices.Chunk(c.headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.rig.Client().Transport.RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return reply{t, response.StatusCode, response.Header, string(data)}
}

type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

// absent is what a reply has at a path that it lacks.
const absent = "(absent)"

func (r reply) at(path string) string {
	switch value := gjson.Get(r.body, path); {
	case !value.Exists():
		return absent
	case value.Type == gjson.String:
		return value.Str
	default:
		return value.Raw
	}
}

// is asserts the status, and the values at some paths, given as path and value in turn.
func (r reply) is(status int, pairs ...any) reply {
	r.t.Helper()
	require.Equal(r.t, status, r.status, "%.1000s", r.body)
	for pair := range slices.Chunk(pairs, 2) {
		assert.Equal(r.t, fmt.Sprint(pair[1]), r.at(pair[0].(string)), "%s in %.600s", pair[0], r.body)
	}
	return r
}

// clone is a working folder.
type clone struct {
	rig *rig
	dir string
}

// remote returns a repository's address with the client's credential in it.
func (c client) remote(repo string) string {
	return "https://x-access-token:" + c.token + "@github.com/" + repo + ".git"
}

func (r *rig) folder() clone { return clone{r, r.t.TempDir()} }

func (c client) clone(flags ...string) clone {
	c.rig.t.Helper()
	work := c.rig.folder()
	work.git(append(append([]string{"clone"}, flags...), c.remote("acme/shop"), ".")...)
	return work
}

func (c clone) try(args ...string) (string, error) {
	cmd := c.rig.Command("git", append([]string{"-c", "user.name=Erin", "-c", "user.email=erin@example.com", "-c", "core.autocrlf=false"}, args...)...)
	cmd.Dir, cmd.Env = c.dir, append(cmd.Env, "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (c clone) git(args ...string) string {
	c.rig.t.Helper()
	out, err := c.try(args...)
	require.NoError(c.rig.t, err, out)
	return out
}

func (c clone) rev(name string) string { return strings.TrimSpace(c.git("rev-parse", name)) }

func (c clone) fails(want string, args ...string) {
	c.rig.t.Helper()
	out, err := c.try(args...)
	require.Error(c.rig.t, err, out)
	assert.Contains(c.rig.t, out, want)
}

func (c clone) write(path, content string) {
	c.rig.t.Helper()
	require.NoError(c.rig.t, os.MkdirAll(filepath.Dir(filepath.Join(c.dir, path)), 0o700))
	require.NoError(c.rig.t, os.WriteFile(filepath.Join(c.dir, path), []byte(content), 0o600))
}

// commit writes files, given as path and content in turn, and commits all that has changed.
func (c clone) commit(message string, files ...string) string {
	c.rig.t.Helper()
	for pair := range slices.Chunk(files, 2) {
		c.write(pair[0], pair[1])
	}
	c.git("add", "-A")
	c.git("commit", "--allow-empty", "-m", message)
	return c.rev("HEAD")
}

func parse(list string) []gjson.Result { return gjson.Parse(list).Array() }
