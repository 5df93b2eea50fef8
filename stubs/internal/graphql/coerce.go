package graphql

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
)

// ValueFault is the way in which an input is wrong.
type ValueFault int

// The ways in which an input can be wrong.
const (
	Mismatch     ValueFault = iota // the value is not of the type
	Null                           // null where the type forbids it
	Missing                        // a required value is absent
	UnknownField                   // the last step of the path is no field of the type
	TooDeep                        // past MaxDepth
)

// BadValue says where and why an input does not fit its type.
type BadValue struct {
	Fault ValueFault
	// Path leads into the input, by field name and list index.
	Path  []any
	Value any
	Type  *ast.Type
}

func (b *BadValue) under(step any) *BadValue {
	b.Path = slices.Insert(b.Path, 0, step)
	return b
}

// Where returns the path, joined by dots.
func (b *BadValue) Where() string {
	steps := make([]string, len(b.Path))
	for i, step := range b.Path {
		steps[i] = fmt.Sprint(step)
	}
	return strings.Join(steps, ".")
}

// JSON returns the value that does not fit.
func (b *BadValue) JSON() string {
	data, _ := json.Marshal(b.Value) // it came from JSON
	return string(data)
}

func (b *BadValue) Error() string {
	switch b.Fault {
	case Null:
		return fmt.Sprintf("Expected non-nullable type %q not to be null.", b.Type)
	case Missing:
		return fmt.Sprintf("Field %q of required type %q was not provided.", b.Path[len(b.Path)-1], b.Type)
	case UnknownField:
		return fmt.Sprintf("Field %q is not defined by type %q.", b.Path[len(b.Path)-1], b.Type.Name())
	case TooDeep:
		return fmt.Sprintf("The value nests deeper than the limit of %d levels.", MaxDepth)
	}
	return fmt.Sprintf("%s cannot represent value: %s", b.Type.Name(), b.JSON())
}

func (b *BadValue) ofVariable(v *ast.VariableDefinition) string {
	name, at := "$"+v.Variable, ""
	switch {
	case len(b.Path) > 0:
		at = fmt.Sprintf(" at %q", v.Variable+"."+b.Where())
	case b.Fault == Missing:
		return fmt.Sprintf("Variable %q of required type %q was not provided.", name, v.Type)
	case b.Fault == Null:
		return fmt.Sprintf("Variable %q of non-null type %q must not be null.", name, v.Type)
	}
	return fmt.Sprintf("Variable %q got invalid value %s%s; %s", name, b.JSON(), at, b.Error())
}

// coerced marks a variable's value inside a literal, since it has been coerced already.
type coerced struct{ value any }

// coerce turns JSON into the value of a type: int, float64, string, bool, []any, map[string]any,
// or what the dialect makes of a custom scalar. The defaults of input fields are left to bind.
func (s *Schema) coerce(t *ast.Type, value any, depth int) (any, *BadValue) {
	done, isDone := value.(coerced)
	if isDone {
		value = done.value
	}
	switch {
	case value == nil && t.NonNull:
		return nil, &BadValue{Fault: Null, Type: t}
	case value == nil || isDone:
		return value, nil
	case depth > MaxDepth:
		return nil, &BadValue{Fault: TooDeep, Type: t}
	case t.Elem != nil:
		return s.coerceList(t, value, depth)
	}
	def := s.Type(t.NamedType)
	if object, ok := value.(map[string]any); ok && def.Kind == ast.InputObject {
		return s.coerceObject(t, def, object, depth)
	}
	if leaf, ok := s.coerceLeaf(def, value); ok {
		return leaf, nil
	}
	return nil, &BadValue{Fault: Mismatch, Type: t, Value: value}
}

func (s *Schema) coerceList(t *ast.Type, value any, depth int) (any, *BadValue) {
	items, ok := value.([]any)
	if !ok {
		item, bad := s.coerce(t.Elem, value, depth+1)
		return []any{item}, bad
	}
	list := make([]any, len(items))
	for i, item := range items {
		var bad *BadValue
		if list[i], bad = s.coerce(t.Elem, item, depth+1); bad != nil {
			return nil, bad.under(i)
		}
	}
	return list, nil
}

func (s *Schema) coerceObject(t *ast.Type, def *ast.Definition, given map[string]any, depth int) (any, *BadValue) {
	object := make(map[string]any, len(given))
	for _, field := range def.Fields {
		var bad *BadValue
		if value, ok := given[field.Name]; ok {
			object[field.Name], bad = s.coerce(field.Type, value, depth+1)
		} else if field.Type.NonNull && field.DefaultValue == nil {
			bad = &BadValue{Fault: Missing, Type: field.Type, Value: given}
		}
		if bad != nil {
			return nil, bad.under(field.Name)
		}
	}
	if len(object) < len(given) {
		for _, name := range slices.Sorted(maps.Keys(given)) {
			if _, known := object[name]; !known {
				return nil, &BadValue{Fault: UnknownField, Path: []any{name}, Type: t, Value: given}
			}
		}
	}
	return object, nil
}

func (s *Schema) coerceLeaf(def *ast.Definition, value any) (any, bool) {
	text, isText := value.(string)
	number, _ := value.(json.Number)
	if def.Kind != ast.Scalar {
		return text, def.EnumValues.ForName(text) != nil
	}
	switch def.Name {
	case "String":
		return text, isText
	case "Boolean":
		_, ok := value.(bool)
		return value, ok
	case "Float":
		f, err := number.Float64()
		return f, err == nil
	case "Int":
		f, err := number.Float64()
		return int(f), err == nil && f == math.Trunc(f) && f >= math.MinInt32 && f <= math.MaxInt32
	case "ID":
		return text + string(number), isText || number != "" && !strings.ContainsAny(string(number), ".eE")
	}
	value = unmarked(value)
	if read := s.dialect.Scalars[def.Name]; read != nil {
		return read(value)
	}
	return value, true
}

// unmarked returns a custom scalar's literal with the values of the variables inside it.
func unmarked(value any) any {
	switch v := value.(type) {
	case coerced:
		return v.value
	case []any:
		for i, item := range v {
			v[i] = unmarked(item)
		}
	case map[string]any:
		for key, member := range v {
			v[key] = unmarked(member)
		}
	}
	return value
}
