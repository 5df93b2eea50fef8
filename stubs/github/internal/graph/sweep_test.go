package graph_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/forgerig/forgerig/harness"
	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/stubs/github/internal/graph"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
)

// sweep asks objects for every field that has a resolver and needs no argument, and holds each
// value against its type in the schema. It follows the nodes that it meets.
type sweep struct {
	client
	schema *graphql.Schema
	// found holds the type of each node, by id.
	found map[string]string
}

// follows reports whether objects of a type can be fetched by id.
func (s sweep) follows(name string) bool {
	return s.schema.Is(name, "Node") && name != "StatusCheckRollup" && name != "Reaction" && graph.Resolves(name, "id")
}

func (s sweep) selection(def *ast.Definition, depth int) string {
	parts := []string{"__typename"}
	if def.IsAbstractType() || depth > 0 && s.follows(def.Name) {
		return "{__typename ...on Node{id}}"
	}
	for _, field := range def.Fields {
		plain := slices.Contains([]string{"nodes", "totalCount"}, field.Name) && strings.HasSuffix(def.Name, "Connection")
		required := slices.ContainsFunc(field.Arguments, func(a *ast.ArgumentDefinition) bool { return a.Type.NonNull && a.DefaultValue == nil })
		if required || field.Name == "timelineItems" || field.Name == "isRequired" || !plain && !graph.Resolves(def.Name, field.Name) {
			continue
		}
		part := field.Name
		if field.Arguments.ForName("first") != nil {
			part += "(first:5)"
		}
		if result := s.schema.Type(field.Type.Name()); !result.IsLeafType() {
			part += s.selection(result, depth+1)
		}
		parts = append(parts, part)
	}
	return "{" + strings.Join(parts, " ") + "}"
}

func (s sweep) check(t *ast.Type, value gjson.Result, where string) {
	def := s.schema.Type(t.Name())
	switch {
	case value.Type == gjson.Null:
	case t.Elem != nil:
		require.True(s.t, value.IsArray(), where)
		for _, item := range value.Array() {
			s.check(t.Elem, item, where)
		}
	case def.Kind == ast.Enum:
		assert.NotNil(s.t, def.EnumValues.ForName(value.Str), "%s is %s", where, value.Raw)
	case def.Kind == ast.Scalar:
		kinds := map[string][]gjson.Type{"Int": {gjson.Number}, "Float": {gjson.Number}, "Boolean": {gjson.True, gjson.False}}
		assert.True(s.t, slices.Contains(kinds[def.Name], value.Type) || kinds[def.Name] == nil && value.Type == gjson.String, "%s is %s", where, value.Raw)
	default:
		def = s.schema.Type(value.Get("__typename").Str)
		for name, inner := range value.Map() {
			if field := def.Fields.ForName(name); field != nil {
				s.check(field.Type, inner, def.Name+"."+name)
			}
		}
		if id := value.Get("id").Str; id != "" && s.follows(def.Name) {
			s.found[id] = def.Name
		}
	}
}

func TestEveryField_HasAValueOfItsType(t *testing.T) {
	c := client{TestRig: harness.New(t, harness.World(strings.Replace(world, "{pull_requests: write}", "{checks: write}", 1))), t: t}.as("alice")
	head := c.pull("headRefOid", "headRefOid")
	c.do(http.MethodPost, "/repos/acme/shop/statuses/"+head, map[string]string{"state": "pending", "context": "ci"})
	c.do(http.MethodPost, "/repos/acme/shop/releases", map[string]string{"tag_name": "v0"})
	c.do(http.MethodPost, "/repos/acme/shop/issues/1/reactions", map[string]string{"content": "eyes"})
	c.asApp().do(http.MethodPost, "/repos/acme/shop/check-runs", map[string]string{"name": "lint", "head_sha": head, "conclusion": "neutral"})

	s := sweep{c, graphql.NewSchema(contract.GraphQLSchema, graphql.Dialect{}), map[string]string{c.repo("id", "id"): "Repository"}}
	for done := map[string]bool{}; len(done) < len(s.found); {
		for id, name := range maps.Clone(s.found) {
			if !done[id] {
				done[id] = true
				node := s.get("@this", "%s", fmt.Sprintf("{node(id:%q){...on %s%s}}", id, name, s.selection(s.schema.Type(name), 0)))
				s.check(ast.NamedType(name, nil), gjson.Parse(node), name)
			}
		}
	}
	assert.ElementsMatch(t, strings.Fields(`App Blob CheckRun CheckSuite Commit Issue IssueComment Label Milestone Organization PullRequest PullRequestReview
		PullRequestReviewComment PullRequestReviewThread Ref Release Repository StatusContext Tree User`), slices.Compact(slices.Sorted(maps.Values(s.found))))
}
