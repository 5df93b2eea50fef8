package graphql

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/vektah/gqlparser/v2/ast"
)

// member is a field, an argument, an input field or an enum value, as introspection shows it.
type member struct {
	name         string
	typ          *ast.Type
	args         ast.ArgumentDefinitionList
	defaultValue *ast.Value
	directives   ast.DirectiveList
}

func (m member) deprecated() bool { return m.directives.ForName("deprecated") != nil }

type memberArgs struct{ IncludeDeprecated bool }

func (a memberArgs) keep(members []member) (any, error) {
	return slices.DeleteFunc(members, func(m member) bool {
		return strings.HasPrefix(m.name, "__") || m.deprecated() && !a.IncludeDeprecated
	}), nil
}

func argumentMembers(args ast.ArgumentDefinitionList) (members []member) {
	for _, arg := range args {
		members = append(members, member{name: arg.Name, typ: arg.Type, defaultValue: arg.DefaultValue, directives: arg.Directives})
	}
	return members
}

func namedTypes(defs []*ast.Definition) (types []*ast.Type) {
	for _, def := range defs {
		types = append(types, ast.NamedType(def.Name, nil))
	}
	return types
}

// introspection resolves the fields whose names, or whose types' names, start with two underscores.
// Its caller is the schema.
var introspection = sync.OnceValue(func() *Resolvers {
	r := &Resolvers{}
	defineSchema(r)
	defineType(r)
	defineMembers(r)
	return r
})

func defineSchema(r *Resolvers) {
	query := Define[*Schema, any](r, "Query")
	query.Always(Root{}, "__schema")
	WithArgs(query, "__type", func(s *Schema, _ any, a struct{ Name string }) (any, error) {
		if s.Type(a.Name) == nil {
			return nil, nil
		}
		return ast.NamedType(a.Name, nil), nil
	})

	schema := Define[*Schema, Root](r, "__Schema")
	schema.Always(nil, "description subscriptionType")
	schema.Always(ast.NamedType("Query", nil), "queryType")
	schema.Always(ast.NamedType("Mutation", nil), "mutationType")
	schema.Ask("types", func(s *Schema, _ Root) any { return namedTypes(s.Types()) })
	schema.Ask("directives", func(s *Schema, _ Root) any {
		return slices.SortedFunc(maps.Values(s.ast.Directives), func(a, b *ast.DirectiveDefinition) int { return strings.Compare(a.Name, b.Name) })
	})

	directive := Define[*Schema, *ast.DirectiveDefinition](r, "__Directive")
	directive.Always(nil, "description")
	directive.Get("name", func(d *ast.DirectiveDefinition) any { return d.Name })
	directive.Get("locations", func(d *ast.DirectiveDefinition) any { return d.Locations })
	directive.Get("isRepeatable", func(d *ast.DirectiveDefinition) any { return d.IsRepeatable })
	WithArgs(directive, "args", func(_ *Schema, d *ast.DirectiveDefinition, a memberArgs) (any, error) {
		return a.keep(argumentMembers(d.Arguments))
	})
}

// definitionOf returns the definition of a bare named type, if it is of one of the kinds.
func definitionOf(s *Schema, t *ast.Type, kinds ...ast.DefinitionKind) *ast.Definition {
	if def := s.Type(t.NamedType); def != nil && !t.NonNull && slices.Contains(kinds, def.Kind) {
		return def
	}
	return nil
}

func defineType(r *Resolvers) {
	typ := Define[*Schema, *ast.Type](r, "__Type")
	typ.Always(nil, "description specifiedByURL")
	typ.Ask("isOneOf", func(s *Schema, t *ast.Type) any {
		if definitionOf(s, t, ast.InputObject) == nil {
			return nil
		}
		return false
	})
	typ.Ask("kind", func(s *Schema, t *ast.Type) any {
		switch {
		case t.NonNull:
			return "NON_NULL"
		case t.Elem != nil:
			return "LIST"
		}
		return s.Type(t.NamedType).Kind
	})
	typ.Get("name", func(t *ast.Type) any {
		if t.NonNull {
			return nil
		}
		return OrNull(t.NamedType)
	})
	typ.Get("ofType", func(t *ast.Type) any {
		if t.NonNull {
			return &ast.Type{NamedType: t.NamedType, Elem: t.Elem}
		}
		return t.Elem
	})
	typ.Ask("interfaces", func(s *Schema, t *ast.Type) any {
		def := definitionOf(s, t, ast.Object, ast.Interface)
		if def == nil {
			return nil
		}
		types := make([]*ast.Type, len(def.Interfaces))
		for i, name := range def.Interfaces {
			types[i] = ast.NamedType(name, nil)
		}
		return types
	})
	typ.Ask("possibleTypes", func(s *Schema, t *ast.Type) any {
		if def := definitionOf(s, t, ast.Interface, ast.Union); def != nil {
			return namedTypes(s.ast.GetPossibleTypes(def))
		}
		return nil
	})
	WithArgs(typ, "fields", membersOf(ast.Object, ast.Interface))
	WithArgs(typ, "inputFields", membersOf(ast.InputObject))
	WithArgs(typ, "enumValues", membersOf(ast.Enum))
}

func membersOf(kinds ...ast.DefinitionKind) func(*Schema, *ast.Type, memberArgs) (any, error) {
	return func(s *Schema, t *ast.Type, a memberArgs) (any, error) {
		def := definitionOf(s, t, kinds...)
		if def == nil {
			return nil, nil
		}
		var members []member
		for _, f := range def.Fields {
			members = append(members, member{f.Name, f.Type, f.Arguments, f.DefaultValue, f.Directives})
		}
		for _, v := range def.EnumValues {
			members = append(members, member{name: v.Name, directives: v.Directives})
		}
		return a.keep(members)
	}
}

func defineMembers(r *Resolvers) {
	all := Define[*Schema, member](r, "__Field", "__InputValue", "__EnumValue")
	all.Always(nil, "description")
	all.Get("name", func(m member) any { return m.name })
	all.Get("type", func(m member) any { return m.typ })
	all.Get("isDeprecated", func(m member) any { return m.deprecated() })
	all.Get("deprecationReason", func(m member) any {
		if m.deprecated() {
			return "No longer supported"
		}
		return nil
	})
	all.Get("defaultValue", func(m member) any {
		if m.defaultValue == nil {
			return nil
		}
		return m.defaultValue.String()
	})
	WithArgs(all, "args", func(_ *Schema, m member, a memberArgs) (any, error) { return a.keep(argumentMembers(m.args)) })
}
