package graphql

import "github.com/vektah/gqlparser/v2/ast"

// bytesPerPart makes a long name or value count as several parts, since each error may quote it.
const bytesPerPart = 64

// measurer sizes a document before it is validated. Validation reads a fragment once for itself and
// again for each definition that reaches it, so a short document can keep it busy for minutes.
type measurer struct {
	fragments map[string]*ast.FragmentDefinition
	// open holds the fragments that are being spread. Validation reports a cycle.
	open           map[string]bool
	parts, deepest int
}

// measure refuses a document that grows too large once its fragments are spread.
func measure(doc *ast.QueryDocument) []Problem {
	m := measurer{fragments: map[string]*ast.FragmentDefinition{}, open: map[string]bool{}}
	for _, f := range doc.Fragments {
		if m.fragments[f.Name] == nil { // of two with one name, validation reads the first
			m.fragments[f.Name] = f
		}
	}
	for _, op := range doc.Operations {
		m.selections(op.SelectionSet, 1)
	}
	for _, f := range doc.Fragments {
		m.fragment(f, 1)
	}
	switch {
	case m.deepest > MaxDepth:
		return pastLimit("nests deeper than", MaxDepth, "levels")
	case m.parts > MaxParts:
		return pastLimit("expands to more than", MaxParts, "selections, directives and values")
	}
	return nil
}

func (m *measurer) count(text ...string) {
	m.parts++
	for _, s := range text {
		m.parts += len(s) / bytesPerPart
	}
}

func (m *measurer) fragment(f *ast.FragmentDefinition, depth int) {
	if f == nil || m.open[f.Name] {
		return
	}
	m.open[f.Name] = true
	m.directives(f.Directives)
	m.selections(f.SelectionSet, depth)
	delete(m.open, f.Name)
}

func (m *measurer) selections(set ast.SelectionSet, depth int) {
	for _, selection := range set {
		if m.parts > MaxParts {
			return
		}
		m.deepest = max(m.deepest, depth)
		switch s := selection.(type) {
		case *ast.Field:
			m.count(s.Alias, s.Name)
			m.arguments(s.Arguments)
			m.directives(s.Directives)
			m.selections(s.SelectionSet, depth+1)
		case *ast.InlineFragment:
			m.count(s.TypeCondition)
			m.directives(s.Directives)
			m.selections(s.SelectionSet, depth)
		case *ast.FragmentSpread:
			m.count(s.Name)
			m.directives(s.Directives)
			s.Definition = m.fragments[s.Name] // for Describe, in case validation never runs
			m.fragment(s.Definition, depth)
		}
	}
}

func (m *measurer) directives(directives ast.DirectiveList) {
	for _, directive := range directives {
		m.count(directive.Name)
		m.arguments(directive.Arguments)
	}
}

func (m *measurer) arguments(arguments ast.ArgumentList) {
	for _, argument := range arguments {
		m.value(argument.Name, argument.Value)
	}
}

func (m *measurer) value(name string, value *ast.Value) {
	m.count(name, value.Raw)
	for _, child := range value.Children {
		m.value(child.Name, child.Value)
	}
}
