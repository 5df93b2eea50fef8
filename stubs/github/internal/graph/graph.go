// Package graph serves GitHub's GraphQL API from a forge. It validates against the whole published
// schema, and its resolvers only translate: the state and the rules are the forge's, as for REST.
package graph

import (
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/forgerig/forgerig/internal/contract"
	"github.com/forgerig/forgerig/ledger"
	"github.com/forgerig/forgerig/stubs"
	"github.com/forgerig/forgerig/stubs/github/internal/forge"
	"github.com/forgerig/forgerig/stubs/github/internal/gitstore"
	"github.com/forgerig/forgerig/stubs/github/internal/rest"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
)

var schema = sync.OnceValue(func() *graphql.Schema {
	return graphql.NewSchema(contract.GraphQLSchema, graphql.Dialect{
		TimeLayout: time.RFC3339,
		Tolerates:  tolerated,
		Scalars: map[string]func(any) (any, bool){
			"DateTime": textScalar(readTime), "GitTimestamp": textScalar(readTime),
			"URI":         textScalar(func(text string) (any, bool) { return text, true }),
			"GitObjectID": textScalar(func(text string) (any, bool) { return text, gitstore.IsID(text) }),
			"Base64String": textScalar(func(text string) (any, bool) {
				data, err := base64.StdEncoding.DecodeString(text)
				return data, err == nil
			}),
		},
	})
})

func textScalar(read func(string) (any, bool)) func(any) (any, bool) {
	return func(value any) (any, bool) {
		if text, ok := value.(string); ok {
			return read(text)
		}
		return nil, false
	}
}

func readTime(text string) (any, bool) {
	t, err := contract.ParseTime(text)
	return t, err == nil
}

// tolerated lets fields of one name have different types in different fragments, as gh's queries do.
func tolerated(p graphql.Problem) bool {
	return p.Rule == "OverlappingFieldsCanBeMerged" &&
		!strings.Contains(p.Message, "different fields") && !strings.Contains(p.Message, "differing arguments")
}

var resolvers = sync.OnceValue(func() *graphql.Resolvers {
	r := &graphql.Resolvers{TypeOf: typeOf, Guard: guardPaging}
	for _, define := range []func(*graphql.Resolvers){
		defineQuery, defineSearch, defineAccounts, defineTeams, defineRepository, defineLabels, defineMilestones,
		definePosts, defineReactions, defineIssues, defineTimeline, definePulls, defineReviews, defineThreads,
		defineRefs, defineCommits, defineObjects, defineChecks, defineReleases,
		defineCommentMutations, defineIssueMutations, defineTriageMutations, definePullMutations,
		defineReviewMutations, defineThreadMutations, defineRepoMutations, defineGitMutations,
	} {
		define(r)
	}
	return r
})

// session is one request. The forge's lock is held while its resolvers run.
type session struct {
	rest.View
	quota forge.Quota
	price price
	// polls keeps one request's fields in agreement about a pull request's mergeability.
	polls map[*forge.Pull]forge.Mergeability
	// dropped is a refusal that GitHub keeps from the client. The ledger still shows it.
	dropped error
}

// Ops returns the root fields, which are the ops of GraphQL requests.
func Ops() []string { return schema().RootFields() }

// CanHaveField reports whether a request with the same document as this one could have a field.
func CanHaveField(body []byte, path []string) bool { return schema().CanHaveField(body, path) }

// CanAnswerWith reports whether a field of the response is data that this request selects.
func CanAnswerWith(body []byte, path []string) bool { return schema().CanAnswerWith(body, path) }

// Describe names a request's root fields, and says whether it writes.
func Describe(r *http.Request, call *ledger.Call) {
	if request, err := readRequest(r); err == nil && request.Query != "" {
		call.Op, call.Write = schema().Describe(request)
	}
}

// introspectionQuery is what a GET stands for.
const introspectionQuery = `{ __schema {
	queryType { name } mutationType { name } subscriptionType { name }
	directives { name description locations args { ...Input } }
	types {
		kind name description interfaces { ...Type } possibleTypes { ...Type } inputFields { ...Input }
		fields(includeDeprecated: true) { name description args { ...Input } type { ...Type } isDeprecated deprecationReason }
		enumValues(includeDeprecated: true) { name description isDeprecated deprecationReason }
	}
} }
fragment Input on __InputValue { name description type { ...Type } defaultValue }
fragment Type on __Type { kind name ofType { kind name ofType { kind name ofType { kind name ofType { kind name } } } } }`

func readRequest(r *http.Request) (request graphql.Request, err error) {
	switch body := stubs.Body(r); {
	case r.Method == http.MethodGet:
		request.Query = introspectionQuery
	case r.Method != http.MethodPost:
		err = forge.NotFound("GraphQL takes a POST")
	case len(body) > 0:
		if request, err = graphql.ParseRequest(body); errors.Is(err, graphql.ErrTooLarge) {
			err = forge.TooLarge(err)
		} else if err != nil {
			err = forge.Refuse(forge.KindBadRequest, "invalid-json", "Problems parsing JSON").
				Because("the body must be a JSON object, with the text of the query under \"query\"")
		}
	}
	return request, err
}

// Serve answers a request whose credential has been checked. The view names the caller.
func Serve(w http.ResponseWriter, r *http.Request, view rest.View) {
	s := &session{View: view}
	request, err := readRequest(r)
	if view.Caller.Account == nil {
		err = forge.Refuse(forge.KindUnauthorized, "requires-authentication", "This endpoint requires you to be authenticated.").
			Because("GraphQL takes the token of a user or an installation")
	}
	if err != nil {
		rest.WriteError(w, r, err, docs)
		return
	}
	op, errs := s.prepare(request)
	var affordable bool
	s.quota, affordable = s.Forge.Spend(s.Caller, forge.ResourceGraphQL, s.price.points)
	switch rest.SetQuota(w.Header(), s.quota); {
	case !affordable:
		rest.WriteRateLimit(w, r, rest.Place{Area: rest.AreaGraphQL}, rest.ErrRateLimit(s.Caller, w.Header()).
			Because("the query costs %d points, and %d of %d are left", s.price.points, s.quota.Remaining(), s.quota.Limit))
	case errs != nil:
		respond(w, r, nil, errs)
	default:
		s.execute(w, r, op)
	}
}

func (s *session) prepare(request graphql.Request) (*graphql.Operation, []*apiError) {
	if request.Query == "" {
		return nil, []*apiError{{Message: "A query attribute must be specified and must be a string.", rule: ruleValidation}}
	}
	op, problems := schema().Prepare(request)
	if op == nil {
		return nil, refusals(problems)
	}
	price, refusal := priceOf(op)
	if refusal != nil {
		return nil, []*apiError{refusal}
	}
	s.price = price
	return op, nil
}

func (s *session) execute(w http.ResponseWriter, r *http.Request, op *graphql.Operation) {
	lock := s.Forge.Read
	if op.Mutation() {
		lock = s.Forge.Write
	}
	var result graphql.Result
	err := lock(func() error {
		result = op.Execute(resolvers(), s)
		return result.Unmodelled
	})
	ledger.EntryOf(r.Context()).Needs = string(s.Caller.Needs())
	if s.dropped != nil {
		_ = rest.Explain(r, s.dropped)
	}
	if err != nil {
		respondUnmodelled(w, r, err)
		return
	}
	errs := make([]*apiError, len(result.Errors))
	for i, failure := range result.Errors {
		if errs[i] = fieldError(failure); errs[i] == nil {
			rest.WriteError(w, r, failure.Err, docs)
			return
		}
	}
	respond(w, r, result.Data, errs)
}
