package agent

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/forgerig/forgerig/internal/retry"
)

// ReadFile is the tool read_file. It reads below dir only, whatever links lead elsewhere.
func ReadFile(dir string) Tool {
	return Tool{
		Name:        "read_file",
		Description: "Read a text file in the working folder. The repository itself is not checked out there.",
		Schema: json.RawMessage(`{"type":"object","required":["path"],"properties":{
			"path":{"type":"string","description":"Relative to the working folder"},
			"offset":{"type":"integer","description":"The first line to read, counted from 1"}}}`),
		Run: func(_ context.Context, arguments json.RawMessage) (Result, error) {
			var args struct {
				Path   string `json:"path"`
				Offset int    `json:"offset"`
			}
			if err := decodeArguments(arguments, &args); err != nil {
				return Result{}, err
			}
			text, err := readLines(dir, args.Path, args.Offset)
			return Result{Title: args.Path, Output: text}, err
		},
	}
}

func readLines(dir, path string, first int) (string, error) {
	if inside, err := filepath.Rel(dir, path); err == nil && filepath.IsAbs(path) {
		path = inside
	}
	f, err := os.OpenInRoot(dir, path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	lines := bufio.NewScanner(f)
	lines.Buffer(nil, maxReply)
	var text strings.Builder
	for number := 1; text.Len() <= maxToolOutput && lines.Scan(); number++ {
		if number >= first {
			text.WriteString(lines.Text() + "\n")
		}
	}
	return text.String(), lines.Err()
}

// GitHubAPI is the tool github_api. The token goes to the API at root and nowhere else.
// A nil transport means http.DefaultTransport.
func GitHubAPI(root *url.URL, token string, transport http.RoundTripper) Tool {
	api := githubAPI{root, token, &retry.Transport{Base: transport, MaxWait: time.Minute}}
	return Tool{
		Name:        "github_api",
		Description: "Call GitHub's REST API. The answer is the HTTP status and the body.",
		// Gemini refuses an object without properties, so the body names the usual ones.
		Schema: json.RawMessage(`{"type":"object","required":["method","path"],"properties":{
			"method":{"type":"string","enum":["GET","POST","PUT","PATCH","DELETE"]},
			"path":{"type":"string","description":"With any query, such as /repos/OWNER/NAME/pulls/1/comments?page=2"},
			"body":{"type":"object","description":"The JSON body of a write","properties":{
				"body":{"type":"string"},"commit_id":{"type":"string"},"path":{"type":"string"},
				"line":{"type":"integer"},"side":{"type":"string"}}}}}`),
		Run: api.run,
	}
}

type githubAPI struct {
	root      *url.URL
	token     string
	transport http.RoundTripper
}

func (g githubAPI) run(ctx context.Context, arguments json.RawMessage) (Result, error) {
	var args struct {
		Method string          `json:"method"`
		Path   string          `json:"path"`
		Body   json.RawMessage `json:"body"`
	}
	if err := decodeArguments(arguments, &args); err != nil {
		return Result{}, err
	}
	req, err := g.request(ctx, strings.ToUpper(cmp.Or(args.Method, http.MethodGet)), args.Path, args.Body)
	if err != nil {
		return Result{}, err
	}
	resp, body, err := exchange(g.transport, req, maxToolOutput+1) //nolint:bodyclose // exchange closes it
	if err != nil {
		return Result{}, fmt.Errorf("%s %s: %w", req.Method, args.Path, err)
	}
	output := fmt.Sprintf("HTTP %d\n", resp.StatusCode)
	// The link itself is left out: GitHub spells it /repositories/ID/..., which a policy for one repository denies.
	if strings.Contains(resp.Header.Get("Link"), `rel="next"`) {
		output += "There is more: ask again with the next page number.\n"
	}
	return Result{Title: req.Method + " " + args.Path, Output: output + string(body), Failed: resp.StatusCode >= 300}, nil
}

func (g githubAPI) request(ctx context.Context, method, path string, body json.RawMessage) (*http.Request, error) {
	root := g.root.String()
	// A whole URL, as in GitHub's own answers, is fine while it stays on the API.
	path = strings.TrimPrefix(path, root)
	if target, err := url.Parse(path); path == "" || err != nil || target.Scheme != "" || target.Host != "" {
		return nil, fmt.Errorf("the path %q is not on %s", path, root)
	}
	if string(body) == "null" || method == http.MethodGet {
		body = nil
	}
	req, err := http.NewRequestWithContext(ctx, method, root+strings.TrimPrefix(path, "/"), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/vnd.github+json")
	req.Header.Set("X-GitHub-Api-Version", "2022-11-28")
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if g.token != "" {
		req.Header.Set("Authorization", "Bearer "+g.token)
	}
	return req, nil
}

// decodeArguments refuses an unknown argument: ignoring it would do something other than what the model meant.
func decodeArguments(arguments json.RawMessage, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return errors.New("invalid arguments: " + strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}
