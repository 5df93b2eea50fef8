// Package lists has what package slices lacks. No function changes the list that it is given.
package lists

import "slices"

// Map converts each item. The result is never nil, so JSON shows it as a list.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Where returns the items to keep, or nil if there are none.
func Where[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Without returns the items other than one.
func Without[T comparable](items []T, unwanted T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return item == unwanted })
}

// First returns the first item that matches, or nil.
func First[T any](items []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}
