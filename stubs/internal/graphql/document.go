package graphql

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"sync"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator/core"
	"github.com/vektah/gqlparser/v2/validator/rules"
)

// Limits on one request. They protect the rig, and lie well above what the real services take.
const (
	MaxRequestBytes  = 64 << 20
	MaxDocumentBytes = 1 << 20
	MaxTokens        = 100_000
	MaxDefinitions   = 500
	// MaxDepth and MaxParts count a fragment each time it is spread.
	MaxDepth         = 100
	MaxParts         = 100_000
	MaxResponseBytes = 64 << 20

	maxProblems    = 100
	maxCachedBytes = 2 << 20
)

// The rules that a Problem can name, beside gqlparser's own validation rules.
const (
	RuleSyntax    = "Syntax"
	RuleLimit     = "Limit"
	RuleOperation = "OperationName"
	RuleVariable  = "VariableValue"
)

// Problem is a reason to refuse a request before it runs.
type Problem struct {
	Rule string
	// Message is worded as graphql-js words it.
	Message   string
	Locations []Location
	// Site is the place in the document. It is empty if the problem has none.
	Site
	// Bad is set for RuleVariable.
	Bad *BadValue
}

// Location is a position in a document, counted from 1.
type Location struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

func locationOf(p *ast.Position) Location { return Location{p.Line, p.Column} }

// document is a parsed and validated query. It is not changed afterwards.
type document struct {
	ast      *ast.QueryDocument // nil if it could not be parsed
	problems []Problem
}

// documentCache holds documents by their text. It starts afresh when it is full.
type documentCache struct {
	mu        sync.Mutex
	documents map[string]func() *document
	bytes     int
}

func (s *Schema) document(query string) *document {
	if len(query) > MaxDocumentBytes {
		return &document{problems: pastLimit("is longer than", MaxDocumentBytes, "bytes")}
	}
	c := &s.cache
	c.mu.Lock()
	get := c.documents[query]
	if get == nil {
		if c.bytes += len(query); c.documents == nil || c.bytes > maxCachedBytes {
			c.documents, c.bytes = map[string]func() *document{}, len(query)
		}
		get = sync.OnceValue(func() *document { return s.parse(query) })
		c.documents[query] = get
	}
	c.mu.Unlock()
	return get()
}

func pastLimit(what string, limit int, unit string) []Problem {
	return []Problem{{Rule: RuleLimit, Message: fmt.Sprintf("The query %s the limit of %d %s.", what, limit, unit)}}
}

func (s *Schema) parse(query string) *document {
	doc, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: query}, MaxTokens)
	var syntax *gqlerror.Error
	switch {
	case errors.As(err, &syntax) && len(syntax.Locations) > 0:
		problem := problemOf(syntax)
		problem.Rule = RuleSyntax
		return &document{problems: []Problem{problem}}
	case err != nil:
		return &document{problems: pastLimit("has more than", MaxTokens, "tokens")}
	case len(doc.Operations)+len(doc.Fragments) > MaxDefinitions:
		return &document{problems: pastLimit("has more than", MaxDefinitions, "operations and fragments")}
	}
	problems := measure(doc)
	if len(problems) == 0 {
		problems = s.validate(doc)
	}
	return &document{ast: doc, problems: problems}
}

// validation leaves out suggestions, which would read types that have not been parsed, and the
// bound on introspection's depth, which neither service has.
var validation = sync.OnceValue(func() (sorted []core.Rule) {
	all := rules.NewDefaultRules()
	all.ReplaceRule(rules.FieldsOnCorrectTypeRule.Name, rules.FieldsOnCorrectTypeRuleWithoutSuggestions.RuleFunc)
	all.ReplaceRule(rules.KnownTypeNamesRule.Name, rules.KnownTypeNamesRuleWithoutSuggestions.RuleFunc)
	all.RemoveRule(rules.MaxIntrospectionDepth.Name)
	for name, rule := range all.GetInner() {
		sorted = append(sorted, core.Rule{Name: name, RuleFunc: rule})
	}
	sort.Sort(core.NameSorter(sorted))
	return sorted
})

// validate runs the rules itself, since the library would word and keep every error, however many.
func (s *Schema) validate(doc *ast.QueryDocument) (problems []Problem) {
	sites, observers := s.survey(doc), &core.Events{}
	for _, rule := range validation() {
		rule.RuleFunc(observers, func(options ...core.ErrorOption) {
			if len(problems) == maxProblems {
				return
			}
			err := &gqlerror.Error{Rule: rule.Name}
			for _, option := range options {
				option(err)
			}
			problem := problemOf(err)
			if len(problem.Locations) > 0 {
				problem.Site = sites[problem.Locations[0]]
			}
			// A fragment is validated once for itself and once for each operation that spreads it.
			repeated := slices.ContainsFunc(problems, func(p Problem) bool {
				return slices.Equal(p.Locations, problem.Locations) && p.Message == problem.Message
			})
			if !repeated && (s.dialect.Tolerates == nil || !s.dialect.Tolerates(problem)) {
				problems = append(problems, problem)
			}
		})
	}
	core.Walk(s.ast, doc, observers)
	return problems
}

func problemOf(err *gqlerror.Error) Problem {
	problem := Problem{Rule: err.Rule, Message: err.Message}
	for _, at := range err.Locations {
		problem.Locations = append(problem.Locations, Location(at))
	}
	return problem
}

// fragment is an inline fragment or a spread.
type fragment struct {
	on         string // empty if it applies to any type
	directives ast.DirectiveList
	selections ast.SelectionSet
}

func fragmentOf(selection ast.Selection) fragment {
	switch f := selection.(type) {
	case *ast.InlineFragment:
		return fragment{f.TypeCondition, f.Directives, f.SelectionSet}
	case *ast.FragmentSpread:
		if f.Definition != nil {
			return fragment{f.Definition.TypeCondition, f.Directives, f.Definition.SelectionSet}
		}
	}
	return fragment{}
}
