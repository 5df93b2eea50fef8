package graphql

import (
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
)

// Site is a place in a document, with what surrounds it. Parts that do not apply are zero.
type Site struct {
	Operation *ast.OperationDefinition
	Variable  *ast.VariableDefinition
	// Fragment is the name of the fragment that is defined or spread here, and On its type.
	Fragment, On string
	Field        *ast.Field
	// Argument is the innermost argument or input field, and Input the type that has that field.
	Argument string
	Input    *ast.Definition
	Value    *ast.Value

	step *step
}

// step is a path, from its end, so that sites share their beginnings.
type step struct {
	parent *step
	name   any
}

func (s *step) path() []any {
	var path []any
	for ; s != nil; s = s.parent {
		path = append(path, s.name)
	}
	slices.Reverse(path)
	return path
}

// Path leads to the site from the definition that holds it, as in "query Name", "repository", "owner".
func (s Site) Path() []any { return s.step.path() }

func (s Site) into(name any) Site {
	s.step = &step{s.step, name}
	return s
}

// surveyor visits a document before it is validated. It has the schema parse every type that
// validation will look into, and notes what stands at each position.
type surveyor struct {
	schema *Schema
	sites  map[Location]Site
}

func (s *Schema) survey(doc *ast.QueryDocument) map[Location]Site {
	v := surveyor{s, map[Location]Site{}}
	for _, op := range doc.Operations {
		site := Site{Operation: op}.into(strings.TrimSpace(string(op.Operation) + " " + op.Name))
		v.note(op.Position, site)
		for _, variable := range op.VariableDefinitions {
			site := site
			site.Variable = variable
			v.note(variable.Position, site)
			if def := s.Type(variable.Type.Name()); variable.DefaultValue != nil {
				v.value(site, def, variable.DefaultValue)
			}
		}
		v.selections(site, s.root(op), op.SelectionSet)
	}
	for _, f := range doc.Fragments {
		site := Site{Fragment: f.Name, On: f.TypeCondition}.into("fragment " + f.Name)
		v.note(f.Position, site)
		v.selections(site, s.Type(f.TypeCondition), f.SelectionSet)
	}
	return v.sites
}

func (s *Schema) root(op *ast.OperationDefinition) *ast.Definition {
	switch op.Operation {
	case ast.Mutation:
		return s.Type("Mutation")
	case ast.Subscription:
		return nil
	}
	return s.Type("Query")
}

func (v surveyor) note(at *ast.Position, site Site) {
	if at != nil {
		v.sites[locationOf(at)] = site
	}
}

func (v surveyor) selections(outer Site, parent *ast.Definition, set ast.SelectionSet) {
	for _, selection := range set {
		site := Site{Operation: outer.Operation, step: outer.step}
		switch s := selection.(type) {
		case *ast.Field:
			v.field(site.into(s.Alias), parent, s)
		case *ast.FragmentSpread:
			site.Fragment = s.Name
			v.note(s.Position, site.into("... "+s.Name))
		case *ast.InlineFragment:
			on := parent
			if site.On = s.TypeCondition; site.On != "" {
				on, site = v.schema.Type(site.On), site.into("... on "+site.On)
			}
			v.note(s.Position, site)
			v.selections(site, on, s.SelectionSet)
		}
	}
}

func (v surveyor) field(site Site, parent *ast.Definition, field *ast.Field) {
	site.Field = field
	v.note(field.Position, site)
	var result *ast.Definition
	var params ast.ArgumentDefinitionList
	if def := fieldOf(parent, field.Name); def != nil {
		result, params = v.schema.Type(def.Type.Name()), def.Arguments
	}
	for _, arg := range field.Arguments {
		var argType *ast.Definition
		if param := params.ForName(arg.Name); param != nil {
			argType = v.schema.Type(param.Type.Name())
		}
		site := site.into(arg.Name)
		site.Argument = arg.Name
		v.value(site, argType, arg.Value)
	}
	v.selections(site, result, field.SelectionSet)
}

func (v surveyor) value(site Site, def *ast.Definition, value *ast.Value) {
	site.Value = value
	v.note(value.Position, site)
	for i, child := range value.Children {
		if value.Kind == ast.ListValue {
			v.value(site.into(i), def, child.Value)
			continue
		}
		var childType *ast.Definition
		if field := fieldOf(def, child.Name); field != nil {
			childType = v.schema.Type(field.Type.Name())
		}
		site := site.into(child.Name)
		site.Argument, site.Input, site.Value = child.Name, def, child.Value
		v.note(child.Position, site)
		v.value(site, childType, child.Value)
	}
}

func fieldOf(def *ast.Definition, name string) *ast.FieldDefinition {
	if def == nil {
		return nil
	}
	return def.Fields.ForName(name)
}
