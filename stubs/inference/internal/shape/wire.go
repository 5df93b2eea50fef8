package shape

import (
	"encoding/json"
	"reflect"
	"strings"
)

// Written describes what encoding/json writes for a type, which must not hold itself.
func Written[T any]() *Shape { return written(reflect.TypeFor[T]()) }

func written(t reflect.Type) *Shape {
	switch {
	case t == reflect.TypeFor[json.RawMessage](), t.Kind() == reflect.Interface, t.Kind() == reflect.Map:
		return Any()
	case t.Kind() == reflect.Pointer:
		return written(t.Elem())
	case t.Kind() == reflect.Slice:
		return List(written(t.Elem()))
	case t.Kind() != reflect.Struct:
		return Of(^(Object | Array))
	}
	fields := Fields{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			fields[name] = written(field.Type)
		}
	}
	return Closed(fields)
}
