package graphql

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
)

// Operation is a valid request, ready to be executed once.
type Operation struct {
	schema    *Schema
	def       *ast.OperationDefinition
	variables map[string]any
	roots     []*Field
	// costed counts the fields that Cost has seen.
	costed int
}

// Describe returns a request's root fields, joined by commas, and whether it is a mutation.
// It answers for any request that can be parsed, valid or not.
func (s *Schema) Describe(request Request) (roots string, write bool) {
	doc := s.document(request.Query).ast
	if doc == nil {
		return "", false
	}
	ops := doc.Operations
	if op := ops.ForName(request.OperationName); op != nil {
		ops = ast.OperationList{op}
	}
	var names []string
	spread := map[string]bool{}
	var visit func(ast.SelectionSet)
	visit = func(set ast.SelectionSet) {
		for _, selection := range set {
			if field, ok := selection.(*ast.Field); ok {
				if !slices.Contains(names, field.Name) && len(names) < maxProblems {
					names = append(names, field.Name)
				}
				continue
			}
			if f, ok := selection.(*ast.FragmentSpread); ok {
				if spread[f.Name] {
					continue
				}
				spread[f.Name] = true
			}
			visit(fragmentOf(selection).selections)
		}
	}
	for _, op := range ops {
		visit(op.SelectionSet)
		write = write || op.Operation == ast.Mutation
	}
	return strings.Join(names, ","), write
}

// Prepare validates a request and its variables. The problems are shared: do not change them.
func (s *Schema) Prepare(request Request) (*Operation, []Problem) {
	doc := s.document(request.Query)
	if len(doc.problems) > 0 {
		return nil, doc.problems
	}
	def := doc.ast.Operations.ForName(request.OperationName)
	if def == nil {
		return nil, []Problem{{Rule: RuleOperation, Message: noOperation(doc.ast, request.OperationName)}}
	}
	op := &Operation{schema: s, def: def, variables: make(map[string]any, len(def.VariableDefinitions))}
	var problems []Problem
	for _, variable := range def.VariableDefinitions {
		if bad := op.setVariable(variable, request.Variables); bad != nil {
			problems = append(problems, Problem{
				Rule: RuleVariable, Message: bad.ofVariable(variable), Bad: bad,
				Locations: []Location{locationOf(variable.Position)}, Site: Site{Operation: def, Variable: variable},
			})
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return op, nil
}

func noOperation(doc *ast.QueryDocument, name string) string {
	switch {
	case name != "":
		return fmt.Sprintf("Unknown operation named %q.", name)
	case len(doc.Operations) == 0:
		return "Must provide an operation."
	}
	return "Must provide operation name if query contains multiple operations."
}

func (op *Operation) setVariable(variable *ast.VariableDefinition, given Variables) (bad *BadValue) {
	value, ok := given[variable.Variable]
	if !ok && variable.DefaultValue != nil {
		value, ok = op.literal(variable.DefaultValue)
	}
	if ok {
		op.variables[variable.Variable], bad = op.schema.coerce(variable.Type, value, 0)
	} else if variable.Type.NonNull {
		bad = &BadValue{Fault: Missing, Type: variable.Type}
	}
	return bad
}

// Mutation reports whether the operation is a mutation.
func (op *Operation) Mutation() bool { return op.def.Operation == ast.Mutation }

// literal returns the value that is written in a document, or false for a variable that is not set.
func (op *Operation) literal(value *ast.Value) (any, bool) {
	switch value.Kind {
	case ast.Variable:
		v, ok := op.variables[value.Raw]
		return coerced{v}, ok
	case ast.IntValue, ast.FloatValue:
		return json.Number(value.Raw), true
	case ast.BooleanValue:
		return value.Raw == "true", true
	case ast.NullValue:
		return nil, true
	case ast.ListValue:
		list := make([]any, len(value.Children))
		for i, child := range value.Children {
			list[i], _ = op.literal(child.Value)
		}
		return list, true
	case ast.ObjectValue:
		object := make(map[string]any, len(value.Children))
		for _, child := range value.Children {
			if v, ok := op.literal(child.Value); ok {
				object[child.Name] = v
			}
		}
		return object, true
	}
	return value.Raw, true
}

// included applies @skip and @include.
func (op *Operation) included(directives ast.DirectiveList) bool {
	for _, directive := range directives {
		if condition := directive.Arguments.ForName("if"); condition != nil {
			value, _ := op.literal(condition.Value)
			if holds := value == true || value == (coerced{true}); holds == (directive.Name == "skip") {
				return false
			}
		}
	}
	return true
}

// Cost folds the operation into a number, for a service's limits. The function gets each field
// with the sum for the fields inside it. Of fragments on different types, the dearest counts.
func (op *Operation) Cost(cost func(field *Field, inner float64) float64) float64 {
	return sumCost(op.rootFields(), cost)
}

func (op *Operation) rootFields() []*Field {
	if op.roots == nil {
		op.roots = op.collect(op.schema.root(op.def), []ast.SelectionSet{op.def.SelectionSet})
	}
	return op.roots
}

func sumCost(fields []*Field, cost func(*Field, float64) float64) (sum float64) {
	for _, field := range fields {
		dearest := 0.0
		// Nested abstract types multiply the work, so it has a bound.
		if field.op.costed++; len(field.nodes[0].SelectionSet) > 0 && field.op.costed < 10*MaxParts {
			for _, object := range field.candidates() {
				dearest = max(dearest, sumCost(field.fieldsOf(object), cost))
			}
		}
		sum += cost(field, dearest)
	}
	return sum
}

// candidates returns the types whose costs stand for a field's: its own, and for an abstract one
// those that fragments name.
func (f *Field) candidates() []*ast.Definition {
	types := []*ast.Definition{f.Result()}
	if !types[0].IsAbstractType() {
		return types
	}
	var visit func(ast.SelectionSet)
	visit = func(set ast.SelectionSet) {
		for _, selection := range set {
			inner := fragmentOf(selection)
			if on := f.op.schema.Type(inner.on); on != nil && !slices.Contains(types, on) {
				types = append(types, on)
			}
			visit(inner.selections)
		}
	}
	visit(slices.Concat(f.selections()...))
	return types
}
