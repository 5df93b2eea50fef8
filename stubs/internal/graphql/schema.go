// Package graphql validates and executes GraphQL requests for the stubs. It reports what went wrong
// as data, and leaves the wording and the HTTP status to each service.
//
// A field with no resolver, or an argument that its resolver does not take, ends the request as
// Unmodelled: nothing that a client asks for is silently ignored.
package graphql

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator"
)

// Dialect is what a service does differently from others.
type Dialect struct {
	// Scalars read the input of custom scalars, and report whether it is valid. Others take any value.
	Scalars map[string]func(value any) (any, bool)
	// Tolerates picks the validation problems that the service does not refuse. It may be nil.
	Tolerates func(Problem) bool
	// TimeLayout writes a time.Time, in UTC.
	TimeLayout string
}

// Schema is a GraphQL schema whose types are parsed as requests come to need them.
// It is safe for concurrent use.
type Schema struct {
	dialect Dialect
	// ast has every type from the start, but fields and enum values only once Type has been called.
	ast    *ast.Schema
	bodies map[string]*typeBody
	cache  documentCache
}

type typeBody struct {
	once sync.Once
	sdl  string
}

var kinds = map[string]ast.DefinitionKind{
	"scalar": ast.Scalar, "type": ast.Object, "interface": ast.Interface,
	"union": ast.Union, "enum": ast.Enum, "input": ast.InputObject,
}

// NewSchema indexes SDL that has no descriptions, and in which each definition starts a line that
// holds all of it up to the opening brace. The SDL is trusted: a test should call Check.
func NewSchema(sdl string, dialect Dialect) *Schema {
	size := strings.Count(sdl, "\n")
	s := &Schema{dialect: dialect, bodies: make(map[string]*typeBody, size), ast: &ast.Schema{
		Types:         make(map[string]*ast.Definition, size),
		Directives:    map[string]*ast.DirectiveDefinition{},
		PossibleTypes: make(map[string][]*ast.Definition, size),
	}}
	prelude := validator.PreludeDocument()
	s.ast.AddTypes(prelude.Definitions...)
	for _, directive := range prelude.Directives {
		if directive.Name != "defer" {
			s.ast.Directives[directive.Name] = directive
		}
	}
	for _, def := range append(s.index(sdl), prelude.Definitions...) {
		s.relate(def)
	}
	s.ast.Query, s.ast.Mutation = s.ast.Types["Query"], s.ast.Types["Mutation"]
	return s
}

func (s *Schema) index(sdl string) (defs []*ast.Definition) {
	body, start, end := &typeBody{}, 0, 0
	for line := range strings.Lines(sdl) {
		if def := heading(line); def != nil {
			body, start = &typeBody{}, end
			s.ast.Types[def.Name], s.bodies[def.Name] = def, body
			defs = append(defs, def)
		}
		end += len(line)
		body.sdl = sdl[start:end]
	}
	return defs
}

// heading reads the first line of a definition. It returns nil for any other line.
func heading(line string) *ast.Definition {
	keyword, rest, _ := strings.Cut(line, " ")
	kind, ok := kinds[keyword]
	if !ok {
		return nil
	}
	rest, _, _ = strings.Cut(rest, "{")
	words := slices.DeleteFunc(strings.Fields(rest), func(word string) bool {
		return word == "implements" || word == "&" || word == "=" || word == "|"
	})
	if kind == ast.Union {
		return &ast.Definition{Kind: kind, Name: words[0], Types: words[1:]}
	}
	return &ast.Definition{Kind: kind, Name: words[0], Interfaces: words[1:]}
}

func (s *Schema) relate(def *ast.Definition) {
	for _, member := range def.Types {
		s.ast.AddPossibleType(def.Name, s.ast.Types[member])
	}
	if def.Kind == ast.Object {
		s.ast.AddPossibleType(def.Name, def)
		for _, name := range def.Interfaces {
			s.ast.AddPossibleType(name, def)
		}
	}
}

// Type returns a type with its fields, or nil if the schema has none of that name.
func (s *Schema) Type(name string) *ast.Definition {
	def := s.ast.Types[name]
	if body := s.bodies[name]; body != nil {
		body.once.Do(func() { _ = s.fill(def, body.sdl) }) // Check reports the error
	}
	return def
}

func (s *Schema) fill(def *ast.Definition, sdl string) error {
	doc, err := parser.ParseSchema(&ast.Source{Input: sdl})
	if err != nil {
		return fmt.Errorf("type %s: %w", def.Name, err)
	}
	def.Fields, def.EnumValues = doc.Definitions[0].Fields, doc.Definitions[0].EnumValues
	if def == s.ast.Query {
		def.Fields = append(def.Fields, validator.QueryIntrospectionFields()...)
	}
	return nil
}

// Types returns every type with its fields, by name.
func (s *Schema) Types() []*ast.Definition {
	defs := make([]*ast.Definition, 0, len(s.ast.Types))
	for name := range s.ast.Types {
		defs = append(defs, s.Type(name))
	}
	slices.SortFunc(defs, func(a, b *ast.Definition) int { return strings.Compare(a.Name, b.Name) })
	return defs
}

// RootFields returns the names of the fields of Query and Mutation.
func (s *Schema) RootFields() []string {
	names := []string{typenameField}
	for _, root := range []string{"Query", "Mutation"} {
		for _, field := range s.Type(root).Fields {
			names = append(names, field.Name)
		}
	}
	return names
}

// Check returns the first mistake in the SDL, or a resolver for a field that the schema lacks.
func (s *Schema) Check(resolvers *Resolvers) error {
	for name, body := range s.bodies {
		if err := s.fill(&ast.Definition{Name: name}, body.sdl); err != nil {
			return err
		}
		for _, field := range s.Type(name).Fields {
			types := []*ast.Type{field.Type}
			for _, arg := range field.Arguments {
				types = append(types, arg.Type)
			}
			for _, t := range types {
				if s.ast.Types[t.Name()] == nil {
					return fmt.Errorf("%s.%s names the unknown type %s", name, field.Name, t.Name())
				}
			}
		}
	}
	for name, fields := range resolvers.types {
		for field := range fields {
			if def := s.Type(name); def == nil || def.Fields.ForName(field) == nil {
				return fmt.Errorf("the schema has no %s.%s, which has a resolver", name, field)
			}
		}
	}
	return nil
}

// Is reports whether an object type is, implements or belongs to the named type.
func (s *Schema) Is(object, name string) bool {
	def, other := s.ast.Types[object], s.ast.Types[name]
	return def != nil && other != nil &&
		(def == other || slices.Contains(def.Interfaces, name) || slices.Contains(other.Types, object))
}
