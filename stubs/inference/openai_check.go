package inference

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/stubs/inference/internal/shape"
)

func openAIPath(v *shape.Value) string {
	return v.Path(func(s shape.Step) string {
		if s.Key == "" {
			return "[" + strconv.Itoa(s.Index) + "]"
		}
		return "." + s.Key
	})
}

// checkOpenAI words the first way in which the body differs from its shape.
func checkOpenAI(s *shape.Shape, body *shape.Value) *refusal {
	mistakes := s.Check(body)
	if len(mistakes) == 0 {
		return nil
	}
	m := mistakes[0]
	param := openAIPath(m.At)
	switch m.Problem {
	case shape.Missing:
		return invalid(ruleMissingField, "Missing required parameter: '%s'.", param).at(param, "missing_required_parameter")
	case shape.Unknown:
		return invalid(ruleUnknownField, "Unknown parameter: '%s'.", param).at(param, "unknown_parameter")
	case shape.WrongKind:
		return invalid(ruleWrongType, "Invalid type for '%s': expected %s, but got %s instead.", param, kindNames(m.Want.Kinds), kindNames(m.At.Kind)).
			at(param, "invalid_type")
	case shape.NotInEnum, shape.UnknownVariant:
		return invalid(ruleBadValue, "Invalid value: '%.100s'. Supported values are: %s.", m.At.Str, quotedList(m.Want.Enum, "and")).at(param, "invalid_value")
	case shape.NoMatch:
		return invalid(ruleBadValue, "Invalid '%s': string does not match pattern. Expected a string that matches the pattern '%s'.", param, m.Want.Pattern).
			at(param, "invalid_value")
	}
	text, code := openAIBound(m)
	return invalid(ruleBadValue, "Invalid '%s': %s", param, text).at(param, code)
}

func openAIBound(m shape.Mistake) (text, code string) {
	extreme, side, length, sign, bound := "maximum", "above_max", "long", "<=", m.Want.Max
	if m.Problem == shape.TooSmall {
		extreme, side, length, sign, bound = "minimum", "below_min", "short", ">=", m.Want.Min
	}
	one := kindNames(m.At.Kind)
	_, kind, _ := strings.Cut(one, " ")
	switch {
	case m.At.Kind&(shape.String|shape.Array) == 0:
		_, kind, _ = strings.Cut(kindNames(m.Want.Kinds), " ")
		return fmt.Sprintf("%s %s %s value. Expected a value %s %v, but got %s instead.", kind, side[:5], extreme, sign, bound, m.At.Raw),
			kind + "_" + side + "_value"
	case m.Size == 0:
		return fmt.Sprintf("empty %s. Expected %s with minimum length %v, but got an empty %s instead.", kind, one, bound, kind), "empty_" + kind
	}
	return fmt.Sprintf("%s too %s. Expected %s with %s length %v, but got %s with length %.0f instead.", kind, length, one, extreme, bound, one, m.Size),
		kind + "_" + side + "_length"
}

func kindNames(kinds shape.Kind) string {
	var names []string
	for i, name := range []string{"null", "a string", "an integer", "a decimal", "a boolean", "an array", "an object"} {
		if kinds&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	if len(names) > 1 {
		return "one of " + strings.Join(names, " or ")
	}
	return names[0]
}

func quotedList(words []string, conjunction string) string {
	last := len(words) - 1
	switch last {
	case 0:
		return "'" + words[0] + "'"
	case 1:
		return "'" + words[0] + "' " + conjunction + " '" + words[1] + "'"
	}
	return "'" + strings.Join(words[:last], "', '") + "', " + conjunction + " '" + words[last] + "'"
}

// checkFunctionSchema checks the parameters of a function tool.
func checkFunctionSchema(function *shape.Value) *refusal {
	return checkOpenAISchema("function", function, function.Get("parameters"), "invalid_function_parameters")
}

// checkFormatSchema checks the schema of a structured output.
func checkFormatSchema(format *shape.Value) *refusal {
	if !format.Get("strict").True() {
		return nil
	}
	return checkOpenAISchema("response_format", format, format.Get("schema"), "invalid_json_schema")
}

func checkOpenAISchema(kind string, owner, schema *shape.Value, code string) *refusal {
	if len(schema.Members()) == 0 {
		return nil
	}
	problem := schemaProblem(schema, owner.Get("strict").True(), nil)
	if root := schema.Get("type"); root.Str != "object" {
		name := "None"
		if root.Set() {
			name = strings.Trim(root.Raw, `"`)
		}
		problem = fmt.Sprintf(`schema must be a JSON Schema of 'type: "object"', got 'type: "%s"'.`, name)
	} else if hasTopLevelUnion(schema) || schema.Get("enum").Set() || schema.Get("not").Set() {
		problem = "schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level."
	}
	if problem == "" {
		return nil
	}
	return invalid(ruleToolSchema, "Invalid schema for %s '%s': %s", kind, owner.Get("name").Str, problem).at(openAIPath(schema), code)
}

// schemaProblem returns what OpenAI has against a schema or one inside it, or "".
func schemaProblem(schema *shape.Value, strict bool, context []string) string {
	if problem := malformedSchema(schema); problem != "" {
		return problem
	}
	if problem := unsupportedSchema(schema, strict); problem != "" {
		quoted := ""
		if len(context) > 0 {
			quoted = "'" + strings.Join(context, "', '") + "'"
		}
		return fmt.Sprintf("In context=(%s), %s", quoted, problem)
	}
	for steps, inner := range subschemas(schema) {
		if problem := schemaProblem(inner, strict, slices.Concat(context, steps)); problem != "" {
			return problem
		}
	}
	return ""
}

func unsupportedSchema(schema *shape.Value, strict bool) string {
	types := schema.Get("type").Strings()
	switch {
	case slices.Contains(types, "array") && !schema.Get("items").Set():
		return "array schema missing items."
	case !strict:
		return ""
	case schema.Get("oneOf").Set():
		return "'oneOf' is not permitted."
	case schema.Get("$ref").Set():
		for _, keyword := range []string{"default", "description"} {
			if schema.Get(keyword).Set() {
				return fmt.Sprintf("$ref cannot have keywords {'%s'}.", keyword)
			}
		}
		return ""
	case len(types) == 0 && !hasTopLevelUnion(schema) && !schema.Get("enum").Set():
		return "schema must have a 'type' key."
	case !slices.Contains(types, "object"):
		return ""
	case schema.Get("additionalProperties").Raw != "false":
		return "'additionalProperties' is required to be supplied and to be false."
	}
	required := setOf(schema.Get("required").Strings())
	for _, property := range schema.Get("properties").Members() {
		if !required[property.Key] {
			return fmt.Sprintf("'required' is required to be supplied and to be an array including every key in properties. Missing '%s'.", property.Key)
		}
	}
	return ""
}

// fixedSampling matches the reasoning models that take no temperature at any effort.
var fixedSampling = regexp.MustCompile(`^(o[134](-|$)|gpt-5(-mini|-nano)?(-\d{4}-\d\d-\d\d)?$)`)

func isReasoningModel(model string) bool {
	return strings.HasPrefix(model, "gpt-5") && !strings.Contains(model, "chat") || hasFixedSampling(model)
}

func hasFixedSampling(model string) bool {
	return (strings.HasPrefix(model, "o") || strings.HasPrefix(model, "gpt-5")) && fixedSampling.MatchString(model)
}

func unsupportedParameter(param, advice string) *refusal {
	return invalid(ruleModelParameter, "Unsupported parameter: '%s' is not supported with this model.%s", param, advice).at(param, "unsupported_parameter")
}

func mentionsJSON(parts []part) bool {
	return slices.ContainsFunc(parts, func(p part) bool { return strings.Contains(strings.ToLower(p.text), "json") })
}
