package shape

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/forgerig/forgerig/internal/textutil"
)

const maxMistakes = 50

// Problem is a way in which a value can differ from its shape.
type Problem int

// The problems.
const (
	Missing Problem = iota
	Unknown
	WrongKind
	NotInEnum
	UnknownVariant
	TooSmall
	TooLarge
	NoMatch
)

// Mistake is one difference between a document and its shape.
type Mistake struct {
	Problem Problem
	// At is the value at fault. For Missing it stands in for the member that is not there.
	At   *Value
	Want *Shape
	// Size is the number or length that was TooSmall or TooLarge.
	Size float64
}

// Check returns the mistakes in a document.
func (s *Shape) Check(v *Value) []Mistake {
	var c checker
	c.check(s, v)
	return c.mistakes
}

// CheckProto is Check with the liberties of Google's JSON: snake_case keys, enums in any case or as
// numbers, numbers as strings, and one item in place of a list. It leaves v in the usual spelling.
func (s *Shape) CheckProto(v *Value) []Mistake {
	c := checker{proto: true}
	c.check(s, v)
	return c.mistakes
}

type checker struct {
	proto    bool
	mistakes []Mistake
}

func (c *checker) report(m Mistake) {
	if len(c.mistakes) < maxMistakes {
		c.mistakes = append(c.mistakes, m)
	}
}

func (c *checker) check(s *Shape, v *Value) {
	if c.proto {
		normalise(s, v)
	}
	switch {
	case s.Kinds&v.Kind == 0 && (v.Kind != Integer || s.Kinds&Number == 0):
		c.report(Mistake{Problem: WrongKind, At: v, Want: s})
	case v.Kind == String:
		c.checkString(s, v)
	case v.Kind&(Integer|Number) != 0:
		c.checkSize(s, v, v.Float())
	case v.Kind == Array && s.items != nil:
		c.checkSize(s, v, float64(len(v.Members())))
		c.checkEach(s.items, v)
	case v.Kind == Object && s.values != nil:
		v.isMap = true
		c.checkEach(s.values, v)
	case v.Kind == Object && s.variants != nil:
		c.checkUnion(s, v)
	case v.Kind == Object && s.fields != nil:
		c.checkFields(s, v)
	}
}

func (c *checker) checkEach(s *Shape, v *Value) {
	for _, member := range v.Members() {
		c.check(s, member)
	}
}

func (c *checker) checkString(s *Shape, v *Value) {
	switch {
	case s.Enum != nil && s.variants == nil && !slices.Contains(s.Enum, v.Str):
		c.report(Mistake{Problem: NotInEnum, At: v, Want: s})
	case s.Kinds != String:
		// The bounds are those of the array that the string stands in for.
	case s.Min > 1 || v.Str == "" || float64(len(v.Str)) > s.Max:
		if !c.checkSize(s, v, float64(utf8.RuneCountInString(v.Str))) {
			return
		}
		fallthrough
	default:
		if s.Pattern != nil && !s.Pattern.MatchString(v.Str) {
			c.report(Mistake{Problem: NoMatch, At: v, Want: s})
		}
	}
}

func (c *checker) checkSize(s *Shape, v *Value, size float64) bool {
	if size < s.Min {
		c.report(Mistake{Problem: TooSmall, At: v, Want: s, Size: size})
	} else if size > s.Max {
		c.report(Mistake{Problem: TooLarge, At: v, Want: s, Size: size})
	}
	return s.Min <= size && size <= s.Max
}

func (c *checker) checkUnion(s *Shape, v *Value) {
	tag, name := v.Get(s.tag), s.untagged
	if tag.Set() {
		name = tag.Str
	}
	switch variant := s.variants[name]; {
	case variant != nil:
		v.variant = name
		c.check(variant, v)
	case s.otherTags != nil && s.otherTags.MatchString(name):
	case tag.Set():
		c.report(Mistake{Problem: UnknownVariant, At: tag, Want: s})
	default:
		c.report(Mistake{Problem: Missing, At: &Value{Key: s.tag, parent: v}, Want: s})
	}
}

func (c *checker) checkFields(s *Shape, v *Value) {
	for _, name := range s.required {
		if v.Get(name).Kind == 0 {
			c.report(Mistake{Problem: Missing, At: &Value{Key: name, parent: v}, Want: s})
		}
	}
	for _, member := range v.Members() {
		if c.proto && s.fields[member.Key] == nil && s.fields[textutil.CamelCase(member.Key)] != nil {
			member.Key = textutil.CamelCase(member.Key)
		}
		switch field := s.fields[member.Key]; {
		case field == nil && s.closed:
			c.report(Mistake{Problem: Unknown, At: member, Want: s})
		case field != nil && (member.Set() || field.notNull || slices.Contains(s.required, member.Key)):
			c.check(field, member)
		}
	}
}

// normalise respells a value that Google's JSON takes for another.
func normalise(s *Shape, v *Value) {
	switch {
	case s.Kinds == Array && v.Kind&(Array|Null) == 0:
		item := *v
		item.Key, item.index, item.parent = "", 0, v
		for _, member := range item.members {
			member.parent = &item
		}
		v.Kind, v.members = Array, []*Value{&item}
	case s.Enum != nil && v.Kind == Integer:
		v.Kind, v.Str = String, s.Enum[min(max(v.Int(), 0), len(s.Enum)-1)]
	case s.Enum != nil:
		v.Str = strings.ToUpper(v.Str)
	case s.Kinds&^(Integer|Number) == 0 && v.Kind&(String|Number) != 0:
		if n, err := strconv.ParseFloat(strings.Trim(v.Raw, `"`), 64); err == nil && n == math.Trunc(n) {
			v.Kind = Integer
		} else if err == nil {
			v.Kind = Number
		}
	}
}
