package inference

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"

	"github.com/forgerig/forgerig/stubs/inference/internal/shape"
)

// The rules that several dialects have. A ledger filter names them alike, however each API words them.
const (
	ruleMissingField     = "missing-field"
	ruleUnknownField     = "unknown-field"
	ruleWrongType        = "wrong-type"
	ruleBadValue         = "bad-value"
	ruleEmptyContent     = "empty-content"
	ruleUnansweredCall   = "unanswered-call"
	ruleOrphanResult     = "result-without-call"
	ruleDuplicate        = "duplicate"
	ruleToolSchema       = "tool-schema"
	ruleToolChoice       = "tool-choice"
	ruleConflict         = "conflicting-parameters"
	ruleModelParameter   = "parameter-not-for-model"
	rulePrefill          = "prefill"
	ruleThoughtSignature = "thought-signature"
)

// Shapes that every dialect uses.
var (
	anything = shape.Any()
	text     = shape.Of(shape.String)
	integer  = shape.Of(shape.Integer)
	number   = shape.Of(shape.Number)
	boolean  = shape.Of(shape.Boolean)
	object   = shape.Of(shape.Object)
)

func ruleOf(m shape.Mistake) string {
	switch m.Problem {
	case shape.Missing:
		return ruleMissingField
	case shape.Unknown:
		return ruleUnknownField
	case shape.WrongKind:
		return ruleWrongType
	}
	return ruleBadValue
}

// modelVersion returns 45 for a name in which the pattern finds the digits 4 and 5, and 0 for a name that does not say.
// The rules that depend on a version leave such a model alone.
func modelVersion(pattern *regexp.Regexp, model string) int {
	digits := pattern.FindStringSubmatch(model)
	if digits == nil {
		return 0
	}
	return int(digits[1][0]-'0')*10 + int((digits[2] + "0")[0]-'0')
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// firstDuplicate returns a name that occurs twice.
func firstDuplicate(names []string) (string, bool) {
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			return name, true
		}
		seen[name] = true
	}
	return "", false
}

// subschemas yields the JSON Schemas directly inside one, each with the keys that lead to it.
func subschemas(schema *shape.Value) iter.Seq2[[]string, *shape.Value] {
	return func(yield func([]string, *shape.Value) bool) {
		for _, member := range schema.Members() {
			switch member.Key {
			case "items":
				if member.Kind == shape.Object && !yield([]string{member.Key}, member) {
					return
				}
			case "properties", "$defs", "definitions", "anyOf", "oneOf", "allOf":
				for i, inner := range member.Members() {
					name := inner.Key
					if member.Kind == shape.Array {
						name = strconv.Itoa(i)
					}
					if !yield([]string{member.Key, name}, inner) {
						return
					}
				}
			}
		}
	}
}

// malformedSchema returns the way in which a value is no JSON Schema, or "". It does not look inside.
func malformedSchema(schema *shape.Value) string {
	if schema.Kind&(shape.Object|shape.Boolean) == 0 {
		return fmt.Sprintf("%.100s is not of type 'object', 'boolean'.", schema.Raw)
	}
	for _, name := range schema.Get("type").Strings() {
		if !slices.Contains([]string{"string", "number", "integer", "boolean", "array", "object", "null"}, name) {
			return fmt.Sprintf("'%.100s' is not valid under any of the given schemas.", name)
		}
	}
	if required := schema.Get("required"); required.Kind != 0 && required.Kind != shape.Array {
		return fmt.Sprintf("%.100s is not of type 'array'.", required.Raw)
	}
	if properties := schema.Get("properties"); properties.Kind != 0 && properties.Kind != shape.Object {
		return fmt.Sprintf("%.100s is not of type 'object'.", properties.Raw)
	}
	return ""
}

func hasTopLevelUnion(schema *shape.Value) bool {
	return schema.Get("oneOf").Set() || schema.Get("anyOf").Set() || schema.Get("allOf").Set()
}

// addContent adds a string, or the texts of a list of blocks. No content at all still leaves a part.
func (c *conversation) addContent(kind partKind, content *shape.Value) {
	if len(content.Members()) == 0 {
		c.add(kind, content.Str)
	}
	for _, block := range content.Members() {
		c.add(kind, block.Get("text").Str)
	}
}
