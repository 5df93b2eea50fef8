package graphql

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/vektah/gqlparser/v2/ast"
)

const typenameField = "__typename"

// Field is one key of a response: the selections that share it, on one type. It is worked out
// once a request, however many objects it applies to.
type Field struct {
	// Parent is the type that has the field.
	Parent *ast.Definition
	Def    *ast.FieldDefinition

	op    *Operation
	nodes []*ast.Field

	inner   map[*ast.Definition][]*Field
	args    map[string]any
	argsErr error
	// bound is the arguments as the resolver's struct.
	bound any
}

// collect returns the fields that selection sets ask of a type, in order.
func (op *Operation) collect(object *ast.Definition, sets []ast.SelectionSet) []*Field {
	var fields []*Field
	byKey := map[string]*Field{}
	var visit func(ast.SelectionSet)
	visit = func(set ast.SelectionSet) {
		for _, selection := range set {
			node, isField := selection.(*ast.Field)
			if !isField {
				if f := fragmentOf(selection); op.included(f.directives) && (f.on == "" || op.schema.Is(object.Name, f.on)) {
					visit(f.selections)
				}
				continue
			}
			if !op.included(node.Directives) {
				continue
			}
			field := byKey[node.Alias]
			if field == nil {
				field = &Field{Parent: object, Def: node.Definition, op: op}
				if node.ObjectDefinition != object && node.Name != typenameField {
					field.Def = cmp.Or(object.Fields.ForName(node.Name), field.Def)
				}
				byKey[node.Alias], fields = field, append(fields, field)
			}
			field.nodes = append(field.nodes, node)
		}
	}
	for _, set := range sets {
		visit(set)
	}
	return fields
}

func (f *Field) selections() []ast.SelectionSet {
	sets := make([]ast.SelectionSet, len(f.nodes))
	for i, node := range f.nodes {
		sets[i] = node.SelectionSet
	}
	return sets
}

func (f *Field) fieldsOf(object *ast.Definition) []*Field {
	fields, ok := f.inner[object]
	if !ok {
		if f.inner == nil {
			f.inner = map[*ast.Definition][]*Field{}
		}
		fields = f.op.collect(object, f.selections())
		f.inner[object] = fields
	}
	return fields
}

// String returns Type.field.
func (f *Field) String() string { return f.Parent.Name + "." + f.Def.Name }

// Result returns the field's type, without its lists and non-nulls.
func (f *Field) Result() *ast.Definition { return f.op.schema.Type(f.Def.Type.Name()) }

// Selects reports whether the request asks this field's object for any of the named fields.
func (f *Field) Selects(names ...string) bool {
	return slices.ContainsFunc(f.fieldsOf(f.Result()), func(inner *Field) bool { return slices.Contains(names, inner.Def.Name) })
}

// Arg returns an argument as the client gave it, or nil.
func (f *Field) Arg(name string) any {
	args, _ := f.arguments() // execution reports the error
	return args[name]
}

func (f *Field) arguments() (map[string]any, error) {
	given := f.nodes[0].Arguments
	if f.args != nil || len(given) == 0 {
		return f.args, f.argsErr
	}
	f.args = make(map[string]any, len(given))
	for _, arg := range given {
		if literal, ok := f.op.literal(arg.Value); ok {
			value, bad := f.op.schema.coerce(f.Def.Arguments.ForName(arg.Name).Type, literal, 0)
			if bad != nil {
				f.argsErr = bad.under(arg.Name)
			}
			f.args[arg.Name] = value
		}
	}
	return f.args, f.argsErr
}

// argumentsAs returns a field's arguments as a struct.
func argumentsAs[A any](f *Field) (A, error) {
	if bound, ok := f.bound.(A); ok {
		return bound, nil
	}
	var bound A
	args, _ := f.arguments() // execution has reported the error
	for _, param := range f.Def.Arguments {
		in := input{f.String(), param.Name, param.Type, param.DefaultValue}
		if err := f.op.bindInput(reflect.ValueOf(&bound).Elem(), in, args); err != nil {
			return bound, err
		}
	}
	f.bound = bound
	return bound, nil
}
