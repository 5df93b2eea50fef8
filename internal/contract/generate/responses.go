package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/forgerig/forgerig/internal/contract"
)

// distilResponses returns the table of the fields that responses have.
func distilResponses(source []byte) ([]byte, error) {
	var d description
	if err := json.Unmarshal(source, &d); err != nil {
		return nil, err
	}
	table := map[string]*contract.Schema{}
	for _, methods := range d.Paths {
		for _, op := range methods {
			if forms := d.successes(op, table); forms != nil {
				table[op.ID] = &contract.Schema{AnyOf: forms}
			}
		}
	}
	var out bytes.Buffer
	fmt.Fprintf(&out, generatedFrom, d.Info.Version)
	for _, name := range slices.Sorted(maps.Keys(table)) {
		fields, err := json.Marshal(table[name])
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&out, "%s\t%s\n", name, fields)
	}
	return out.Bytes(), nil
}

func (d *description) successes(op operation, shared map[string]*contract.Schema) (forms []*contract.Schema) {
	for _, status := range slices.Sorted(maps.Keys(op.Responses)) {
		if status[0] != '2' {
			continue
		}
		content := d.response(op, status).Content
		for _, media := range slices.Sorted(maps.Keys(content)) {
			forms = append(forms, d.fields(content[media].Schema, shared))
		}
	}
	return forms
}

// fields keeps only the names in a schema, and adds the schemas that it refers to to shared.
func (d *description) fields(from *schema, shared map[string]*contract.Schema) *contract.Schema {
	if from == nil {
		return &contract.Schema{Open: true}
	} else if from.Ref != "" {
		name := path.Base(from.Ref)
		if shared[name] == nil {
			shared[name] = &contract.Schema{} // a schema can refer to itself
			shared[name] = d.fields(d.resolve(from), shared)
		}
		return &contract.Schema{Ref: name}
	}
	s := &contract.Schema{Properties: map[string]*contract.Schema{}}
	for name, property := range from.Properties {
		s.Properties[name] = d.fields(property, shared)
	}
	for _, part := range slices.Concat(from.OneOf, from.AnyOf, from.AllOf) {
		s.AnyOf = append(s.AnyOf, d.fields(part, shared))
	}
	if from.Items != nil || from.Type == "array" {
		s.Items = d.fields(from.Items, shared)
	}
	undescribed := (from.Type == "" || from.Type == "object") && len(s.Properties) == 0 && s.AnyOf == nil && s.Items == nil
	s.Open = undescribed || from.AdditionalProperties != nil && from.AdditionalProperties != false
	return s
}
