package apitest

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/internal/testenv"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs/github/internal/rest"
)

// judge holds the published description, read by an independent library. When FORGERIG_SPECS is
// set, it judges every successful response of every test in this package.
var judge struct {
	once       sync.Once
	operations map[string]*openapi3.Operation
	// passed holds the ids of the operations that have had a valid response.
	passed sync.Map
}

func TestMain(m *testing.M) {
	status := m.Run()
	whole := flag.Lookup("test.run").Value.String()+flag.Lookup("test.skip").Value.String() == ""
	if status == 0 && whole && judge.operations != nil {
		for _, id := range slices.Sorted(maps.Keys(rest.Modelled())) {
			if _, ok := judge.passed.Load(id); !ok {
				fmt.Printf("FAIL: %s is modelled, and no test got a response from it to validate\n", id)
				status = 1
			}
		}
	}
	os.Exit(status)
}

func published(t *testing.T) map[string]*openapi3.Operation {
	data := testenv.Spec(t, "github-rest.openapi.json.gz")
	var whole struct {
		Paths      json.RawMessage `json:"paths"`
		Components json.RawMessage `json:"components"`
	}
	require.NoError(t, json.Unmarshal(data, &whole))
	data, err := json.Marshal(whole)
	require.NoError(t, err)
	doc, err := openapi3.NewLoader().LoadFromData(data)
	require.NoError(t, err)
	correct(doc.Components.Schemas)
	operations := map[string]*openapi3.Operation{}
	for _, item := range doc.Paths.Map() {
		for _, op := range item.Operations() {
			operations[op.OperationID] = op
		}
	}
	return operations
}

// correct mends the two places where GitHub's own answers do not fit its description.
func correct(schemas openapi3.Schemas) {
	// An installation is on an account or an enterprise, and the description asks for both at once.
	account := schemas["installation"].Value.Properties["account"].Value
	account.AnyOf, account.AllOf = account.AllOf, nil
	// The line of an outdated comment is null.
	schemas["pull-request-review-comment"].Value.Properties["line"].Value.Nullable = true
}

// isDescribed leaves out what the description does not cover: refusals, other versions of the API,
// unpublished paths, and the redirects of a renamed repository.
func isDescribed(e ledger.Entry) bool {
	match, _ := contract.Find(e.Method, (&url.URL{Path: e.Path}).EscapedPath())
	return e.Status >= http.StatusOK && e.Status <= http.StatusFound && e.Status != http.StatusMovedPermanently &&
		e.Fault == "" && e.Method != http.MethodHead && e.Header.Get("X-GitHub-Api-Version") != contract.LatestVersion &&
		match.Op != nil && match.Path == match.Op.Path
}

// judgeAtEnd validates what the rig's GitHub answered, when the test ends.
func (r *rig) judgeAtEnd() {
	if os.Getenv("FORGERIG_SPECS") == "" {
		return
	}
	judge.once.Do(func() { judge.operations = published(r.t) })
	r.t.Cleanup(func() {
		modelled := rest.Modelled()
		for e := range r.Ledger().All() {
			if _, ok := modelled[e.Op]; !ok || !isDescribed(e) {
				continue
			}
			// A redirect counts only for an operation that has no other answer, and a diff or a raw file not at all.
			if err := validate(e); !errors.Is(err, errOtherMedia) && assert.NoError(r.t, err, "%s %s", e.Op, e.Path) &&
				(e.Status != http.StatusFound || judge.operations[e.Op].Responses.Len() == 1) {
				judge.passed.Store(e.Op, true)
			}
		}
	})
}

var errOtherMedia = errors.New("the response is not JSON")

func validate(e ledger.Entry) error {
	response := judge.operations[e.Op].Responses.Status(e.Status)
	if response == nil {
		return fmt.Errorf("the description has no status %d", e.Status)
	}
	content := response.Value.Content.Get("application/json")
	if strings.Contains(e.Header.Get("Accept"), ".object") {
		content = response.Value.Content.Get("application/vnd.github.object")
	}
	if content == nil || content.Schema == nil {
		return nil
	}
	if !strings.HasPrefix(e.ResponseHeader.Get("Content-Type"), "application/json") && len(e.Response) > 0 {
		return errOtherMedia
	}
	var value any
	if err := json.Unmarshal(e.Response, &value); err != nil {
		return err
	}
	return content.Schema.Value.VisitJSON(value, openapi3.VisitAsResponse(), openapi3.SetSchemaErrorMessageCustomizer(func(err *openapi3.SchemaError) string {
		return fmt.Sprintf("at /%s: %s (%.600v)", strings.Join(err.JSONPointer(), "/"), err.Reason, err.Origin)
	}))
}

// TestConformance shows that the judge can fail. The judging itself follows each test, and TestMain
// fails if it has missed a modelled operation.
func TestConformance(t *testing.T) {
	testenv.Spec(t, "github-rest.openapi.json.gz")
	r := shop{}.start(t)
	body := r.alice.get("/issues/1").is(200).body
	entry := ledger.Entry{Call: ledger.Call{Op: "issues/get"}, Status: 200, Response: []byte(body), ResponseHeader: http.Header{"Content-Type": {"application/json"}}}
	require.NoError(t, validate(entry))
	entry.Response = []byte(strings.Replace(body, `"locked":false`, `"locked":null`, 1))
	assert.ErrorContains(t, validate(entry), "/locked")
	for id := range rest.Modelled() {
		assert.NotNil(t, judge.operations[id], "%s is not in the description", id)
	}
}

// TestRemainingReads reaches the operations that no test of a rule has a use for.
func TestRemainingReads(t *testing.T) {
	r := shop{}.start(t)
	review := r.alice.post("/pulls/1/reviews", `{"event":"APPROVE"}`).is(200).at("id")
	r.bob.get("/pulls/1/reviews/"+review).is(200, "state", "APPROVED")
	comments := "/commits/" + r.head("fix") + "/comments"
	r.bob.get(r.alice.post(comments, `{"body":"Nice"}`).is(201).at("url")).is(200, "body", "Nice")
	r.bob.get(comments).is(200, "#.body", `["Nice"]`)
	assert.Contains(t, r.bob.get("/tarball/main").is(302).header.Get("Location"), "codeload.github.com")
}
