// Package shape checks a JSON request against a description, and says where it differs.
// The wording is left to the caller, since each API words the same mistake in its own way.
package shape

import (
	"strconv"
	"strings"
)

// Kind is a JSON type, or a set of them.
type Kind uint8

// The JSON types. A number without a point is an Integer, and a shape that takes a Number takes that too.
const (
	Null Kind = 1 << iota
	String
	Integer
	Number
	Boolean
	Array
	Object
)

// Value is a part of a document.
type Value struct {
	// Kind is zero for a member that is not there.
	Kind Kind
	Key  string
	Raw  string
	// Str is the text of a string.
	Str string

	index   int32
	isMap   bool
	variant string
	parent  *Value
	members []*Value
}

var absent = &Value{}

// Members returns the items of an array, or the members of an object.
func (v *Value) Members() []*Value { return v.members }

// Get follows keys down from v. The result is never nil. Of two members with one key, the last counts.
func (v *Value) Get(keys ...string) *Value {
	for _, key := range keys {
		members := v.Members()
		v = absent
		for _, member := range members {
			if member.Key == key {
				v = member
			}
		}
	}
	return v
}

// Set reports whether the value is there and is not null.
func (v *Value) Set() bool { return v.Kind > Null }

// True reports whether the value is true.
func (v *Value) True() bool { return v.Raw == "true" }

// Float returns a number, which may be written as a string, or else zero.
func (v *Value) Float() float64 {
	number, _ := strconv.ParseFloat(strings.Trim(v.Raw, `"`), 64)
	return number
}

// Int is Float for a count, which it keeps from overflowing.
func (v *Value) Int() int { return int(min(v.Float(), 1<<30)) }

// Strings returns a string alone, or those of an array.
func (v *Value) Strings() []string {
	if v.Kind == String {
		return []string{v.Str}
	}
	var all []string
	for _, item := range v.Members() {
		all = append(all, item.Str)
	}
	return all
}

// Step is one step of the way from a document's root to a value.
type Step struct {
	// Key is empty for an item of an array.
	Key   string
	Index int
	// InMap is set when Key is the user's own, and no field's name.
	InMap bool
	// Variant is the case of a Union that the value was found to be.
	Variant string
}

// Path returns the way to a value, each step written by format and any leading dot dropped.
func (v *Value) Path(format func(Step) string) string {
	path := ""
	for ; v.parent != nil; v = v.parent {
		path = format(Step{Key: v.Key, Index: int(v.index), InMap: v.parent.isMap, Variant: v.variant}) + path
	}
	return strings.TrimPrefix(path, ".")
}

// Parent returns the array or object that holds v, which must not be the root.
func (v *Value) Parent() *Value { return v.parent }
