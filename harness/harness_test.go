package harness_test

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/ledger"
)

const comments = "/repos/acme/shop/issues/1/comments"

// send makes a request as the default user, and returns its status once the whole body has arrived.
func send(ctx context.Context, rig *harness.TestRig, method, address, body string) (int, error) {
	return sendWith(ctx, rig, http.Header{"Authorization": {"Bearer " + rig.Getenv("GITHUB_TOKEN")}}, method, address, body)
}

func sendWith(ctx context.Context, rig *harness.TestRig, header http.Header, method, address, body string) (int, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	req.Header = header
	req.Header.Set("Content-Type", "application/json")
	resp, err := rig.Client().Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	return resp.StatusCode, err
}

func comment(ctx context.Context, rig *harness.TestRig) (int, error) {
	return send(ctx, rig, http.MethodPost, "https://api.github.com"+comments, `{"body":"hi"}`)
}

func storedComments(rig *harness.TestRig) int {
	return strings.Count(rig.Do("api", "bob", "GET", comments), `"issue_url"`)
}

func TestRig_ServesBothLayoutsIntoOneLedger(t *testing.T) {
	rig := harness.New(t)
	for _, base := range []string{"https://api.github.com", rig.GitHubURL + "/api/v3"} {
		status, err := send(t.Context(), rig, http.MethodPost, base+comments, `{"body":"hi"}`)
		require.NoError(t, err)
		assert.Equal(t, http.StatusCreated, status)
	}
	assert.Equal(t, 2, storedComments(rig))
	rig.RequireCount(2, "github", comments, "actor=alice", "op=issues/create-comment")
	rig.RequireCount(1, "github", "origin=script")
}

func TestFault_BreaksTheConnection(t *testing.T) {
	for kind, stored := range map[string]int{"reset": 0, "stall": 0, "truncate": 1, "lose-response": 1} {
		t.Run(kind, func(t *testing.T) {
			rig := harness.New(t)
			rig.Do("fault", kind, "github", "POST")
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if kind == "stall" {
				go func() {
					defer cancel()
					assert.NoError(t, rig.Ledger().Wait(ctx, 1, ledger.Filter{}))
				}()
			}
			_, err := comment(ctx, rig)
			require.Error(t, err)
			rig.RequireCount(1, "github", "POST", "fault="+kind)
			assert.Equal(t, stored, storedComments(rig))

			status, err := comment(t.Context(), rig)
			require.NoError(t, err)
			assert.Equal(t, http.StatusCreated, status, "a fault fires once")
		})
	}
}

func TestFault_SkipsAndRepeats(t *testing.T) {
	rig := harness.New(t)
	require.NoError(t, rig.Fault(harness.Fault{Kind: "503", Skip: 1, Times: 2}, "github", "body.body=hi"))
	var statuses []int
	for range 4 {
		status, err := comment(t.Context(), rig)
		require.NoError(t, err)
		statuses = append(statuses, status)
	}
	assert.Equal(t, []int{201, 503, 503, 201}, statuses)
	assert.Equal(t, 2, storedComments(rig))
}

func TestPause_HoldsARequestOrItsResponse(t *testing.T) {
	for _, response := range []bool{false, true} {
		rig := harness.New(t)
		require.NoError(t, rig.Pause(harness.Pause{Response: response}, "github", "POST"))
		answered := make(chan int, 1)
		go func() {
			status, _ := comment(t.Context(), rig)
			answered <- status
		}()
		rig.Do("ledger", "wait", "github", "POST")
		if response {
			assert.Equal(t, 1, storedComments(rig))
		} else {
			assert.Equal(t, 0, storedComments(rig))
			rig.RequireCount(1, "github", "POST", "status=0")
		}
		assert.Empty(t, answered)
		rig.Do("resume")
		assert.Equal(t, http.StatusCreated, <-answered)
	}
}

func TestRun_RefusesMistakesWhateverTheNegation(t *testing.T) {
	rig := harness.New(t)
	for line, want := range map[string]string{
		"fault 200 github":              "from 400 to 599",
		"fault rest github":             `did you mean "reset"?`,
		"fault 502":                     "usage: fault",
		"fault 502 github status=200":   "unknown until the request is answered",
		"fault 502 gateway":             "name the service behind it",
		"fault length github":           `github has no fault "length"`,
		"fault 502 --times 0 github":    "not a whole number from 1 up",
		"fault reset --wait 1s github":  "takes no --wait",
		"fault stall --wait -1s github": "cannot be negative",
		"resume":                        "nothing is paused",
		"clock advance -1h":             "no duration forward",
		"allow stary":                   `did you mean "stray"?`,
		"! ledger count github":         "takes the number first",
		"! ledger order github":         "usage: ledger",
		"! ledger hass github":          `did you mean "has"?`,
		"! ledger show":                 "cannot be negated",
		"! api alcie GET /user":         `did you mean "alice"?`,
		"! api alice get /user":         "no HTTP method",
		"push acme/shop fix nowhere":    `read folder "nowhere"`,
	} {
		words, negated := strings.CutPrefix(line, "! ")
		err := rig.Run(t.Context(), harness.Command{Args: strings.Fields(words), Negate: negated}, io.Discard)
		assert.ErrorContains(t, err, want, line)
		assert.False(t, harness.IsFailure(err), line)
	}
}

func TestAPI_TakesNoSlipForARefusal(t *testing.T) {
	rig := harness.New(t)
	rig.Do("allow", "unmodelled")
	for line, want := range map[string]string{
		"PUT /repos/acme/shop/pull/1/merge":                   "the nearest is PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge",
		"POST /repos/acme/shop/pulls/1/merge":                 "GitHub has no POST",
		"PUT /repos/acme/shpo/pulls/1/merge":                  `did you mean "acme/shop"?`,
		"GET /repos/acme/shop/traffic/views":                  "501",
		"PUT /repos/acme/shop/pulls/1/merge {sha:1}":          "is not JSON",
		`POST /graphql {"query":"{veiwer{login}}"}`:           "veiwer",
		"GET https://oauth2.googleapis.com/tokeninof":         "unknown-endpoint",
		"GET /repos/acme/shop/branches/gone":                  "",
		"GET /repos/acme/shop2":                               "",
		"POST /repos/acme/shop/issues/1/comments {}":          "",
		`POST /graphql {"query":"{node(id:\"I_gone\"){id}}"}`: "",
	} {
		err := rig.Run(t.Context(), harness.Command{Args: strings.Fields("api alice " + line), Negate: true}, io.Discard)
		if want == "" {
			assert.NoError(t, err, line)
		} else if assert.ErrorContains(t, err, want, line) {
			assert.False(t, harness.IsFailure(err), line)
		}
	}
}

func TestAPI_FailsOnAnErrorOfGraphQL(t *testing.T) {
	command := harness.Command{Args: []string{"api", "alice", "POST", "/graphql", `{"query":"mutation{closeIssue(input:{issueId:\"I_gone\"}){issue{id}}}"}`}}
	assert.ErrorContains(t, harness.New(t).Run(t.Context(), command, io.Discard), "Could not resolve")
}

func TestPause_MustHoldAsManyAsItSays(t *testing.T) {
	rig := harness.New(t)
	require.NoError(t, rig.Pause(harness.Pause{Times: 2}, "github", "POST"))
	answered := make(chan error)
	go func() {
		_, err := comment(t.Context(), rig)
		answered <- err
	}()
	rig.Do("ledger", "wait", "github", "POST")
	rig.Do("resume")
	require.NoError(t, <-answered)
	assert.ErrorContains(t, rig.Check(), "`pause github POST` fired for 1 of its 2 requests")
	rig.Do("allow", "unused")
}

func TestWorldFile_ReadsFoldersBesideIt(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{
		"world.yaml":     {Data: []byte("users: [carol]\nrepos: {carol/notes: {branches: {main: {dir: notes}}}}")},
		"notes/todo.txt": {Data: []byte("milk")},
	}))
	rig := harness.New(t, harness.WorldFile(filepath.Join(dir, "world.yaml")))
	assert.Contains(t, rig.Do("api", "carol", "GET", "/repos/carol/notes/contents/todo.txt"), base64.StdEncoding.EncodeToString([]byte("milk")))
	assert.ErrorContains(t, harness.WorldFile(filepath.Join(dir, "wrold.yaml"))(&harness.Config{}), "wrold.yaml")
}

func TestClock_MovesTheStubsTime(t *testing.T) {
	rig := harness.New(t)
	rig.Do("clock", "advance", "48h")
	_, err := comment(t.Context(), rig)
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now().Add(48*time.Hour), rig.Ledger().Get(1).Time, time.Hour)
	rig.RequireHas("github", "response.created_at~^"+rig.Ledger().Get(1).Time.Format("2006-01"))
}

func TestFrontDoor_FailsTheStrayCheck(t *testing.T) {
	for address, want := range map[string]string{
		"https://bot.example/x":        "no stub serves bot.example",
		"http://bot.example/x":         "stray GET bot.example/x 403",
		"https://api.github.com:8443/": "no stub serves api.github.com:8443",
	} {
		rig := harness.New(t)
		_, _ = send(t.Context(), rig, http.MethodGet, address, "")
		checks, ok := errors.AsType[*harness.ChecksError](rig.Check())
		require.True(t, ok, address)
		assert.ErrorContains(t, checks, want)
		for _, finding := range checks.Findings {
			rig.Do("allow", finding.Check)
		}
	}
}

func TestFrontDoor_ExplainsAClientThatDoesNotTrustTheCA(t *testing.T) {
	rig := harness.New(t)
	door, err := url.Parse(rig.ProxyURL)
	require.NoError(t, err)
	client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(door), TLSClientConfig: &tls.Config{}}}
	_, err = client.Get("https://api.github.com/") //nolint:bodyclose // there is no response
	require.Error(t, err)
	rig.Do("ledger", "wait", "stray", "host=api.github.com")
	assert.ErrorContains(t, rig.Check(), "it must trust $FORGERIG_CA_FILE")
	rig.Do("allow", "stray", "rule=untrusted-certificate")
}

func TestControl_NeedsTheRunsToken(t *testing.T) {
	rig := harness.New(t)
	t.Setenv("FORGERIG_CONTROL_URL", rig.Getenv("FORGERIG_CONTROL_URL"))
	t.Setenv("FORGERIG_CONTROL_TOKEN", "wrong")
	command := harness.Command{Args: []string{"ledger", "has", "github"}}
	assert.ErrorContains(t, harness.RunRemote(t.Context(), command, io.Discard), "401")

	t.Setenv("FORGERIG_CONTROL_TOKEN", rig.Getenv("FORGERIG_CONTROL_TOKEN"))
	assert.True(t, harness.IsFailure(harness.RunRemote(t.Context(), command, io.Discard)))
}

func TestWithoutCredentials(t *testing.T) {
	kept := []string{
		"PATH=/a/secret/bin", "LANG=C.UTF-8", "PWD=/home/ann/src/some/quite/deep/folder/of/a/project", "CI=true", "BOT_MODE=strict",
		"DATABASE_URL=postgres://localhost/test", "BOT_AUTHOR=ann", "KEYBOARD=us", "NODE_OPTIONS=--max-old-space-size=4096",
	}
	dropped := []string{
		"GH_ENTERPRISE_TOKEN=x", "GH_HOST=ghe.test", "GIT_CONFIG_GLOBAL=/x", "XDG_CONFIG_HOME=/x", "SSH_AUTH_SOCK=/x", "AWS_PROFILE=x",
		"MISTRAL_API_KEY=x", "npm_config__auth=x", "ALL_PROXY=socks5://x", "OPENAI_BASE_URL=https://x", "MY_PAT=x", "PGPASSWORD=x",
		"DB=postgres://ann:pw@db/x", "OTHER=ghp_0123456789", "OPAQUE=0123456789abcdef0123456789abcdef",
	}
	assert.Equal(t, kept, harness.WithoutCredentials(append(dropped, kept...)))
}

func TestClose_LeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	rig, err := harness.Start(harness.Config{})
	require.NoError(t, err)
	require.DirExists(t, rig.Getenv("HOME"))
	require.NoError(t, rig.Close())
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}
