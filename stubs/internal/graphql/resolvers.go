package graphql

import (
	"reflect"
	"strings"
)

type resolver func(caller, source any, f *Field) (any, error)

// Resolvers says how a service's fields get their values. Build it once; it is then read-only.
//
// A resolver returns nil, a nil pointer or a zero time for null, and any slice for a list. An object
// whose type has no resolvers at all is a plain struct, whose exported fields answer by name.
type Resolvers struct {
	// TypeOf names the object type of a value that stands for an interface or a union.
	TypeOf func(value any) string
	// Guard sees each field that takes arguments before it is resolved, and can refuse it. It may be nil.
	Guard func(f *Field) error

	types map[string]map[string]resolver
}

// Root is the source of the fields of Query and Mutation.
type Root struct{}

// Object registers the fields of object types whose values are a T, for requests made by a C.
type Object[C, T any] struct{ fields []map[string]resolver }

// Define returns the Object for one or more type names.
func Define[C, T any](r *Resolvers, names ...string) Object[C, T] {
	if r.types == nil {
		r.types = map[string]map[string]resolver{}
	}
	var o Object[C, T]
	for _, name := range names {
		if r.types[name] == nil {
			r.types[name] = map[string]resolver{}
		}
		o.fields = append(o.fields, r.types[name])
	}
	return o
}

// add registers one resolver under names that spaces part.
func (o Object[C, T]) add(names string, resolve resolver) {
	for name := range strings.FieldsSeq(names) {
		for _, fields := range o.fields {
			fields[name] = resolve
		}
	}
}

// Get registers fields that depend on the object alone. Here and below, names are parted by spaces.
func (o Object[C, T]) Get(names string, get func(T) any) {
	o.Try(names, func(_ C, source T) (any, error) { return get(source), nil })
}

// Ask registers fields that depend on the caller too.
func (o Object[C, T]) Ask(names string, get func(C, T) any) {
	o.Try(names, func(caller C, source T) (any, error) { return get(caller, source), nil })
}

// Try registers fields that can fail.
func (o Object[C, T]) Try(names string, get func(C, T) (any, error)) {
	WithArgs(o, names, func(caller C, source T, _ struct{}) (any, error) { return get(caller, source) })
}

// Always registers fields that have one value whatever their arguments, such as the empty list
// of something that no world can hold.
func (o Object[C, T]) Always(value any, names string) {
	o.add(names, func(_, _ any, _ *Field) (any, error) { return value, nil })
}

// WithArgs registers fields that take arguments. The struct A has an exported field, of the same
// name in any case, for each argument that is modelled; input objects are structs likewise.
// The resolver must not change what the arguments point to.
func WithArgs[C, T, A any](o Object[C, T], names string, get func(C, T, A) (any, error)) {
	o.add(names, func(caller, source any, f *Field) (any, error) {
		var args A
		if len(f.Def.Arguments) > 0 {
			var err error
			if args, err = argumentsAs[A](f); err != nil {
				return nil, err
			}
		}
		return get(caller.(C), source.(T), args)
	})
}

// Resolves reports whether a field has a resolver.
func (r *Resolvers) Resolves(typeName, field string) bool { return r.types[typeName][field] != nil }

func (r *Resolvers) resolve(caller, source any, f *Field) (any, error) {
	if strings.HasPrefix(f.Def.Name, "__") || strings.HasPrefix(f.Parent.Name, "__") {
		r, caller = introspection(), f.op.schema
	}
	if r.Guard != nil && len(f.Def.Arguments) > 0 {
		if err := r.Guard(f); err != nil {
			return nil, err
		}
	}
	fields := r.types[f.Parent.Name]
	if resolve := fields[f.Def.Name]; resolve != nil {
		return resolve(caller, source, f)
	}
	if plain := reflect.Indirect(reflect.ValueOf(source)); fields == nil && plain.Kind() == reflect.Struct {
		if value, ok := goField(plain, f.Def.Name); ok {
			_, err := argumentsAs[struct{}](f)
			if count, ok := value.Interface().(Count); ok {
				return count(), err
			}
			return value.Interface(), err
		}
	}
	return nil, Unmodelled("the field " + f.String())
}

// OrNull returns null for a zero value.
func OrNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}
