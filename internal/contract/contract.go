// Package contract holds the facts of GitHub's published REST description.
package contract

import "time"

// Operation is one method of one path.
type Operation struct{}

// Default returns the default of a query parameter, or "".
func (*Operation) Default(string) string { return "" }

// Match is the operation that a request is for.
type Match struct{ Op *Operation }

// Param returns a decoded parameter of the path.
func (Match) Param(string) string { return "" }

// ParseTime reads a time.
func ParseTime(text string) (time.Time, error) { return time.Parse(time.RFC3339, text) }
