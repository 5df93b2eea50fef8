package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/forgerig/forgerig/internal/contract"
)

// description is as much of OpenAPI as the table is made from.
type description struct {
	Info       struct{ Version string }
	Paths      map[string]map[string]operation
	Components struct {
		Schemas    map[string]*schema
		Parameters map[string]parameter
		Responses  map[string]message
	}
}

type operation struct {
	ID           string `json:"operationId"`
	ExternalDocs struct{ URL string }
	Parameters   []parameter
	RequestBody  message
	Responses    map[string]message
	GitHub       struct {
		RequestBodyParameterName string
	} `json:"x-github"`
}

type parameter struct {
	Ref          string `json:"$ref"`
	Name, In     string
	Required     bool
	Schema       *schema
	MultiSegment bool `json:"x-multi-segment"`
}

type message struct {
	Ref     string `json:"$ref"`
	Content map[string]struct{ Schema *schema }
}

type schema struct {
	contract.Bounds
	Ref                   string `json:"$ref"`
	Type, Format, Pattern string
	Nullable              bool
	Enum                  []any
	Default               any
	Required              []string
	Properties            map[string]*schema
	AdditionalProperties  any
	Items                 *schema
	OneOf, AnyOf, AllOf   []*schema
	Changes               []struct {
		Version string
		Patch   json.RawMessage
	} `json:"x-github-breaking-changes"`
}

func (d *description) resolve(s *schema) *schema {
	for s != nil && s.Ref != "" {
		s = d.Components.Schemas[path.Base(s.Ref)]
	}
	return s
}

func (d *description) parameters(op operation, in string) []parameter {
	var found []parameter
	for _, p := range op.Parameters {
		if p.Ref != "" {
			p = d.Components.Parameters[path.Base(p.Ref)]
		}
		if p.In == in {
			found = append(found, p)
		}
	}
	return found
}

func (d *description) template(template string, op operation) string {
	for _, p := range d.parameters(op, "path") {
		switch {
		case d.resolve(p.Schema).Type == "integer":
			template = strings.Replace(template, "{"+p.Name+"}", "{"+p.Name+":int}", 1)
		case p.MultiSegment || takesSlashes(template, p.Name):
			template = strings.Replace(template, "{"+p.Name+"}", "{"+p.Name+"...}", 1)
		}
	}
	return template
}

func (d *description) response(op operation, status string) message {
	if ref := op.Responses[status].Ref; ref != "" {
		return d.Components.Responses[path.Base(ref)]
	}
	return op.Responses[status]
}

func (d *description) details(op operation) contract.Details {
	success := slices.Min(slices.Collect(maps.Keys(op.Responses)))
	response := d.response(op, success)
	details := contract.Details{
		Docs:     strings.TrimPrefix(op.ExternalDocs.URL, contract.DocsRoot),
		Query:    d.query(op),
		Body:     d.facts(op.RequestBody.Content["application/json"].Schema),
		BareList: op.GitHub.RequestBodyParameterName,
		Removed:  d.removed(response.Content["application/json"].Schema, "", nil),
	}
	details.Status, _ = strconv.Atoi(success)
	slices.Sort(details.Removed)
	details.Removed = slices.Compact(details.Removed)
	return details
}

func (d *description) query(op operation) *contract.Schema {
	parameters := d.parameters(op, "query")
	if parameters == nil {
		return nil
	}
	query := &contract.Schema{Properties: map[string]*contract.Schema{}}
	for _, p := range parameters {
		query.Properties[p.Name] = d.facts(p.Schema)
		query.Properties[p.Name].Default = fmt.Sprint(cmp.Or[any](d.resolve(p.Schema).Default, ""))
		if p.Required {
			query.Required = append(query.Required, p.Name)
		}
	}
	return query
}

// facts copies what validation needs, with references resolved.
func (d *description) facts(from *schema) *contract.Schema {
	if from = d.resolve(from); from == nil {
		return nil
	}
	s := &contract.Schema{
		Type: from.Type, Nullable: from.Nullable, Pattern: from.Pattern, Required: from.Required, Bounds: from.Bounds,
		Closed: from.AdditionalProperties == false, Items: d.facts(from.Items), Properties: map[string]*contract.Schema{},
		OneOf: d.allFacts(from.OneOf), AnyOf: d.allFacts(from.AnyOf), AllOf: d.allFacts(from.AllOf),
	}
	if from.Format == "date-time" {
		s.Format = from.Format
	}
	for _, value := range from.Enum {
		if text, ok := value.(string); ok {
			s.Enum = append(s.Enum, text)
		}
	}
	for name, property := range from.Properties {
		s.Properties[name] = d.facts(property)
	}
	return s
}

func (d *description) allFacts(from []*schema) []*contract.Schema {
	var all []*contract.Schema
	for _, s := range from {
		all = append(all, d.facts(s))
	}
	return all
}

// removed lists the fields below a response's schema that the latest version of the API drops.
func (d *description) removed(s *schema, prefix string, ancestors []*schema) []string {
	if s = d.resolve(s); s == nil || slices.Contains(ancestors, s) {
		return nil
	}
	ancestors = append(ancestors, s)
	var fields []string
	for _, change := range s.Changes {
		if change.Version == contract.LatestVersion {
			for _, name := range removedBy(change.Patch) {
				fields = append(fields, prefix+name)
			}
		}
	}
	for name, property := range s.Properties {
		fields = append(fields, d.removed(property, prefix+name+".", ancestors)...)
	}
	for _, part := range slices.Concat(s.OneOf, s.AnyOf, s.AllOf, []*schema{s.Items}) {
		fields = append(fields, d.removed(part, prefix, ancestors)...)
	}
	return fields
}

// removedBy returns the properties that a patch removes. It is a merge patch or a list of steps,
// so one of the two decodings fails and leaves its result empty.
func removedBy(patch json.RawMessage) []string {
	var merge struct{ Properties map[string]any }
	var steps []struct{ Op, Path string }
	_, _ = json.Unmarshal(patch, &merge), json.Unmarshal(patch, &steps)
	var names []string
	for name, value := range merge.Properties {
		if value == nil {
			names = append(names, name)
		}
	}
	for _, step := range steps {
		if step.Op == "remove" && path.Dir(step.Path) == "/properties" {
			names = append(names, path.Base(step.Path))
		}
	}
	return names
}
