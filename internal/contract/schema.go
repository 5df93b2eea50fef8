package contract

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Schema is the part of JSON Schema that the description's requests use.
type Schema struct {
	Type     string   `json:"type,omitempty"`
	Nullable bool     `json:"nullable,omitempty"`
	Format   string   `json:"format,omitempty"`
	Pattern  string   `json:"pattern,omitempty"`
	Enum     []string `json:"enum,omitempty"`
	// CheckedLater leaves a value outside Enum to the operation, which refuses it in its own words.
	CheckedLater bool `json:"checkedLater,omitempty"`
	// Default is set only for a query parameter.
	Default    string             `json:"default,omitempty"`
	Required   []string           `json:"required,omitempty"`
	Properties map[string]*Schema `json:"properties,omitempty"`
	// Closed refuses keys other than Properties.
	Closed bool    `json:"closed,omitempty"`
	Items  *Schema `json:"items,omitempty"`
	// OneOf is judged as AnyOf is, since the description's alternatives often overlap.
	OneOf []*Schema `json:"oneOf,omitempty"`
	AnyOf []*Schema `json:"anyOf,omitempty"`
	AllOf []*Schema `json:"allOf,omitempty"`
	// Ref names a schema that responses share.
	Ref string `json:"ref,omitempty"`
	// Open is a response that can have any field.
	Open bool `json:"open,omitempty"`
	Bounds
}

// Bounds limit a size or a number. A size of 0 is no limit.
type Bounds struct {
	MinLength     int      `json:"minLength,omitempty"`
	MaxLength     int      `json:"maxLength,omitempty"`
	MinItems      int      `json:"minItems,omitempty"`
	MaxItems      int      `json:"maxItems,omitempty"`
	MaxProperties int      `json:"maxProperties,omitempty"`
	Minimum       *float64 `json:"minimum,omitempty"`
	Maximum       *float64 `json:"maximum,omitempty"`
}

// forms returns the schema and those that it is combined from. The schema may be nil.
func (s *Schema) forms() []*Schema {
	if s == nil {
		return nil
	} else if s.Ref != "" {
		return responseNamed(s.Ref).forms()
	}
	forms := []*Schema{s}
	for _, part := range slices.Concat(s.OneOf, s.AnyOf, s.AllOf) {
		forms = append(forms, part.forms()...)
	}
	return forms
}

// Property returns the schema of one of the schema's own keys, or nil. The schema may be nil.
func (s *Schema) Property(name string) *Schema {
	if s == nil {
		return nil
	}
	return s.Properties[name]
}

// Keys returns the keys of every form of the schema, in order. The schema may be nil.
func (s *Schema) Keys() []string {
	var keys []string
	for _, form := range s.forms() {
		keys = slices.AppendSeq(keys, maps.Keys(form.Properties))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// step returns the schemas of a key or, for a number or a star, of a list's items.
// It is open if the schema takes any key.
func (s *Schema) step(name string) (next []*Schema, open bool) {
	_, notIndex := strconv.Atoi(name)
	for _, form := range s.forms() {
		switch {
		case form.Open || form.Type == "object" && len(s.Keys()) == 0:
			return nil, true
		case form.Items != nil && (name == "*" || notIndex == nil):
			next = append(next, form.Items)
		case name == "*":
			next = slices.AppendSeq(next, maps.Values(form.Properties))
		case form.Properties[name] != nil:
			next = append(next, form.Properties[name])
		}
	}
	return next, false
}

// HasField reports whether a dotted field, in which a number or a star steps into a list, can occur
// in a value of the schema. If not, it returns the fields that can at the step where it fails.
func (s *Schema) HasField(field string) (ok bool, known []string) {
	name, rest, deeper := strings.Cut(field, ".")
	next, open := s.step(name)
	switch {
	case open || next != nil && !deeper:
		return true, nil
	case next == nil:
		return false, s.Keys()
	}
	ok, known = (&Schema{AnyOf: next}).HasField(rest)
	for i := range known {
		known[i] = name + "." + known[i]
	}
	return ok, known
}

// FieldValues returns the values that enums give a dotted field, and whether it can have no other.
func (s *Schema) FieldValues(field string) (values []string, closed bool) {
	for name := range strings.SplitSeq(field, ".") {
		next, open := s.step(name)
		if open {
			return nil, false
		}
		s = &Schema{AnyOf: next}
	}
	for _, form := range s.forms() {
		if form.Type != "" && form.Enum == nil {
			return nil, false
		}
		values = append(values, form.Enum...)
	}
	return values, true
}

// ParseTime reads a time in a query, where GitHub takes several forms of ISO 8601.
func ParseTime(text string) (parsed time.Time, err error) {
	// The plus of an offset that was not escaped arrives as a space.
	text = strings.ReplaceAll(text, " ", "+")
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly} {
		if parsed, err = time.Parse(layout, text); err == nil {
			break
		}
	}
	return parsed, err
}
