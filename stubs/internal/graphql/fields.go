package graphql

import (
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
)

// CanHaveField reports whether a request with the same document as this one could have a field, which is
// given as a filter gives it: by names, and a number or a star for a list's item. What is unclear counts as yes.
func (s *Schema) CanHaveField(body []byte, path []string) bool {
	if path[0] != "variables" {
		return slices.Contains([]string{"*", "query", "operationName", "extensions"}, path[0])
	}
	request, err := ParseRequest(body)
	doc := s.document(request.Query).ast
	if err != nil || doc == nil || len(path) == 1 || path[1] == "*" {
		return true
	}
	return slices.ContainsFunc(doc.Operations, func(operation *ast.OperationDefinition) bool {
		variable := operation.VariableDefinitions.ForName(path[1])
		return variable != nil && s.inputHas(variable.Type, path[2:])
	})
}

func (s *Schema) inputHas(t *ast.Type, path []string) bool {
	if len(path) == 0 {
		return true
	}
	if t.Elem != nil { // one item may stand for a list
		return s.inputHas(t.Elem, path[1:]) || s.inputHas(t.Elem, path)
	}
	def := s.Type(t.NamedType)
	if def == nil || def.Kind != ast.InputObject || path[0] == "*" { // a scalar may be JSON
		return true
	}
	field := def.Fields.ForName(path[0])
	return field != nil && s.inputHas(field.Type, path[1:])
}

// CanAnswerWith reports whether a field of the response is data that the request's document selects.
func (s *Schema) CanAnswerWith(body []byte, path []string) bool {
	request, err := ParseRequest(body)
	doc := s.document(request.Query)
	if path[0] != "data" || err != nil || len(doc.problems) > 0 {
		return false
	}
	return slices.ContainsFunc(doc.ast.Operations, func(operation *ast.OperationDefinition) bool {
		return selects(operation.SelectionSet, path[1:])
	})
}

func selects(set ast.SelectionSet, path []string) bool {
	if len(path) == 0 || len(set) == 0 { // a scalar may be JSON
		return true
	}
	if strings.Trim(path[0], "*0123456789") == "" && selects(set, path[1:]) { // a list's item
		return true
	}
	return slices.ContainsFunc(set, func(selection ast.Selection) bool {
		if field, ok := selection.(*ast.Field); ok {
			return (path[0] == field.Alias || path[0] == "*") && selects(field.SelectionSet, path[1:])
		}
		return selects(fragmentOf(selection).selections, path)
	})
}
