// Package contract holds the facts of GitHub's published REST description: its operations, their
// parameters, and the types, enums and bounds of their bodies. It routes and validates requests.
//
// The facts are embedded as a table with one operation a line. The lines are indexed on first use,
// and an operation's details are parsed when it is first asked for them.
package contract

//go:generate go run ./generate $FORGERIG_SPECS/github-rest.openapi.json.gz operations.tsv

import (
	_ "embed"
	"encoding/json"
	"strings"
	"sync"
)

//go:embed operations.tsv
var table string

// Operation is one method of one path.
type Operation struct {
	ID     string
	Method string
	// Path is a template, in which {name} is one segment, {name:int} an integer and {name...} several segments.
	Path string

	encoded string
	once    sync.Once
	details Details
}

// Details are the facts that routing does not need.
type Details struct {
	// Docs is the address of the documentation, below DocsRoot.
	Docs string `json:"docs"`
	// Status is the lowest status of a success.
	Status int `json:"status"`
	// Query has a property for each parameter.
	Query *Schema `json:"query,omitempty"`
	// Body is nil unless the operation takes JSON.
	Body *Schema `json:"body,omitempty"`
	// BareList names the key of the body whose value can be sent in place of the whole body.
	BareList string `json:"bareList,omitempty"`
	// Removed lists the dotted fields that the response lacks in LatestVersion. Lists add no step.
	Removed []string `json:"removed,omitempty"`
}

// DocsRoot is where GitHub's documentation is.
const DocsRoot = "https://docs.github.com/"

// The versions of the API.
const (
	DefaultVersion = "2022-11-28"
	LatestVersion  = "2026-03-10"
)

// Details returns the rest of the facts. The caller must not change them.
func (o *Operation) Details() *Details {
	o.once.Do(func() {
		_ = json.Unmarshal([]byte(o.encoded), &o.details) // a test decodes every line
	})
	return &o.details
}

// Default returns the default of a query parameter, or "".
func (o *Operation) Default(name string) string {
	if param := o.Details().Query.Property(name); param != nil {
		return param.Default
	}
	return ""
}

// Template returns the path as GitHub's documentation writes it.
func (o *Operation) Template() string { return plainTemplate(o.Path) }

func plainTemplate(path string) string {
	return strings.ReplaceAll(strings.ReplaceAll(path, ":int}", "}"), "...}", "}")
}

// Operations returns every operation, in order of path.
var Operations = sync.OnceValue(parseTable)

func parseTable() []*Operation {
	var all []*Operation
	for line := range strings.Lines(table) {
		if line[0] == '#' {
			continue
		}
		op := &Operation{}
		op.ID, line, _ = strings.Cut(line, "\t")
		op.Method, line, _ = strings.Cut(line, "\t")
		op.Path, op.encoded, _ = strings.Cut(line, "\t")
		all = append(all, op)
	}
	return all
}

// Lookup returns the operation that has an id, or nil.
func Lookup(id string) *Operation {
	for _, op := range Operations() {
		if op.ID == id {
			return op
		}
	}
	return nil
}

// IDs returns the id of every operation.
func IDs() []string {
	ids := make([]string, len(Operations()))
	for i, op := range Operations() {
		ids[i] = op.ID
	}
	return ids
}

// AppPermissions returns a schema with a property for each permission that an App can have, whose enum is its levels.
func AppPermissions() *Schema {
	return Lookup("apps/create-installation-access-token").Details().Body.Property("permissions")
}
