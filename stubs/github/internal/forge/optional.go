package forge

import (
	"encoding/json"
)

// Optional is a field of an edit: left alone unless Set. JSON's null sets the zero Value.
type Optional[T any] struct {
	Set   bool
	Value T
}

// Some returns an Optional that is set.
func Some[T any](value T) Optional[T] { return Optional[T]{Set: true, Value: value} }

// Or returns the value if it is set, and otherwise the fallback.
func (o Optional[T]) Or(fallback T) T {
	if o.Set {
		return o.Value
	}
	return fallback
}

// UnmarshalJSON implements json.Unmarshaler.
func (o *Optional[T]) UnmarshalJSON(data []byte) error {
	o.Set = true
	return json.Unmarshal(data, &o.Value)
}
