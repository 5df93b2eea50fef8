// Package rules lists the names of the rules by which each service can refuse a request.
package rules

//go:generate go run ./generate ../../.. rules.txt

import (
	_ "embed"
	"slices"
	"strings"
)

//go:embed rules.txt
var table string

// Of returns the rules that a service's entries can name or, for "", those of every service.
func Of(service string) []string {
	var names []string
	for line := range strings.Lines(table) {
		if owner, name, _ := strings.Cut(strings.TrimSpace(line), " "); owner != "#" && (service == "" || owner == service || owner == "any") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
