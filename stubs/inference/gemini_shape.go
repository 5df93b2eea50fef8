package inference

import (
	"fmt"
	"strings"
	"sync"
	"unicode"

	"github.com/forgerig/forgerig/stubs/inference/internal/shape"
)

var (
	geminiShape = sync.OnceValue(func() *shape.Shape { return newGeminiShape(gemini) })
	vertexShape = sync.OnceValue(func() *shape.Shape { return newGeminiShape(vertex) })
)

// geminiSchemaShape describes Google's Schema, which is far less than JSON Schema.
func geminiSchemaShape(p provider) *shape.Shape {
	schema := shape.Closed(shape.Fields{
		"type":                             shape.Enum("TYPE_UNSPECIFIED", "STRING", "NUMBER", "INTEGER", "BOOLEAN", "ARRAY", "OBJECT", "NULL"),
		"description format pattern title": text,
		"enum required propertyOrdering":   shape.List(text),
		"minimum maximum":                  number,
		"nullable":                         boolean,
		"default example":                  anything,
		"minItems maxItems minLength maxLength minProperties maxProperties": integer,
	})
	schema.Define(shape.Fields{"items": schema, "properties": shape.Map(schema), "anyOf oneOf allOf": shape.List(schema), "not": schema})
	if p == vertex {
		schema.Define(shape.Fields{"additionalProperties": anything, "ref": text, "defs": shape.Map(schema)})
	}
	return schema
}

func newGeminiShape(p provider) *shape.Shape {
	schema := geminiSchemaShape(p)
	part := shape.Closed(shape.Fields{
		"text thoughtSignature": text,
		"thought":               boolean,
		"functionCall":          shape.Closed(shape.Fields{"id name": text, "args": object, "partialArgs willContinue": anything}),
		"functionResponse":      shape.Closed(shape.Fields{"id name": text, "response": object, "parts scheduling willContinue": anything}),
		"inlineData fileData executableCode codeExecutionResult toolCall toolResponse mediaResolution mediaProcessing partMetadata " +
			"audioTranscription audioMetadata documentMetadata imageMetadata speechMetadata spreadsheetMetadata videoMetadata": object,
	})
	content := shape.Closed(shape.Fields{"role": text, "parts": shape.List(part)})
	tool := shape.Closed(shape.Fields{
		"functionDeclarations": shape.List(shape.Closed(shape.Fields{
			"name description": text, "parameters response": schema, "parametersJsonSchema responseJsonSchema behavior": anything,
		})),
		"codeExecution computerUse enterpriseWebSearch exaAiSearch fileSearch googleMaps googleSearch googleSearchRetrieval " +
			"mcpServers parallelAiSearch retrieval urlContext": anything,
	})
	request := shape.Closed(shape.Fields{
		"contents":          shape.List(content),
		"systemInstruction": content,
		"tools":             shape.List(tool),
		"toolConfig": shape.Closed(shape.Fields{
			"functionCallingConfig": shape.Closed(shape.Fields{
				"mode":                        shape.Enum("MODE_UNSPECIFIED", "AUTO", "ANY", "NONE", "VALIDATED"),
				"allowedFunctionNames":        shape.List(text),
				"streamFunctionCallArguments": boolean,
			}),
			"retrievalConfig includeServerSideToolInvocations": anything,
		}),
		"generationConfig":    geminiConfigShape(schema),
		"model cachedContent": text,
		"safetySettings labels modelArmorConfig serviceTier continuationToken outputConfig store cacheControl": anything,
	})
	request.Define(shape.Fields{"generateContentRequest": request}) // for countTokens
	return request
}

func geminiConfigShape(schema *shape.Shape) *shape.Shape {
	return shape.Closed(shape.Fields{
		"temperature":                           number.AtLeast(0).AtMost(2),
		"topP":                                  number.AtLeast(0).AtMost(1),
		"topK presencePenalty frequencyPenalty": number,
		"candidateCount":                        integer.AtLeast(0).AtMost(8),
		"maxOutputTokens":                       integer.AtLeast(1),
		"seed logprobs":                         integer,
		"stopSequences":                         shape.List(text),
		"responseMimeType":                      text,
		"responseSchema":                        schema,
		"thinkingConfig":                        shape.Closed(shape.Fields{"includeThoughts": boolean, "thinkingBudget": integer, "thinkingLevel": anything}),
		"audioTimestamp audioTranscriptionConfig enableAffectiveDialog enableEnhancedCivicAnswers imageConfig mediaResolution modelConfig " +
			"responseFormat responseJsonSchema responseLogprobs responseModalities routingConfig speechConfig translationConfig": anything,
	})
}

func googlePath(v *shape.Value) string {
	return v.Path(func(s shape.Step) string {
		switch {
		case s.InMap:
			return fmt.Sprintf("[%d].value", s.Index)
		case s.Key == "":
			return fmt.Sprintf("[%d]", s.Index)
		}
		return "." + snakeCase(s.Key)
	})
}

func snakeCase(camel string) string {
	var snake strings.Builder
	for _, r := range camel {
		if unicode.IsUpper(r) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(r))
	}
	return snake.String()
}

// checkGoogle words every way in which the body differs from its shape.
func checkGoogle(s *shape.Shape, body *shape.Value) *refusal {
	mistakes := s.CheckProto(body)
	if len(mistakes) == 0 {
		return nil
	}
	detail := googleDetail{Type: googleRPC + "BadRequest"}
	var lines []string
	for _, m := range mistakes {
		violation := googleViolation(m)
		detail.FieldViolations, lines = append(detail.FieldViolations, violation), append(lines, violation.Description)
	}
	refused := invalid(ruleOf(mistakes[0]), "%s", strings.Join(lines, "\n"))
	refused.details = []googleDetail{detail}
	return refused
}

func googleViolation(m shape.Mistake) fieldViolation {
	field, parent := googlePath(m.At), googlePath(m.At.Parent())
	unknown := func(reason string) fieldViolation {
		place := ""
		if parent != "" {
			place = " at '" + parent + "'"
		}
		return fieldViolation{parent, fmt.Sprintf("Invalid JSON payload received. Unknown name %q%s: %s.", m.At.Key, place, reason)}
	}
	switch {
	case m.Problem == shape.Unknown:
		return unknown("Cannot find field")
	case m.Problem == shape.WrongKind && m.At.Kind == shape.Array:
		return unknown("Proto field is not repeating, cannot start list")
	case m.Problem == shape.TooSmall || m.Problem == shape.TooLarge:
		return fieldViolation{field, fmt.Sprintf("* GenerateContentRequest.%s: %s must be in the range [%v, %v].", field, snakeCase(m.At.Key), m.Want.Min, m.Want.Max)}
	}
	kind := map[shape.Kind]string{shape.String: "TYPE_STRING", shape.Integer: "TYPE_INT32", shape.Number: "TYPE_FLOAT", shape.Boolean: "TYPE_BOOL"}[m.Want.Kinds]
	if m.Want.Enum != nil {
		kind = "TYPE_ENUM"
	} else if kind == "" {
		kind = "TYPE_MESSAGE"
	}
	return fieldViolation{field, fmt.Sprintf("Invalid value at '%s' (%s), %.100s", field, kind, m.At.Raw)}
}
