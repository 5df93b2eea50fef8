package shape

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
)

// Shape describes a JSON value. Its methods return changed copies.
type Shape struct {
	Kinds Kind
	// Enum holds the strings that are allowed, or the cases of a Union.
	Enum []string
	// Min and Max bound a number, or the length of a string or an array.
	Min, Max float64
	Pattern  *regexp.Regexp

	notNull   bool
	fields    Fields
	required  []string
	closed    bool
	items     *Shape
	values    *Shape
	tag       string
	untagged  string
	otherTags *regexp.Regexp
	variants  Fields
}

// Fields holds shapes by name. A key may give several names, parted by spaces.
type Fields map[string]*Shape

func (f Fields) spread() Fields {
	spread := Fields{}
	for names, s := range f {
		for name := range strings.FieldsSeq(names) {
			spread[name] = s
		}
	}
	return spread
}

// Of takes any value of the given kinds.
func Of(kinds Kind) *Shape { return &Shape{Kinds: kinds, Min: math.Inf(-1), Max: math.Inf(1)} }

// Any takes every value.
func Any() *Shape { return Of(^Kind(0)) }

// Enum takes one of the given strings.
func Enum(values ...string) *Shape {
	s := Of(String)
	s.Enum = values
	return s
}

// List takes an array of items.
func List(items *Shape) *Shape {
	s := Of(Array)
	s.items = items
	return s
}

// Map takes an object whose keys are the user's own.
func Map(values *Shape) *Shape {
	s := Of(Object)
	s.values = values
	return s
}

// Open takes an object, and ignores the members that it has no field for.
func Open(fields Fields, required ...string) *Shape {
	s := Of(Object)
	s.fields, s.required = fields.spread(), required
	return s
}

// Closed takes an object with no other members than its fields.
func Closed(fields Fields, required ...string) *Shape {
	s := Open(fields, required...)
	s.closed = true
	return s
}

// Union takes an object whose tag field says which of the variants it is.
func Union(tag string, variants Fields) *Shape {
	s := Of(Object)
	s.tag, s.variants = tag, variants.spread()
	s.Enum = slices.Sorted(maps.Keys(s.variants))
	return s
}

// Default names the variant of a Union that needs no tag.
func (s Shape) Default(variant string) *Shape {
	s.untagged = variant
	return &s
}

// OtherTags lets a Union take, unchecked, an object whose tag matches a regular expression.
func (s Shape) OtherTags(pattern string) *Shape {
	s.otherTags = regexp.MustCompile(pattern)
	return &s
}

// Or also takes values of other kinds.
func (s Shape) Or(kinds Kind) *Shape {
	s.Kinds |= kinds
	return &s
}

// NotNull refuses null, which otherwise stands for an optional field that was left out.
func (s Shape) NotNull() *Shape {
	s.notNull = true
	return &s
}

// AtLeast sets the least number or length.
func (s Shape) AtLeast(least float64) *Shape {
	s.Min = least
	return &s
}

// AtMost sets the greatest number or length.
func (s Shape) AtMost(most float64) *Shape {
	s.Max = most
	return &s
}

// Matching sets a regular expression that a string must match.
func (s Shape) Matching(pattern string) *Shape {
	s.Pattern = regexp.MustCompile(pattern)
	return &s
}

// Define adds fields to an object in place, so that a shape can hold itself.
func (s *Shape) Define(fields Fields) { maps.Copy(s.fields, fields.spread()) }

// Has reports whether the shape describes a field, or leaves its place open. A number or a star in the
// path stands for a list's item.
func (s *Shape) Has(path []string) bool {
	if len(path) == 0 {
		return true
	}
	name, rest := path[0], path[1:]
	switch {
	case s.items != nil:
		return strings.Trim(name, "*0123456789") == "" && s.items.Has(rest)
	case s.Kinds&(Object|Array) == 0:
		return false
	case s.variants != nil:
		return name == s.tag || s.otherTags != nil || slices.ContainsFunc(s.Enum, func(variant string) bool { return s.variants[variant].Has(path) })
	case len(s.fields) == 0 || name == "*":
		return true
	}
	return s.fields[name] != nil && s.fields[name].Has(rest)
}
