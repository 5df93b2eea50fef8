package forgeserver

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"reflect"
	"regexp"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/forgerig/forgerig/internal/forgeserver/provider"
)

// strict is the schema of T, which allows no other field.
func strict[T any]() *jsonschema.Schema {
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[provider.State]():       oneOf(provider.Open, provider.Closed),
		reflect.TypeFor[provider.StateFilter](): oneOf(provider.Open, provider.Closed, provider.State(provider.All)),
		reflect.TypeFor[provider.CloseReason](): oneOf(provider.Completed, provider.NotPlanned),
		reflect.TypeFor[provider.Verdict]():     oneOf(provider.Approve, provider.RequestChanges, provider.CommentOnly),
		reflect.TypeFor[provider.Side]():        oneOf(provider.Left, provider.Right),
		reflect.TypeFor[provider.Number]():      {Type: "integer", Minimum: new(1.0), Maximum: new(float64(math.MaxInt32))},
	}})
	if err != nil {
		panic(err) // the types are fixed, so any test of the server meets this
	}
	return schema
}

func oneOf[T ~string](words ...T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, word := range words {
		schema.Enum = append(schema.Enum, string(word))
	}
	return schema
}

// offered is the schema of T in the part of JSON Schema that every model takes.
func offered[T any]() *jsonschema.Schema {
	schema := strict[T]()
	simplify(schema)
	return schema
}

// simplify takes out what Gemini refuses: additionalProperties, and a list of types.
func simplify(schema *jsonschema.Schema) {
	schema.AdditionalProperties = nil
	if schema.Items != nil {
		schema.Type, schema.Types = "array", nil
		simplify(schema.Items)
	}
	for _, property := range schema.Properties {
		simplify(property)
	}
}

// newDecoder returns a function that checks a tool's arguments and decodes them.
func newDecoder[T any]() func(json.RawMessage) (*T, error) {
	resolve := sync.OnceValues(func() (*jsonschema.Resolved, error) { return strict[T]().Resolve(nil) })
	return func(arguments json.RawMessage) (*T, error) {
		schema, err := resolve()
		if err != nil {
			return nil, err
		}
		var value any
		if len(arguments) > 0 && json.Unmarshal(arguments, &value) != nil {
			return nil, provider.Errorf(provider.InvalidArgument, "the arguments are not JSON")
		}
		if dropNulls(value); value == nil {
			value = map[string]any{}
		}
		if err := schema.Validate(value); err != nil {
			return nil, provider.Errorf(provider.InvalidArgument, "%.500s", plainly(err))
		}
		args := new(T)
		checked, err := json.Marshal(value)
		return args, errors.Join(err, json.Unmarshal(checked, args))
	}
}

// dropNulls removes the fields that are null, which is how some models leave one out.
func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, field any) bool { dropNulls(field); return field == nil })
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	}
}

// plainly keeps the field and the complaint of a message that names each schema on the way there.
func plainly(err error) string {
	text := regexp.MustCompile(`^(validating \S+: )*validating (root: |/)`).ReplaceAllString(err.Error(), "")
	return regexp.MustCompile(`properties/|items/`).ReplaceAllString(text, "")
}
