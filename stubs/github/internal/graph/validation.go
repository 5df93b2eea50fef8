package graph

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/forgerig/forgerig/stubs/internal/graphql"
	"github.com/forgerig/forgerig/stubs/internal/lists"
)

// extensions says which rule of validation a document broke.
type extensions struct {
	Code         string `json:"code"`
	Name         string `json:"name,omitempty"`
	VariableName string `json:"variableName,omitempty"`
	TypeName     string `json:"typeName,omitempty"`
	FieldName    string `json:"fieldName,omitempty"`
	ArgumentName string `json:"argumentName,omitempty"`
	ErrorMessage string `json:"errorMessage,omitempty"`
}

// refusals words problems as GitHub's server does. The rarer ones keep the parser's words.
func refusals(problems []graphql.Problem) []*apiError {
	errs := make([]*apiError, len(problems))
	for i, p := range problems {
		e := &apiError{Message: p.Message, Locations: p.Locations, rule: ruleValidation}
		if p.Rule == graphql.RuleVariable {
			e.Message, e.Extensions = badVariable(p)
		} else if p.Rule == graphql.RuleSyntax {
			e.Message += fmt.Sprintf(" at [%d, %d]", p.Locations[0].Line, p.Locations[0].Column)
		} else if message, details := reword(p); message != "" {
			e.Message, e.Extensions, e.Path = message, details, p.Path()
		}
		errs[i] = e
	}
	return errs
}

func reword(p graphql.Problem) (string, extensions) {
	switch {
	case p.Rule == "NoUnusedVariables" && p.Variable != nil:
		name := p.Variable.Variable
		return fmt.Sprintf("Variable $%s is declared by %s but not used", name, operationName(p)), extensions{Code: "variableNotUsed", VariableName: name}
	case p.Rule == "NoUndefinedVariables" && p.Value != nil:
		name := p.Value.Raw
		return fmt.Sprintf("Variable $%s is used by %s but not declared", name, operationName(p)), extensions{Code: "variableNotDefined", VariableName: name}
	case p.Rule == "VariablesInAllowedPosition" && p.Value != nil && p.Value.VariableDefinition != nil:
		return variableMismatch(p)
	case (p.Rule == "KnownTypeNames" || p.Rule == "VariablesAreInputTypes") && p.Variable != nil:
		name, typeName := p.Variable.Variable, p.Variable.Type.Name()
		return fmt.Sprintf("%s isn't a defined input type (on $%s)", typeName, name), extensions{Code: "variableRequiresValidType", TypeName: typeName, VariableName: name}
	case p.Rule == "KnownTypeNames":
		return fmt.Sprintf("No such type %s, so it can't be a fragment condition", p.On), extensions{Code: "undefinedType", TypeName: p.On}
	case p.Rule == "NoUnusedFragments":
		return fmt.Sprintf("Fragment %s was defined, but not used", p.Fragment), extensions{Code: "useAndDefineFragment"}
	case p.Rule == "KnownFragmentNames":
		return fmt.Sprintf("Fragment %s was used, but not defined", p.Fragment), extensions{Code: "useAndDefineFragment"}
	case p.Field != nil && p.Field.ObjectDefinition != nil:
		return rewordField(p)
	}
	return "", extensions{}
}

func operationName(p graphql.Problem) string {
	if p.Operation == nil {
		return "the operation"
	}
	return cmp.Or(p.Operation.Name, "anonymous "+string(p.Operation.Operation))
}

func variableMismatch(p graphql.Problem) (string, extensions) {
	name, have, want := p.Value.Raw, p.Value.VariableDefinition.Type, p.Value.ExpectedType
	kind := "Nullability mismatch"
	if have.Name() != want.Name() {
		kind = "Type mismatch"
	} else if strings.Count(have.String(), "[") != strings.Count(want.String(), "[") {
		kind = "List dimension mismatch"
	}
	return fmt.Sprintf("%s on variable $%s and argument %s (%s / %s)", kind, name, p.Argument, have, want),
		extensions{Code: "variableMismatch", VariableName: name, TypeName: have.String(), ArgumentName: p.Argument, ErrorMessage: kind}
}

func rewordField(p graphql.Problem) (string, extensions) {
	field, parent := p.Field, p.Field.ObjectDefinition
	switch p.Rule {
	case "FieldsOnCorrectType":
		if parent.Kind == ast.Union {
			return fmt.Sprintf("Selections can't be made directly on unions (see selections on %s)", parent.Name), extensions{Code: "selectionMismatch"}
		}
		return fmt.Sprintf("Field '%s' doesn't exist on type '%s'", field.Name, parent.Name), extensions{Code: "undefinedField", TypeName: parent.Name, FieldName: field.Name}
	case "ScalarLeafs":
		name, typeName := field.Name, field.Definition.Type.Name()
		message := fmt.Sprintf("Field must have selections (field '%s' returns %s but has no selections. Did you mean '%[1]s { ... }'?)", name, typeName)
		if len(field.SelectionSet) > 0 {
			message = fmt.Sprintf("Selections can't be made on scalars (field '%s' returns %s but has selections)", name, typeName)
		}
		return message, extensions{Code: "selectionMismatch", TypeName: typeName}
	case "KnownArgumentNames":
		name := quoted(p.Message, 0)
		return fmt.Sprintf("Field '%s' doesn't accept argument '%s'", field.Name, name), extensions{Code: "argumentNotAccepted", Name: field.Name, TypeName: "Field", ArgumentName: name}
	case "ProvidedRequiredArguments":
		return fmt.Sprintf("Field '%s' is missing required arguments: %s", field.Name, quoted(p.Message, 1)), extensions{Code: "missingRequiredArguments", Name: field.Name}
	case "ValuesOfCorrectType":
		return badLiteral(p)
	}
	return "", extensions{}
}

// quoted returns one of the names in double quotes that a message of the parser holds.
func quoted(message string, index int) string {
	if parts := strings.Split(message, `"`); 2*index+1 < len(parts) {
		return parts[2*index+1]
	}
	return ""
}

func badLiteral(p graphql.Problem) (string, extensions) {
	kind, owner := "Field", p.Field.Alias
	if p.Input != nil {
		kind, owner = "InputObject", p.Input.Name
	}
	switch {
	case p.Value == nil:
		return "", extensions{}
	case strings.Contains(p.Message, "is not defined by type"):
		return fmt.Sprintf("%s '%s' doesn't accept argument '%s'", kind, owner, p.Argument), extensions{Code: "argumentNotAccepted", Name: owner, TypeName: kind, ArgumentName: p.Argument}
	case strings.Contains(p.Message, "was not provided"):
		input, name, _ := strings.Cut(quoted(p.Message, 0), ".")
		return fmt.Sprintf("Argument '%s' on InputObject '%s' is required. Expected type %s", name, input, quoted(p.Message, 1)), extensions{Code: "missingRequiredInputObjectAttribute", ArgumentName: name}
	case p.Value.ExpectedType == nil:
		return "", extensions{}
	}
	return fmt.Sprintf("Argument '%s' on %s '%s' has an invalid value (%s). Expected type '%s'.", p.Argument, kind, owner, p.Value, p.Value.ExpectedType),
		extensions{Code: "argumentLiteralsIncompatible", TypeName: kind, ArgumentName: p.Argument}
}

type variableProblem struct {
	Path        []any  `json:"path"`
	Explanation string `json:"explanation"`
}

type variableExtensions struct {
	Value    any               `json:"value"`
	Problems []variableProblem `json:"problems"`
}

func badVariable(p graphql.Problem) (string, variableExtensions) {
	message := fmt.Sprintf("Variable $%s of type %s was provided invalid value", p.Variable.Variable, p.Variable.Type)
	if len(p.Bad.Path) > 0 {
		message += fmt.Sprintf(" for %s (%s)", p.Bad.Where(), explain(p.Bad))
	}
	return message, variableExtensions{p.Bad.Value, []variableProblem{{append([]any{}, p.Bad.Path...), explain(p.Bad)}}}
}

func explain(bad *graphql.BadValue) string {
	def := schema().Type(bad.Type.Name())
	switch {
	case bad.Fault == graphql.Null || bad.Fault == graphql.Missing:
		return "Expected value to not be null"
	case bad.Fault == graphql.UnknownField:
		return "Field is not defined on " + def.Name
	case bad.Fault != graphql.Mismatch:
		return bad.Error()
	case def.Kind == ast.InputObject:
		return fmt.Sprintf("Expected %s to be a key-value object.", bad.JSON())
	case def.Kind == ast.Enum:
		names := lists.Map(def.EnumValues, func(v *ast.EnumValueDefinition) string { return v.Name })
		return fmt.Sprintf("Expected %s to be one of: %s", bad.JSON(), strings.Join(names, ", "))
	}
	return fmt.Sprintf("Could not coerce value %s to %s", bad.JSON(), def.Name)
}
