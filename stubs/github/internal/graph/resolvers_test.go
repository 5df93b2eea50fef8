package graph

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
)

func TestResolvers_AreInTheSchema(t *testing.T) {
	require.NoError(t, schema().Check(resolvers()))
}

// guardPaging finds connections by their shape, so none may have another.
func TestConnections_AreRecognised(t *testing.T) {
	for _, def := range schema().Types() {
		for _, field := range def.Fields {
			paged := slices.ContainsFunc(field.Arguments, func(a *ast.ArgumentDefinition) bool { return a.Name == "after" })
			if resolvers().Resolves(def.Name, field.Name) && (paged || strings.HasSuffix(field.Type.Name(), "Connection")) {
				assert.True(t, isConnection(&graphql.Field{Def: field}), "%s.%s", def.Name, field.Name)
			}
		}
	}
}

func BenchmarkFirstQuery(b *testing.B) {
	request := graphql.Request{Query: `{repository(owner:"o",name:"r"){pullRequest(number:1){title author{login} comments(first:9){nodes{body}}}}}`}
	for b.Loop() {
		if op, problems := graphql.NewSchema(contract.GraphQLSchema, graphql.Dialect{}).Prepare(request); op == nil {
			b.Fatal(problems)
		}
	}
}

func FuzzPrepare(f *testing.F) {
	for _, seed := range []string{
		`query Q($a:[ID]=["x"] $b:Int){nodes(ids:$a){id ...F ...on Nope{x}} user(login:{a:$c}) @skip(if:$b)} fragment F on Issue{labels(first:$b){nodes{name{x}}}}`,
		`mutation($i:AddCommentInput!){addComment(input:$i){subject{id ...on Labelable{labels{totalCount}}}} b:reopenIssue(input:{issueId:null x:[1]}){issue}}`,
		`{search(query:"" type:ISSUE first:100){nodes{id ...on Issue{comments(last:5){totalCount}}}}} subscription{a}`,
	} {
		f.Add(seed, `{"i":{"body":1},"a":[null]}`)
	}
	f.Fuzz(func(t *testing.T, query, variables string) {
		request := graphql.Request{Query: query}
		_ = json.Unmarshal([]byte(variables), &request.Variables)
		op, errs := (&session{}).prepare(request)
		require.True(t, op != nil || json.Valid(graphql.Envelope(nil, errs)))
	})
}
