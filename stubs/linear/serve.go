package linear

import (
	"errors"
	"net/http"
	"strings"

	"github.com/forgerig/forgerig/internal/httpkit"
	"github.com/forgerig/forgerig/stubs"
	"github.com/forgerig/forgerig/stubs/internal/graphql"
)

// session is one request's view of the workspace. The stub's lock is held while it lasts.
type session struct {
	*workspace
	*credential
}

func readRequest(r *http.Request) (request graphql.Request, err error) {
	if httpkit.MediaType(r.Header) != "application/json" {
		return request, errors.New("POST body missing, invalid Content-Type, or JSON object has no keys.") //nolint:revive,staticcheck // Linear's wording
	}
	if request, err = graphql.ParseRequest(stubs.Body(r)); err == nil && request.Query == "" {
		err = errors.New("GraphQL operations must contain a non-empty `query` or a `persistedQuery` extension.") //nolint:revive,staticcheck // Linear's wording
	}
	return request, err
}

// serveGraphQL validates before it authenticates, as Linear does.
func (s *Stub) serveGraphQL(w http.ResponseWriter, r *http.Request) {
	request, err := readRequest(r)
	if err != nil {
		refuse(w, r, graphqlError(ruleBadRequest, "BAD_REQUEST", err.Error()))
		return
	}
	op, problems := schema().Prepare(request)
	if op == nil {
		refuse(w, r, refusals(problems)...)
		return
	}
	roots, _ := schema().Describe(request)
	result, refusal := s.execute(w.Header(), r, op, onlyIntrospects(roots))
	switch {
	case refusal != nil:
		refuse(w, r, refusal)
	case result.Unmodelled != nil:
		refuse(w, r, unmodelled(result.Unmodelled.Error()))
	default:
		errs := make([]*apiError, len(result.Errors))
		for i, failure := range result.Errors {
			errs[i] = fieldError(failure)
		}
		respond(w, r, result.Data, errs)
	}
}

func onlyIntrospects(roots string) bool {
	return strings.Count(","+roots, ",__") == strings.Count(roots, ",")+1
}

func (s *Stub) execute(header http.Header, r *http.Request, op *graphql.Operation, public bool) (graphql.Result, *apiError) {
	if public {
		return op.Execute(resolvers(), session{}), nil
	}
	complexity := op.Cost(fieldComplexity)
	s.mu.Lock()
	defer s.mu.Unlock()
	c, refusal := s.authenticate(r)
	if refusal == nil {
		refusal = s.charge(header, c.user, complexity)
	}
	if refusal != nil {
		return graphql.Result{}, refusal
	}
	return op.Execute(resolvers(), session{s.workspace, c}), nil
}

// refusals turns problems into Linear's errors. A name that the stub's part of the schema lacks may
// be in Linear's, so it is unmodelled, unless another problem is sure to have the request refused.
func refusals(problems []graphql.Problem) (errs []*apiError) {
	for _, p := range problems {
		if outsideSubset(p) {
			continue
		}
		code := "GRAPHQL_VALIDATION_FAILED"
		switch p.Rule {
		case graphql.RuleSyntax:
			code, p.Message = "GRAPHQL_PARSE_FAILED", "Syntax Error: "+p.Message+"."
		case graphql.RuleVariable:
			code = "BAD_USER_INPUT"
		case graphql.RuleOperation:
			code = "OPERATION_RESOLUTION_FAILURE"
		}
		e := graphqlError(ruleValidation, code, p.Message)
		e.Locations = p.Locations
		if v := p.Value; p.Rule == "VariablesInAllowedPosition" && v != nil && v.VariableDefinition != nil {
			declared := v.VariableDefinition.Position
			e.Locations = append([]graphql.Location{{Line: declared.Line, Column: declared.Column}}, e.Locations...)
		}
		errs = append(errs, e)
	}
	if len(errs) == 0 {
		return []*apiError{unmodelled("outside the part of Linear's schema that is modelled, or a typo: " + problems[0].Message)}
	}
	return errs
}

func outsideSubset(p graphql.Problem) bool {
	switch p.Rule {
	case "FieldsOnCorrectType", "KnownArgumentNames", "KnownTypeNames", "KnownRootType":
		return true
	case "ValuesOfCorrectType":
		return strings.Contains(p.Message, "is not defined by type")
	}
	return p.Bad != nil && p.Bad.Fault == graphql.UnknownField
}
