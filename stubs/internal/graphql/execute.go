package graphql

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/forgerig/forgerig/internal/plainjson"
)

// Result is the outcome of an operation.
type Result struct {
	// Data is JSON. It is null when an error reached the root.
	Data   json.RawMessage
	Errors []FieldError
	// Unmodelled is set when the operation ended early, at something that the stub cannot answer.
	Unmodelled error
}

// FieldError is a resolver's error, and the field that it made null.
type FieldError struct {
	Err       error
	Path      []any
	Locations []Location
}

type execution struct {
	*Operation
	resolvers *Resolvers
	caller    any

	out     bytes.Buffer
	encoder *json.Encoder
	path    []pathStep
	result  Result
	// spent is what counts towards MaxResponseBytes beside out: errors, and data that they made null.
	spent int
}

// errorBytes is about what an error takes beside its message and path.
const errorBytes = 512

// pathStep is a key, or an index if the key is empty.
type pathStep struct {
	key   string
	index int
}

// Execute resolves the fields one after another. Every resolver gets the caller.
func (op *Operation) Execute(resolvers *Resolvers, caller any) Result {
	x := &execution{Operation: op, resolvers: resolvers, caller: caller}
	x.encoder = plainjson.NewEncoder(&x.out)
	if x.result.Data = json.RawMessage("null"); x.object(op.rootFields(), Root{}) {
		x.result.Data = x.out.Bytes()
	}
	return x.result
}

// Envelope returns the body of a response. It has no data if that is nil, and no errors if there are none.
func Envelope[E any](data []byte, errs []E) []byte {
	out := bytes.NewBuffer(make([]byte, 0, len(data)+16))
	before := "{"
	if data != nil {
		out.WriteString(`{"data":`)
		out.Write(data)
		before = ","
	}
	if len(errs) > 0 {
		out.WriteString(before + `"errors":`)
		_ = plainjson.NewEncoder(out).Encode(errs) // they hold only what came from JSON
		out.Truncate(out.Len() - len("\n"))
	}
	out.WriteByte('}')
	return out.Bytes()
}

// object and the other methods that write a value return false if it has to become null.
func (x *execution) object(fields []*Field, source any) bool {
	x.out.WriteByte('{')
	for i, f := range fields {
		key := f.nodes[0].Alias
		if i > 0 {
			x.out.WriteByte(',')
		}
		x.name(key)
		x.out.WriteByte(':')
		x.path = append(x.path, pathStep{key: key})
		ok := x.field(f, source)
		if x.path = x.path[:len(x.path)-1]; !ok {
			return false
		}
	}
	x.out.WriteByte('}')
	return true
}

// name writes a GraphQL name, which never needs escaping.
func (x *execution) name(name string) {
	x.out.WriteByte('"')
	x.out.WriteString(name)
	x.out.WriteByte('"')
}

func (x *execution) field(f *Field, source any) bool {
	if x.overflows() {
		return false
	}
	if f.Def.Name == typenameField {
		x.name(f.Parent.Name)
		return true
	}
	// A variable may be null where validation let it stand for a required value, because of a default.
	if _, err := f.arguments(); err != nil {
		return x.value(f, f.Def.Type, err)
	}
	value, err := x.resolvers.resolve(x.caller, source, f)
	if err != nil {
		value = err
	}
	return x.value(f, f.Def.Type, value)
}

// overflows ends the operation if its response has grown past the limit.
func (x *execution) overflows() bool {
	if x.out.Len()+x.spent > MaxResponseBytes {
		x.result.Unmodelled = Unmodelled(fmt.Sprintf("a response of more than %d bytes", MaxResponseBytes))
	}
	return x.result.Unmodelled != nil
}

// value writes a value of a type. An error stands for null, so that one item of a list can fail.
func (x *execution) value(f *Field, t *ast.Type, value any) bool {
	start := x.out.Len()
	switch err, failed := value.(error); {
	case failed:
		x.fail(f, err)
	case !isNull(value):
		if x.present(f, t, value) {
			return true
		}
	case t.NonNull:
		x.fail(f, Unmodelled(fmt.Sprintf("a value for %s, which cannot be null,", f)))
	}
	x.spent += x.out.Len() - start
	x.out.Truncate(start)
	x.out.WriteString("null")
	return !x.overflows() && !t.NonNull
}

func (x *execution) present(f *Field, t *ast.Type, value any) bool {
	if t.Elem != nil {
		return x.list(f, t.Elem, reflect.ValueOf(value))
	}
	def := x.schema.Type(t.NamedType) // an object may narrow the type that validation saw on its interface
	if def.IsLeafType() {
		return x.leaf(f, value)
	}
	if def.IsAbstractType() {
		name := x.resolvers.TypeOf(value)
		if !x.schema.Is(name, def.Name) {
			x.fail(f, Unmodelled(fmt.Sprintf("a %T as the value of %s", value, f)))
			return false
		}
		def = x.schema.Type(name)
	}
	return x.object(f.fieldsOf(def), value)
}

func (x *execution) list(f *Field, t *ast.Type, items reflect.Value) bool {
	x.out.WriteByte('[')
	for i := range items.Len() {
		if i > 0 {
			x.out.WriteByte(',')
		}
		x.path = append(x.path, pathStep{index: i})
		ok := x.value(f, t, items.Index(i).Interface())
		if x.path = x.path[:len(x.path)-1]; !ok {
			return false
		}
	}
	x.out.WriteByte(']')
	return true
}

func (x *execution) leaf(f *Field, value any) bool {
	if t, ok := value.(time.Time); ok {
		value = t.UTC().Format(x.schema.dialect.TimeLayout)
	}
	if err := x.encoder.Encode(value); err != nil {
		x.fail(f, err)
		return false
	}
	x.out.Truncate(x.out.Len() - len("\n"))
	return true
}

func (x *execution) fail(f *Field, err error) {
	if errors.As(err, new(Unmodelled)) {
		x.result.Unmodelled = err
		return
	}
	path := make([]any, len(x.path))
	x.spent += errorBytes + len(err.Error())
	for i, step := range x.path {
		x.spent += len(step.key)
		if path[i] = step.key; step.key == "" {
			path[i] = step.index
		}
	}
	x.result.Errors = append(x.result.Errors, FieldError{err, path, []Location{locationOf(f.nodes[0].Position)}})
}

func isNull(value any) bool {
	if t, ok := value.(time.Time); ok {
		return t.IsZero()
	}
	v := reflect.ValueOf(value)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}
