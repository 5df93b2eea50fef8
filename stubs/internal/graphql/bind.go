package graphql

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/vektah/gqlparser/v2/ast"
)

// Optional is an input for which null and absence differ, as in an update.
type Optional[T any] struct {
	// Given is set for null too.
	Given bool
	Value T
}

// Update stores the value if it was given.
func (o Optional[T]) Update(field *T) {
	if o.Given {
		*field = o.Value
	}
}

func (o *Optional[T]) give() reflect.Value {
	o.Given = true
	return reflect.ValueOf(&o.Value).Elem()
}

// Ignored takes an input that can have no effect on the stub's answer.
type Ignored any

// Unmodelled is the error for what the real service does and the stub does not. It names the thing.
type Unmodelled string

func (u Unmodelled) Error() string { return string(u) + " is not modelled" }

var goFieldCache sync.Map // of reflect.Type to map[string][]int

// goField finds a struct's exported field by a GraphQL name, whatever the case.
func goField(v reflect.Value, name string) (reflect.Value, bool) {
	cached, ok := goFieldCache.Load(v.Type())
	if !ok {
		cached, _ = goFieldCache.LoadOrStore(v.Type(), indexFields(v.Type()))
	}
	index, ok := cached.(map[string][]int)[strings.ToLower(name)]
	if !ok {
		return reflect.Value{}, false
	}
	return v.FieldByIndex(index), true
}

// indexFields treats a field that is tagged `graphql:"inline"` as embedded, which a type parameter cannot be.
func indexFields(t reflect.Type) map[string][]int {
	indexes := map[string][]int{}
	for _, field := range reflect.VisibleFields(t) {
		if field.Tag.Get("graphql") == "inline" {
			for name, index := range indexFields(field.Type) {
				indexes[name] = slices.Concat(field.Index, index)
			}
		} else if field.IsExported() && !field.Anonymous {
			indexes[strings.ToLower(field.Name)] = field.Index
		}
	}
	return indexes
}

// input is an argument or a field of an input object.
type input struct {
	owner, name  string
	typ          *ast.Type
	defaultValue *ast.Value
}

// bindInput stores one input in the struct's field of the same name. If there is no such field,
// the input must be one that asks for nothing: absent, null, an empty list or its default.
func (op *Operation) bindInput(target reflect.Value, in input, values map[string]any) error {
	var fallback any
	if in.defaultValue != nil {
		literal, _ := op.literal(in.defaultValue)
		fallback, _ = op.schema.coerce(in.typ, literal, 0)
	}
	value, given := values[in.name]
	if !given {
		if value = fallback; value == nil {
			return nil
		}
	}
	if field, ok := goField(target, in.name); ok {
		return op.bind(field, in.typ, value)
	}
	if list, isList := value.([]any); value == nil || isList && len(list) == 0 || reflect.DeepEqual(value, fallback) {
		return nil
	}
	return Unmodelled(fmt.Sprintf("the input %q of %s", in.name, in.owner))
}

// bind stores a coerced value of a type in a Go value.
func (op *Operation) bind(target reflect.Value, t *ast.Type, value any) error {
	if optional, ok := target.Addr().Interface().(interface{ give() reflect.Value }); ok {
		target = optional.give()
	}
	if value == nil {
		return nil
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	list, isList := value.([]any)
	object, isObject := value.(map[string]any)
	switch {
	case isList && target.Kind() == reflect.Slice:
		target.Set(reflect.MakeSlice(target.Type(), len(list), len(list)))
		for i, item := range list {
			if err := op.bind(target.Index(i), t.Elem, item); err != nil {
				return err
			}
		}
	case isObject && target.Kind() == reflect.Struct:
		for _, field := range op.schema.Type(t.Name()).Fields {
			if err := op.bindInput(target, input{t.Name(), field.Name, field.Type, field.DefaultValue}, object); err != nil {
				return err
			}
		}
	default:
		target.Set(reflect.ValueOf(value).Convert(target.Type()))
	}
	return nil
}
