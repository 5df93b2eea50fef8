package linear

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// filter is any of the schema's filters and comparators. All of its keys must hold.
type filter = map[string]any

// combinators are the keys of a filter that name no attribute.
var combinators = []string{"and", "or", "null", "some", "every", "length"}

// collection is the attribute for a list of entities.
type collection []entity

// content is all of an issue's text. It is searched in any case.
type content string

func collect[T entity](items []T) collection {
	list := make(collection, 0, len(items))
	for _, item := range items {
		if !item.base().archived() {
			list = append(list, item)
		}
	}
	return list
}

// checkIDs refuses a filter that compares an id with what cannot be one, such as a team's key.
func checkIDs(value any, inID bool, key string) (err error) {
	switch v := value.(type) {
	case filter:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			err = cmp.Or(err, checkIDs(v[name], key == "id", name))
		}
	case []any:
		for _, item := range v {
			err = cmp.Or(err, checkIDs(item, inID, key))
		}
	case string:
		if inID && !uuidPattern().MatchString(v) && !identifierPattern().MatchString(v) {
			return notUUID(key)
		}
	}
	return err
}

// matches reports whether a value, an entity or a collection passes a filter.
func (s session) matches(value any, f filter) bool {
	list, isCollection := value.(collection)
	// In a collection's filter, the keys of an item must all hold for one item.
	ofOneItem := filter{}
	for key, operand := range f {
		switch {
		case operand == nil:
		case isCollection && !slices.Contains(combinators, key):
			ofOneItem[key] = operand
		case !s.holds(value, key, operand):
			return false
		}
	}
	return len(ofOneItem) == 0 || s.holds(list, "some", ofOneItem)
}

func (s session) holds(value any, key string, operand any) bool {
	list, isCollection := value.(collection)
	alternatives, _ := operand.([]any)
	inner, _ := operand.(filter)
	switch key {
	case "and":
		return !slices.ContainsFunc(alternatives, func(f any) bool { return !s.matches(value, f.(filter)) })
	case "or":
		return len(alternatives) == 0 || slices.ContainsFunc(alternatives, func(f any) bool { return s.matches(value, f.(filter)) })
	case "null":
		return operand == (value == nil || isCollection && len(list) == 0)
	case "some":
		return slices.ContainsFunc(list, func(e entity) bool { return s.matches(e, inner) })
	case "every":
		return !slices.ContainsFunc(list, func(e entity) bool { return !s.matches(e, inner) })
	case "length":
		return s.matches(float64(len(list)), inner)
	}
	switch v := value.(type) {
	case nil:
		return false
	case entity:
		return s.matches(v.attribute(s, key), inner)
	case content:
		return s.compares(string(v), key+"IgnoreCase", operand)
	}
	return s.compares(value, key, operand)
}

// compares applies a comparator's key, such as eq or notContainsIgnoreCase.
func (s session) compares(value any, key string, operand any) bool {
	if plain, folded := strings.CutSuffix(key, "IgnoreCase"); folded {
		return s.compares(strings.ToLower(value.(string)), plain, strings.ToLower(operand.(string)))
	}
	if positive, negated := opposite(key); negated {
		return !s.compares(value, positive, operand)
	}
	switch key {
	case "in":
		return slices.ContainsFunc(operand.([]any), func(item any) bool { return s.order(value, item) == 0 })
	case "contains":
		return strings.Contains(value.(string), operand.(string))
	case "startsWith":
		return strings.HasPrefix(value.(string), operand.(string))
	case "endsWith":
		return strings.HasSuffix(value.(string), operand.(string))
	}
	order := s.order(value, operand)
	return order < 0 && strings.HasPrefix(key, "lt") || order > 0 && strings.HasPrefix(key, "gt") ||
		order == 0 && key != "lt" && key != "gt"
}

func opposite(key string) (positive string, negated bool) {
	if rest, ok := strings.CutPrefix(key, "not"); ok {
		return strings.ToLower(rest[:1]) + rest[1:], true
	}
	return strings.CutPrefix(key, "n")
}

// reference is the attribute for an id: it equals any name that leads to its entity.
type reference struct{ to *record }

func (s session) order(value, operand any) int {
	if at, ok := operand.(moment); ok {
		operand = at(s.now())
	}
	switch v := value.(type) {
	case float64:
		return cmp.Compare(v, operand.(float64))
	case time.Time:
		return v.Compare(operand.(time.Time))
	case reference:
		if e := s.byID[strings.ToLower(operand.(string))]; e != nil && e.base() == v.to {
			return 0
		}
	}
	if value == operand {
		return 0
	}
	return 1
}
