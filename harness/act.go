package harness

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/ledger"
)

// Reply is the answer to a request that the test itself made.
type Reply struct {
	Status int
	Body   []byte
	// Note has the rule that refused the request, if one did, and the reason.
	ledger.Note
}

// API calls GitHub as a user of the world. The path may also be the https URL of another stub, which
// gets no credential. The entry has the origin "script", so assertions and faults pass it by.
func (r *Rig) API(ctx context.Context, user, method, path, body string) (Reply, error) {
	token, err := r.Token(user)
	if err != nil {
		return Reply{}, err
	}
	address := path
	if !strings.HasPrefix(path, "https://") {
		address = "https://api.github.com/" + strings.TrimPrefix(path, "/")
	}
	if _, err := url.ParseRequestURI(address); err != nil || strings.ContainsAny(address, " #") {
		return Reply{}, fmt.Errorf("%q is no valid path: URL-encode its special characters", path)
	}
	if _, err := ledger.ParseFilter(method); err != nil || method != strings.ToUpper(method) {
		return Reply{}, fmt.Errorf("%q is no HTTP method", method)
	}
	req := httptest.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	target := r.services.serving(req.Host)
	if target == nil {
		return Reply{}, fmt.Errorf("no stub serves %s", req.Host)
	}
	req.Header.Set("User-Agent", "forgerig")
	req.Header.Set("Content-Type", "application/json")
	if target.name == ledger.GitHub {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	recorder := httptest.NewRecorder()
	note, answered := r.serveInProcess(recorder, req, target)
	if !answered {
		return Reply{}, fmt.Errorf("%s %s got no answer", method, path)
	}
	return Reply{recorder.Code, recorder.Body.Bytes(), note}, nil
}

// serveInProcess does what an http.Server would about a handler that hangs up.
func (r *Rig) serveInProcess(w http.ResponseWriter, req *http.Request, target *service) (note ledger.Note, answered bool) {
	defer func() { answered = recover() == nil }()
	return r.serve(w, req, target, ledger.OriginScript), true
}

// Push commits files on top of a branch as a user, and returns the new commit's id.
func (r *Rig) Push(user, repo, branch string, files []fixtures.File) (string, error) {
	sha, err := r.services.github.Push(user, repo, branch, files)
	if err != nil {
		return "", err
	}
	r.ledger.Add(ledger.Entry{
		Call: ledger.Call{
			Service: ledger.GitHub, Method: http.MethodPost, Host: "github.com", Path: "/" + repo + ".git/git-receive-pack",
			Actor: user, Origin: ledger.OriginScript, Write: true,
		},
		Status: http.StatusOK,
	})
	return sha, nil
}
